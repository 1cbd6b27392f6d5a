//! A program's tables: where each tensor lies, and each round's values.

use super::binding::Binding;
use super::c_text::{bits, decimal, is_bits, name, wrap};
use crate::gemm::{
    Arithmetic, Conditions, Direction, ElementType, Operand, Problem, Role, Scalar, Side, Tensor, codec,
};
use crate::oracle::{Expected, Poison, Round};
use crate::tools::repro::expected::value_and_tolerance;
use crate::vendor::Position;

/// A multiple of every host's page, and the unit in which a GPU maps memory.
pub const GRANULE: usize = 2 << 20;

/// The tensor whose buffer holds this one.
fn buffer_of(problem: &Problem, role: Role) -> Tensor {
    Tensor::new(problem, if problem.aliased && role == Role::B { Role::A } else { role })
}

/// A program holds a packed tensor as plain bytes.
fn held_as(problem: &Problem, role: Role) -> ElementType {
    if problem.bits(role) < 8 { ElementType::U8 } else { problem.element(role) }
}

/// Converts a count of the tensor's elements to a count of the type that [`held_as`] gives.
fn held(problem: &Problem, role: Role, elements: usize) -> usize {
    if problem.bits(role) < 8 { problem.bytes(role, elements) } else { elements }
}

/// One row of `operands`: each at the distance from its guards that it has in a worker. With `canaries`, the
/// output's poison also covers all the memory in which a worker would see a stray write.
pub fn placement(binding: &Binding, problem: &Problem, conditions: &Conditions, side: Side, canaries: bool) -> String {
    let page = if binding.capabilities.profile.is_on_device() { GRANULE } else { rustix::param::page_size() };
    let one = |role: Role| {
        let (tensor, element) = (buffer_of(problem, role), held_as(problem, role));
        let Tensor { role: buffer, layout, .. } = tensor.clone();
        let direction = if canaries { Direction::of(role, binding.entry.output(problem)) } else { Direction::Input };
        let position = Position::new(buffer, direction, problem, conditions, binding.entry, side);
        let placement = match binding.protection.has_guard_pages() {
            true => position.between_guards(&layout, position.bytes_needed(&layout).next_multiple_of(GRANULE)),
            false => position.between_margins(&layout),
        };
        let stretches = match (direction, layout.segments.len()) {
            (Direction::Output, 1) => placement.pages(&layout, placement.capacity),
            (Direction::Output, _) => placement.pages(&layout, page),
            _ => placement.pieces(&layout).map(|(start, piece)| start..start + piece.len()).collect(),
        };
        let stretches = stretches
            .iter()
            .map(|range| format!("{{{}, {}}}", range.start, range.end.min(placement.capacity) - range.start));
        let mut poison = vec![0; element.real().bytes(1)];
        tensor.poison(&mut poison);
        format!(
            "    [{}] = {{.name = \"{role}\", .size = {} /* {element} */, .is_float = {}, .poison = {}, \
             .capacity = {}, .base = {},\n{}}},\n{}}}}},\n",
            name(role),
            poison.len(),
            u8::from(!element.is_integer() && !is_bits(element)),
            bits(&poison),
            placement.capacity,
            placement.base,
            wrap("           .groups = {", groups(problem, role), ", ", "\n               "),
            wrap(
                "           .stretches = (const Stretch[]){",
                stretches.chain(["{0, 0}".into()]),
                ", ",
                "\n               "
            ),
        )
    };
    format!("{{\n{}}}", binding.tensors(problem).into_iter().map(one).collect::<String>())
}

fn groups(problem: &Problem, role: Role) -> Vec<String> {
    let mut spans = vec![None::<(usize, usize)>; problem.groups.len()];
    for (group, start) in problem.matrices(role) {
        let (first, last) = spans[group].unwrap_or((start, start));
        spans[group] = Some((first.min(start), last.max(start)));
    }
    let each = problem.groups.iter().zip(spans).map(|(group, span)| {
        let ((first, last), stored) = (span.unwrap_or_default(), problem.stored(group, role));
        let pitch = (last - first) / (group.count.max(2) - 1);
        let [first, pitch, ld, length] = [first, pitch, stored.ld, stored.length].map(|each| held(problem, role, each));
        format!("{{{}, {first}, {pitch}, {}, {ld}, {length}}}", group.count, stored.lines)
    });
    each.collect()
}

