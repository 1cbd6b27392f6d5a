//! Writes a fault of a Python function as a standalone script. It is the parts of the package `gemm_cts` that make a
//! call, then `_reproduce.py`, and then the bytes of the case.

use super::expected::{self, value_and_tolerance};
use super::fault::{Fault, route};
use super::program::GRANULE;
use super::subject::{NoProgram, Subject, check_size};
use crate::gemm::{
    CallContext, Direction, EntryKind, Layout, Named, Operand, PerRole, Problem, Role, Side, Tensor, codec,
};
use crate::oracle::{Expected, Round};
use crate::text::printable;
use crate::vendor::{Capabilities, Framework, Position, Route, python};
use flate2::{Compression, write::ZlibEncoder};
use serde_json::{Map, Value, json};
use std::fmt::Write as _;
use std::io::Write as _;

pub fn script(subject: &Subject, fault: &Fault) -> Result<String, NoProgram> {
    let (capabilities, point, record) = (subject.capabilities, &fault.point, subject.record);
    subject.loaded.ok_or(NoProgram::AbsentFunction)?;
    let route = route(capabilities, point, &fault.entry).ok_or_else(|| NoProgram::NoEntry(fault.entry.clone()))?;
    let point = &*capabilities.adapted(point, route);
    let (entry, problem, rounds) = (capabilities.entry(route), &point.problem, Round::count(point));
    check_size(problem, capabilities.tensors(route, problem).0.iter(), rounds)?;

    let mut text = String::new();
    let heading = format!("{} breaks `{}`: {}", fault.entry, fault.breach.clause, fault.breach.message);
    let notes =
        ["Run it with python. It exits with 1 if the function is wrong, or crashes at a stray access.".into(), heading];
    let notes =
        notes.into_iter().chain([fault.summary()]).chain(record.banner.clone()).chain(subject.caveat.map(String::from));
    let has_no_guards = capabilities.profile.is_on_device().then(|| {
        "A device's memory has no guard pages here. To see a stray access on NVIDIA's, run it under compute-sanitizer.".into()
    });
    // The first two lines of a script can name its encoding, so neither holds a library's words.
    text += "# A reproducer that gemm-cts wrote.\n";
    text.extend(
        notes.chain(has_no_guards).map(|note: String| format!("# {}\n", printable(&note).replace('\n', "\n# "))),
    );

    let framework = entry.function.as_ref().expect("a Python entry has it").framework;
    let is_built_in = capabilities.profile.framework.is_some();
    let files = ["_declare.py".into(), "_frameworks/base.py".into()].into_iter();
    let files =
        files.chain(matches!(framework, Framework::Jax | Framework::Cupy).then(|| "_frameworks/numpy.py".into()));
    let files = files.chain([format!("_frameworks/{framework}.py"), "_call.py".into(), "_reproduce.py".into()]);
    for file in files.chain(is_built_in.then(|| format!("_vendors/{framework}.py"))) {
        text.push('\n');
        text.extend(python::source(&file).split_inclusive('\n').filter(|line| !line.starts_with("from .")));
    }

    let trials = point.guard.sides().iter().flat_map(|&side| {
        (0..rounds).map(move |index| trial(capabilities, route, fault, &Round::new(point, fault.seed, index), side))
    });
    let device = record.env.iter().find(|(name, _)| name == python::DEVICE_VARIABLE).map(|(_, kind)| kind.as_str());
    let device =
        device.or(record.device.is_none().then_some("cpu")).map_or("None".into(), |kind| json!(kind).to_string());
    let ordinal = record.device.as_ref().map_or(0, |device| device.ordinal);
    let declare = match &record.library {
        Some(file) => {
            format!("sys.modules[\"gemm_cts\"] = sys.modules[__name__]\nload_file({})", json!(file.to_string_lossy()))
        }
        None => "declare(framework)".into(),
    };
    let trials: Vec<_> = trials.map(|trial| format!("    json.loads(r'{trial}'),\n")).collect();
    let _ = write!(
        text,
        "\n\nimport json\n\nTRIALS = [\n{}]\nframework = ADAPTER({device}, {ordinal})\n{declare}\nreproduce(framework, {}, TRIALS, {})\n",
        trials.concat(),
        json!(entry.name),
        point.repeat
    );
    Ok(text)
}

