//! A fault's inputs, output and expected output as plain arrays, free of the layouts in which the library had them.

use super::expected::{self, value_and_tolerance};
use super::fault::{Fault, route};
use super::npy::Array;
use crate::gemm::{
    Batching, Direction, ElementType, Group, Named, Operand, Problem, Role, Scalar, Selection, Tensor, codec,
};
use crate::harness::{Halt, Returned, Sampler};
use crate::oracle::{Expected, Poison, Round};
use crate::vendor::{Capabilities, Route};
use std::collections::HashMap;

const MAX_ELEMENTS: usize = 1 << 24;
/// NaN in an operand that must not be read would spoil the user's own arithmetic, so it is there only if the fault needs it.
const POISONS: [Poison; 2] = [Poison { padding: true, ..Poison::NONE }, Poison::FULL];

#[derive(Debug, thiserror::Error)]
pub enum NoArrays {
    #[error("the library has no entry {0} for this case")]
    NoEntry(String),
    #[error("the case has more than {MAX_ELEMENTS} elements")]
    TooLarge,
    #[error("{0}")]
    Halted(Halt),
}

pub struct Arrays {
    /// Each with the stem of its file's name.
    pub all: Vec<(String, Array)>,
    /// Why they do not show a wrong element, if they do not.
    pub caveat: Option<&'static str>,
}

/// One call that the fault's point makes.
struct Attempt {
    round: Round,
    poison: Poison,
    returned: Option<Returned>,
    expected: Vec<(Role, Vec<Expected>)>,
}

/// Makes the point's calls again, and takes the first with a wrong element. With no sampler there is no output.
pub fn arrays(capabilities: &Capabilities, sampler: Option<Sampler>, fault: &Fault) -> Result<Arrays, NoArrays> {
    let route =
        route(capabilities, &fault.point, &fault.entry).ok_or_else(|| NoArrays::NoEntry(fault.entry.clone()))?;
    let problem = &capabilities.adapted(&fault.point, route).problem;
    let (roles, output) = capabilities.tensors(route, problem);
    let roles: Vec<_> = roles.iter().filter(|role| Direction::of(*role, output) != Direction::Scratch).collect();
    let elements = |role| {
        problem
            .groups
            .iter()
            .map(move |group| problem.stored(group, role).elements().max(1).saturating_mul(group.count))
    };
    if roles.iter().copied().flat_map(elements).fold(0, usize::saturating_add) > MAX_ELEMENTS {
        return Err(NoArrays::TooLarge);
    }

    let attempt = first_wrong_call(capabilities, sampler, fault, route).map_err(NoArrays::Halted)?;
    let caveat = match &attempt.returned {
        None => Some("the call returned no result, so there is no output.npy"),
        Some(_) if !attempt.is_wrong() => {
            Some("no element of output.npy is wrong: one call's values do not show this fault")
        }
        Some(_) => None,
    };
    let mut all = Vec::new();
    let scalars = if problem.signature.is_complex() { ElementType::Cf64 } else { ElementType::F64 };
    for (number, group) in problem.groups.iter().enumerate() {
        let array = |value| Array { element: scalars, shape: Vec::new(), values: vec![value] };
        all.extend(
            [("alpha", group.alpha), ("beta", group.beta)]
                .map(|(name, value)| (numbered(problem, name, number), array(value))),
        );
    }
    for role in roles.into_iter().filter(|role| !matches!(role, Role::D | Role::Aux | Role::Amax)) {
        let tensor = Tensor::new(problem, role);
        let mut image = vec![0; tensor.layout.len()];
        attempt.round.write(&tensor, attempt.poison, &mut image);
        all.extend(gather(problem, role, &role.name().to_lowercase(), tensor.element, |at| {
            read(problem, &tensor, &image, at)
        }));
    }
    for (role, expected) in &attempt.expected {
        let (tensor, is_main) = (Tensor::new(problem, *role), *role == output.into());
        let name = |what: &str| if is_main { what.into() } else { format!("{what}_{role}") };
        if let Some(image) = attempt.buffer(*role) {
            all.extend(gather(problem, *role, &name("output"), tensor.element, |at| read(problem, &tensor, image, at)));
        }
        // An infinite tolerance says that any value is allowed.
        let judge = |each: &Expected| {
            (each.offset, value_and_tolerance(each, tensor.element).unwrap_or((each.value, f64::INFINITY)))
        };
        let judged: HashMap<_, _> = expected.iter().map(judge).collect();
        let wide = if tensor.element.parts() == 2 { ElementType::Cf64 } else { ElementType::F64 };
        all.extend(gather(problem, *role, &name("expected"), wide, |at| judged[&at].0));
        all.extend(gather(problem, *role, &name("tolerance"), ElementType::F64, |at| Scalar::real(judged[&at].1)));
    }
    Ok(Arrays { all, caveat })
}