/// Items as a string literal, with `N*item` for a run of equal ones.
fn runs<T: PartialEq>(items: impl Iterator<Item = T>, spell: impl Fn(&T) -> String) -> String {
    let mut items = items.peekable();
    let words = std::iter::from_fn(|| {
        let item = items.next()?;
        let count = 1 + std::iter::from_fn(|| items.next_if_eq(&item)).count();
        Some(if count == 1 { spell(&item) } else { format!("{count}*{}", spell(&item)) })
    });
    wrap("\"", words, " ", " \"\n        \"") + "\""
}

fn input(round: &Round, role: Role, poison: Poison) -> String {
    let (problem, element) = (&round.problem, held_as(&round.problem, role));
    let tensor = buffer_of(problem, role);
    let mut bytes = vec![0; tensor.layout.len()];
    round.write(&tensor, poison, &mut bytes);
    // The program reads a shared matrix once for each group.
    let mut matrices: Vec<_> = problem.matrices(role).collect();
    matrices.dedup();
    let lines = matrices.into_iter().flat_map(|(group, start)| {
        let stored = problem.stored(&problem.groups[group], role);
        (0..stored.lines).filter(move |_| stored.length > 0).map(move |line| (start + line * stored.ld, stored.length))
    });
    let lines = lines.map(|(first, length)| &bytes[tensor.layout.bytes_of(first, length)]);
    runs(lines.flat_map(|line| line.chunks(element.bytes(1))), |bytes| {
        if tensor.layout.is_packed() {
            return bits(bytes);
        } else if codec::count_poison(element, bytes) == element.parts() {
            return "?".into();
        } else if is_bits(element) {
            return bits(bytes);
        }
        spell(element, codec::decode_scalar(element, bytes), element.real() == ElementType::F32)
    })
}

fn spell(element: ElementType, value: Scalar, single: bool) -> String {
    [value.re, value.im].map(|part| decimal(part, single))[..element.parts()].join(",")
}

/// The true values and their tolerances, as two string literals.
pub fn expected(round: &Round, output: Operand, arithmetic: &Arithmetic) -> [String; 2] {
    spell_expected(&round.expected(output, arithmetic), round.problem.element(output))
}

fn spell_expected(all: &[Expected], element: ElementType) -> [String; 2] {
    let judged = |each| value_and_tolerance(each, element);
    let values =
        all.iter().map(|each| judged(each).map(|(value, _)| [value.re + 0.0, value.im + 0.0].map(f64::to_bits)));
    let value = |parts: &Option<[u64; 2]>| match parts.map(|parts| parts.map(f64::from_bits)) {
        Some([re, im]) => spell(element, Scalar { re, im }, false),
        None => "?".into(),
    };
    let tolerances = all.iter().map(|each| judged(each).map_or(0.0, |(_, tolerance)| tolerance));
    [runs(values, value), runs(tolerances, |tolerance| format!("{tolerance:.3e}").replace("0.000e0", "0"))]
}

/// One row of `data`. It has the true values under each of the arithmetics.
pub fn round(round: &Round, binding: &Binding, poison: Poison, arithmetics: &[Arithmetic]) -> String {
    let problem = &round.problem;
    let inputs = binding.tensors(problem).into_iter().filter(|role| !matches!(role, Role::D | Role::Aux));
    let mut fields: Vec<_> =
        inputs.map(|role| format!(".inputs[{}] = {}", name(role), input(round, role, poison))).collect();
    for (index, arithmetic) in arithmetics.iter().enumerate() {
        let [values, tolerances] = expected(round, binding.entry.output(problem), arithmetic);
        let index = if arithmetics.len() > 1 { format!("[{index}]") } else { String::new() };
        fields.extend([format!(".expected{index} = {values}"), format!(".tolerance{index} = {tolerances}")]);
    }
    for (role, all) in round.expected_aux_and_amax(&arithmetics[0]) {
        let [values, tolerances] = spell_expected(&all, problem.element(role));
        fields.push(format!(".further[{}] = {{{values}, {tolerances}}}", name(role)));
    }
    format!("{{\n    {},\n}}", fields.join(",\n    "))
}
