//! The `data` key: a kind of generated data, or the values themselves.

use super::error::{ValidationError, ValueError, invalid};
use super::mapping::{LocatedError, entries, unknown_key};
use crate::gemm::{Data, DataKind, Given, Named, Operand, Point, Problem, Scalar, Values};
use crate::yaml::{Path, Value, scalar_text};
use std::sync::Arc;

const KEYS: [&str; 5] = ["a", "b", "c", "bias", "expect"];
/// The most elements in a product whose `expect` is worked out on loading. No list is as long.
const MAX_CHECKED: [(Operand, usize); 3] = [(Operand::A, 1 << 24), (Operand::B, 1 << 24), (Operand::C, 1 << 22)];

pub fn read(path: &Path, value: &Value) -> Result<Data, LocatedError> {
    let here = |error| LocatedError(path.clone(), error);
    if let Some(name) = scalar_text(value) {
        let one = || Values::All(Scalar::ONE);
        return match name.trim().eq_ignore_ascii_case("ones") {
            true => {
                Ok(Data::Given(Arc::new(Given { a: one(), b: one(), c: Some(one()), bias: Some(one()), expect: None })))
            }
            false => DataKind::parse(&name).map(Data::Generated).map_err(|unknown| here(unknown.or("ones").into())),
        };
    }
    if value.is_sequence() {
        return Err(here(ValueError::Rule("`data` does not sweep; give one kind, or a map of a, b, c and expect")));
    }
    let mut found = [const { None }; KEYS.len()];
    for (key, at, value) in entries(path, value)? {
        let Some(index) = KEYS.iter().position(|known| *known == key) else {
            return Err(LocatedError(at, unknown_key(&key, KEYS)));
        };
        found[index] = Some(values(&at, value)?);
    }
    let [Some(a), Some(b), c, bias, expect] = found else {
        return Err(here(ValueError::Rule("explicit data needs both `a` and `b`")));
    };
    Ok(Data::Given(Arc::new(Given { a, b, c, bias, expect })))
}

fn values(path: &Path, value: &Value) -> Result<Values, LocatedError> {
    let number =
        |value: &Value| Ok(scalar_text(value).ok_or(ValueError::Rule("expected a number"))?.parse::<Scalar>()?);
    let element = |value: &Value| match value.as_sequence().map(Vec::as_slice) {
        Some([re, im]) => match (number(re)?, number(im)?) {
            (re, im) if re.im == 0.0 && im.im == 0.0 => Ok(Scalar { re: re.re, im: im.re }),
            _ => Err(ValueError::Rule("both parts of [re, im] must be real numbers")),
        },
        Some(_) => Err(ValueError::Rule(
            "expected a number, or a complex one as [re, im]; give a matrix as one flat list in storage order",
        )),
        None => number(value),
    };
    match value.as_sequence() {
        None => number(value).map(Values::All).map_err(|error| LocatedError(path.clone(), error)),
        Some(list) => {
            let read = |(index, value)| element(value).map_err(|error| LocatedError(path.index(index), error));
            list.iter().enumerate().map(read).collect::<Result<_, _>>().map(Values::Each)
        }
    }
}

pub fn operands(given: &Given) -> impl Iterator<Item = &Values> {
    [&given.a, &given.b].into_iter().chain([&given.c, &given.bias, &given.expect].into_iter().flatten())
}

/// Shrinks a point as far as its `expect` can still be checked. If no operand is a list, one output element is enough.
pub fn smallest_for_checking_expect(mut point: Point) -> Result<Point, ValidationError> {
    let Data::Given(given) = &point.data else { return Ok(point) };
    if given.expect.is_none() {
        return Ok(point);
    }
    if operands(given).all(|values| matches!(values, Values::All(_))) {
        for group in &mut point.problem.groups {
            [group.m, group.n, group.count] = [group.m, group.n, group.count].map(|size| size.min(1));
        }
    }
    match MAX_CHECKED.into_iter().find(|(operand, most)| point.problem.elements(*operand) > *most) {
        Some((operand, most)) => invalid(
            &["data"],
            format!(
                "`expect` cannot be checked: {operand} exceeds the limit of {most} elements. Leave `expect` out; \
                 the result is judged without it too"
            ),
        ),
        None => Ok(point),
    }
}

/// Checks given values against a problem, and rounds them to its types.
pub fn fit(data: &Data, problem: &Problem) -> Result<Data, ValidationError> {
    let Data::Given(given) = data else { return Ok(data.clone()) };
    let fit = |name: &str, values: &Values, operand: Operand| {
        let element = problem.element(operand);
        let held = |value: &Scalar| match value.represent(element) {
            Some(value) => Ok(value),
            None => invalid(&["data"], format!("`{name}` holds {value}, which {element} cannot represent")),
        };
        match values {
            Values::All(value) => held(value).map(Values::All),
            Values::Each(list) if list.len() == problem.elements(operand) => {
                list.iter().map(held).collect::<Result<_, _>>().map(Values::Each)
            }
            Values::Each(list) => invalid(
                &["data"],
                format!(
                    "`{name}` has {} values, but {operand} has {} elements; list them in storage order, without padding",
                    list.len(),
                    problem.elements(operand)
                ),
            ),
        }
    };
    let optional =
        |name, values: &Option<Values>, operand| values.as_ref().map(|values| fit(name, values, operand)).transpose();
    let lacks_c = given.c.is_none() && problem.groups.iter().any(|group| !group.beta.is_zero());
    if given.expect.is_some() && (lacks_c || (given.bias.is_none() && problem.epilogue.has_bias())) {
        return invalid(
            &["data"],
            format!("`expect` depends on `{}`, which is not given", if lacks_c { "c" } else { "bias" }),
        );
    }
    Ok(Data::Given(Arc::new(Given {
        a: fit("a", &given.a, Operand::A)?,
        b: fit("b", &given.b, Operand::B)?,
        c: optional("c", &given.c, Operand::C)?,
        bias: optional("bias", &given.bias, Operand::Bias)?,
        expect: optional("expect", &given.expect, Operand::D)?,
    })))
}