fn first_wrong_call(
    capabilities: &Capabilities,
    mut sampler: Option<Sampler>,
    fault: &Fault,
    route: Route,
) -> Result<Attempt, Halt> {
    let point = &*capabilities.adapted(&fault.point, route);
    let (output, arithmetic) =
        (capabilities.tensors(route, &point.problem).1, capabilities.arithmetic(route, &point.problem, None));
    let mut first = None;
    for (poison, index) in
        POISONS.into_iter().flat_map(|poison| (0..Round::count(point)).map(move |index| (poison, index)))
    {
        let round = Round::new(point, fault.seed, index);
        let expected = expected::of_all_outputs(&round, output, &arithmetic);
        let mut attempt = Attempt { expected, round, poison, returned: None };
        let Some(sampler) = &mut sampler else { return Ok(attempt) };
        for &side in point.guard.sides() {
            let mut algorithms = vec![point.algorithms.first()];
            while let Some(algorithm) = algorithms.pop() {
                attempt.returned =
                    sampler.outputs((attempt.round.clone(), poison, point.conditions), route, algorithm, side)?;
                let Some(Returned { offered, .. }) = attempt.returned.as_ref().filter(|_| !attempt.is_wrong()) else {
                    return Ok(attempt);
                };
                algorithms
                    .extend((1..*offered).rev().filter(|_| algorithm == Selection::Offer(0)).map(Selection::Offer));
            }
        }
        first.get_or_insert(attempt);
    }
    Ok(first.expect("a point has a round"))
}

impl Attempt {
    fn buffer(&self, role: Role) -> Option<&[u8]> {
        self.returned.as_ref()?.buffers.iter().find(|(own, _)| *own == role).map(|(_, bytes)| &bytes[..])
    }

    fn is_wrong(&self) -> bool {
        let problem = &self.round.problem;
        self.expected.iter().any(|(role, expected)| {
            let (tensor, Some(image)) = (Tensor::new(problem, *role), self.buffer(*role)) else { return false };
            expected.iter().any(|each| {
                let (got, Some((value, tolerance))) =
                    (read(problem, &tensor, image, each.offset), value_and_tolerance(each, tensor.element))
                else {
                    return false;
                };
                let is_near = |got: f64, value: f64| {
                    got == value || (got - value).abs() <= tolerance || (got.is_nan() && value.is_nan())
                };
                !(is_near(got.re, value.re) && is_near(got.im, value.im))
            })
        })
    }
}

/// The element at this offset from the tensor's base.
fn read(problem: &Problem, tensor: &Tensor, image: &[u8], offset: usize) -> Scalar {
    match (problem.bits(tensor.role), tensor.layout.bit_offset(offset)) {
        (bits @ ..8, bit) => codec::decode_scalar(tensor.element, &[codec::unpack(bits, image, bit)]),
        (_, bit) => codec::decode_scalar(tensor.element, &image[bit / 8..]),
    }
}

fn numbered(problem: &Problem, name: &str, group: usize) -> String {
    if problem.groups.len() > 1 { format!("{name}_{group}") } else { name.into() }
}

/// One array for each group, with a first axis for the products if the call is a batch.
fn gather(
    problem: &Problem,
    role: Role,
    name: &str,
    element: ElementType,
    value: impl Fn(usize) -> Scalar,
) -> Vec<(String, Array)> {
    let of_group = |(number, group): (usize, &Group)| {
        let (sides, offsets) = matrix(problem, group, role);
        let is_conjugated = role.operand().is_some_and(|operand| problem.is_conjugated(group, operand));
        let starts = problem.matrices(role).filter(|(own, _)| *own == number);
        let values = starts.flat_map(|(_, start)| offsets.iter().map(move |offset| start + offset)).map(&value);
        let values = values.map(|value| if is_conjugated { Scalar { im: -value.im, ..value } } else { value });
        let shape = (problem.batching != Batching::Single).then_some(group.count).into_iter().chain(sides).collect();
        (numbered(problem, name, number), Array { element, shape, values: values.collect() })
    };
    problem.groups.iter().enumerate().map(of_group).collect()
}

/// The rows and columns of one product's matrix as it enters the formula, and the offset of each element, row by row.
fn matrix(problem: &Problem, group: &Group, role: Role) -> ([usize; 2], Vec<usize>) {
    let by_rows = |sides @ [rows, columns]: [usize; 2], is_transposed: bool, offset: &dyn Fn(usize, usize) -> usize| {
        let [rows, columns] = if is_transposed { [columns, rows] } else { sides };
        let places = (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column)));
        let offsets = places.map(|(row, column)| if is_transposed { offset(column, row) } else { offset(row, column) });
        ([rows, columns], offsets.collect())
    };
    if let Some(input) = problem.quantised_input(role) {
        let (counts, layout) = (problem.block_counts(group, input), problem.storage.scales[input as usize]);
        return by_rows(counts, input == Operand::B, &|outer, block| layout.offset(counts, [outer, block]));
    }
    let stored = problem.stored(group, role);
    let lines_are_columns = role.laid_out_as().is_some_and(|operand| problem.lines_are_columns(group, operand));
    by_rows([stored.lines, stored.length], lines_are_columns, &|line, at| stored.offset(line, at))
}