/// One round against one guard: its tensors, its calls, and the true value of each element of its output.
fn trial(capabilities: &Capabilities, route: Route, fault: &Fault, round: &Round, side: Side) -> Value {
    let (entry, problem) = (capabilities.entry(route), &round.problem);
    let ((roles, output), mut bases) = (capabilities.tensors(route, problem), PerRole::<usize>::default());
    let mut tensors = Map::new();
    for role in roles.iter() {
        let tensor @ Tensor { layout, .. } = &Tensor::new(problem, role);
        let position = Position::new(role, Direction::Input, problem, &fault.point.conditions, entry, side);
        let placement = position.between_guards(layout, position.bytes_needed(layout).next_multiple_of(GRANULE));
        let (mut image, mut packed) = (vec![0; layout.len()], ZlibEncoder::new(Vec::new(), Compression::best()));
        round.write(tensor, fault.poison(), &mut image);
        let packed = packed.write_all(&image).and_then(|()| packed.finish()).expect("memory takes any write");
        let image: String = packed.iter().map(|byte| format!("{byte:02x}")).collect();
        let pieces: Vec<_> = placement.pieces(layout).map(|(offset, piece)| [offset, piece.start, piece.end]).collect();
        bases[role] = placement.base;
        let described =
            json!({"element": tensor.element, "capacity": placement.capacity, "pieces": pieces, "image": image});
        tensors.insert(role.name().into(), described);
        if role == output.into() && tensor.element.is_fp8() {
            let value = |code| format!("{:?}", codec::decode_scalar(tensor.element, &[code]).re);
            tensors[role.name()]["values"] = (0..=u8::MAX).map(value).collect();
        }
    }

    let call = |product: &Problem, start: &dyn Fn(Role) -> usize| {
        python::arguments(entry, product, |role, offset| {
            let buffer = if problem.aliased && role == Role::B { Role::A } else { role };
            json!([buffer.name(), bases[buffer] + start(role) + offset])
        })
    };
    let of_loop = |(index, (group, _)): (usize, (usize, usize))| {
        let start = |role| problem.matrices(role).nth(index).map_or(0, |(_, start)| problem.bytes(role, start));
        call(&problem.single(&problem.groups[group]), &start)
    };
    let calls: Vec<_> = match route.kind {
        EntryKind::Loop => problem.matrices(Operand::C).enumerate().map(of_loop).collect(),
        _ => vec![call(problem, &|_| 0)],
    };

    let arithmetic = capabilities.arithmetic(route, problem, None);
    for (role, expected) in expected::of_all_outputs(round, output, &arithmetic) {
        tensors[role.name()]["expected"] = spell_expected(problem, role, &expected);
    }
    let conditions = &fault.point.conditions;
    let sub_batch = conditions.sub_batch.map(|lines| {
        let part = problem.first_lines(lines);
        json!({"call": call(&part, &|_| 0), "output": Role::from(output).name(), "count": part.elements(output)})
    });
    json!({"tensors": tensors, "calls": calls, "graph": conditions.context == CallContext::Graph, "sub_batch": sub_batch})
}

/// Adjacent elements of an output's column, or of its row, that have the same true value and tolerance.
struct Span {
    /// The first element's offset in the image, and its indices.
    start: usize,
    place: Vec<usize>,
    /// The real part, the imaginary part and the tolerance. They are text, since JSON has no Inf or NaN.
    numbers: [String; 3],
    count: usize,
}

/// An output's true values, as spans, which keep the script of a case with uniform data short.
fn spell_expected(problem: &Problem, output: Role, expected: &[Expected]) -> Value {
    let Tensor { layout, element, .. } = Tensor::new(problem, output);
    let (is_by_column, is_one) = (problem.layouts[Operand::C] == Layout::Col, problem.products() == 1);
    let places = problem.matrices(output).enumerate().flat_map(|(matrix, (group, _))| {
        let stored = problem.stored(&problem.groups[group], output);
        (0..stored.elements()).map(move |index| {
            let (line, at) = (index / stored.length, index % stored.length);
            let [row, column] = if is_by_column { [at, line] } else { [line, at] };
            if is_one { vec![row, column] } else { vec![matrix, row, column] }
        })
    });
    let (axis, size) = (usize::from(!is_one) + usize::from(!is_by_column), element.bytes(1));
    let mut spans = Vec::<Span>::new();
    for (each, place) in expected.iter().zip(places) {
        // With a tolerance of NaN, any value is right.
        let (value, tolerance) = value_and_tolerance(each, element).unwrap_or((each.value, f64::NAN));
        let numbers = [value.re, value.im, tolerance].map(|number| format!("{number:?}"));
        let start = layout.bytes_of(each.offset, 1).start;
        // Each column or row starts a new span, since its index along the axis is 0.
        let continues = |span: &&mut Span| {
            (span.start + span.count * size, span.place[axis] + span.count, &span.numbers)
                == (start, place[axis], &numbers)
        };
        match spans.last_mut().filter(continues) {
            Some(span) => span.count += 1,
            None => spans.push(Span { start, place, numbers, count: 1 }),
        }
    }
    let spell =
        |Span { start, place, numbers: [re, im, tolerance], count }| json!([start, place, count, re, im, tolerance]);
    json!({"size": size, "axis": axis, "spans": spans.into_iter().map(spell).collect::<Vec<_>>()})
}
