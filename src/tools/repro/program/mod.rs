//! Writes a fault as a standalone C program, which lays out the same bytes and makes the same
//! calls as a worker. The templates are in `c/`, and a program gets only the parts that it needs.

mod arguments;
mod binding;
mod c_text;
mod call;
mod context;
mod data;
mod header;
mod lt;
mod plugin;
mod primitive;
mod template;

pub use data::GRANULE;

use super::fault::{Fault, route};
use super::subject::{NoProgram, Subject, check_size};
use crate::gemm::{
    Arithmetic, Batching, BufferLayout, CallContext, Clause, Direction, ElementType, EntryKind, FloatState, Layout,
    Named, PointerMode, Predecessor, Role, RoleSet, codec,
};
use crate::harness::Timeout;
use crate::oracle::Round;
use crate::vendor::{
    CallStyle, HandleModes, HandleSetting, Helper, Parameter, Protection, Runtime, helper_declaration,
};
use arguments::CallText;
use binding::Binding;
use template::TemplateContext;

/// About how many calls a program makes to catch an intermittent failure.
const CALLS_IF_INTERMITTENT: usize = 2000;

pub fn program(subject: &Subject, fault: &Fault) -> Result<String, NoProgram> {
    let profile = &subject.capabilities.profile;
    let entry = route(subject.capabilities, &fault.point, &fault.entry).map(|route| subject.capabilities.entry(route));
    let library = match entry.map_or(profile.call_style(), |entry| profile.call_style_of(entry)) {
        CallStyle::CompiledIn | CallStyle::Python => return Err(NoProgram::CompiledIn),
        CallStyle::ArgumentList if profile.entries[0].call.takes(Parameter::Handle) => include_str!("c/handle.c"),
        CallStyle::ArgumentList => include_str!("c/plain.c"),
        CallStyle::Descriptors => include_str!("c/lt.c"),
        CallStyle::Primitive => include_str!("c/primitive.c"),
        CallStyle::Plugin if subject.loaded.is_none() => return Err(NoProgram::AbsentPlugin),
        CallStyle::Plugin => include_str!("c/plugin.c"),
    };
    let varied = binding::recorded_variant(subject);
    let binding = Binding::new(subject, varied.as_ref().unwrap_or(subject.capabilities), fault)?;
    let runtime = match profile.runtime() {
        Runtime::Host | Runtime::Framework => include_str!("c/host.c"),
        Runtime::Cuda => include_str!("c/cuda.c"),
        Runtime::Cudart => include_str!("c/cudart.c"),
        Runtime::Opencl => include_str!("c/opencl.c"),
    };
    let memory = &[runtime, include_str!("c/mapped.c"), include_str!("c/unguarded.c")].concat();
    let mut context = TemplateContext::default();
    context.value("header", header::header(subject, fault, binding.symbol));
    let fault =
        &Fault { point: binding.capabilities.adapted(&fault.point, binding.route).into_owned(), ..fault.clone() };
    fill_data(&binding, fault, &mut context)?;
    context::fill_context(&binding, fault, &mut context);
    fill_calls(&binding, fault, &mut context);
    fill_library(&binding, fault, &mut context);
    fill_runtime(subject, &binding, fault, &mut context);
    fill_checks(subject, &binding, fault, &mut context);
    context.flag("initialise", subject.loaded.is_some_and(|library| library.helpers.contains_key(&Helper::Initialise)));
    let library =
        [include_str!("c/registers.c"), include_str!("c/calls.c"), include_str!("c/scratch.c"), library].concat();
    let main = [include_str!("c/context.c"), include_str!("c/rehearsal.c"), include_str!("c/main.c")].concat();
    let parts = [include_str!("c/operands.c"), memory, &library, include_str!("c/values.c"), &main];
    Ok(parts.map(|template| context.fill(template)).join("\n"))
}

fn fill_data(binding: &Binding, fault: &Fault, context: &mut TemplateContext) -> Result<(), NoProgram> {
    let (point, problem, entry) = (&fault.point, &fault.point.problem, binding.entry);
    let (operands, output) = (binding.tensors(problem), entry.output(problem));
    let count = Round::count(point) * point.callers;
    check_size(problem, operands.iter().copied(), count)?;
    let rounds: Vec<_> = (0..count).map(|index| Round::new(point, fault.seed, index)).collect();

    let declared = binding.capabilities.profile.arithmetic(entry, problem.signature, problem.math);
    let mut arithmetics = vec![declared];
    // An algorithm that says it reduces in the compute type is held to that.
    let unspilled = Arithmetic { split_k_in_output: false, ..declared };
    let differs = |round| data::expected(round, output, &declared) != data::expected(round, output, &unspilled);
    if binding.style() == CallStyle::Descriptors && rounds.iter().any(differs) {
        arithmetics.push(unspilled);
    }
    context.flag("two_bounds", arithmetics.len() > 1);
    context.value("bound", if arithmetics.len() > 1 { "[me->full_reduction]" } else { "" });
    let rows: Vec<_> = rounds.iter().map(|round| data::round(round, binding, fault.poison(), &arithmetics)).collect();
    context.value("data", rows.join(", "));

    let sides = point.guard.sides();
    let place = |problem, side| {
        data::placement(binding, problem, &point.conditions, side, may_be_a_stray_write(fault.breach.clause))
    };
    let earlier = (point.after == Predecessor::Nan).then(|| Round::predecessor(point).problem);
    let placements = sides.iter().map(|&side| place(problem, side));
    let placements: Vec<_> = placements.chain(earlier.iter().map(|earlier| place(earlier, sides[0]))).collect();
    context.value("placements", placements.join(", "));
    context.value("placement_count", placements.len());
    context.value("sides", sides.len());
    context.value("operands", operands.iter().map(|&operand| c_text::name(operand)).collect::<Vec<_>>().join(", "));
    context.value("output", c_text::name(output));
    context.value("groups", problem.groups.len());
    context.value("parts", problem.signature.c.parts());
    context.value("rounds", Round::count(point));
    context.value("granule", data::GRANULE);
    context.value("row_column", if problem.layouts[output] == Layout::Col { "at, line" } else { "line, at" });
    let written = operands.iter().filter(|&&role| Direction::of(role, output) == Direction::Output);
    context.value(
        "is_written",
        written.map(|&role| format!("(o) == {}", c_text::name(role))).collect::<Vec<_>>().join(" || "),
    );
    context.flag("further", problem.aux || problem.amax);
    // Beside an output of fewer bits, only amax is left.
    let widest = if c_text::is_bits(problem.signature.c) { ElementType::F32 } else { problem.signature.c };
    context.value("output_type", c_text::c_type(widest));
    context.value("digits", if problem.signature.c.real().bits() == 64 { 17 } else { 10 });
    context.flag("f16", problem.signature.addend() == ElementType::F16);
    context.flag("bf16", problem.signature.addend() == ElementType::Bf16);
    context.flag("sixteen", problem.signature.addend().bits() == 16);
    context.flag("fp8", problem.signature.c.is_fp8());
    let codes = (0..=u8::MAX).map(|code| codec::decode_scalar(problem.signature.c, &[code; 16]).re);
    context.value("fp8_values", c_text::wrap("", codes.map(c_text::constant), ", ", "\n        "));
    context.flag("bits", operands.iter().any(|&operand| c_text::is_bits(problem.element(operand))));
    context.flag("complex", problem.signature.is_complex());
    context.flag("aliased", problem.aliased);
    context.flag("batched", problem.batching != Batching::Single);
    context.flag("scattered", matches!(problem.batching, Batching::Pointers | Batching::Grouped));

    let has_gaps = |role: &Role| BufferLayout::new(problem, *role).segments.len() > 1;
    context.flag("sparse_output", has_gaps(&output.into()));
    let can_map = binding.capabilities.profile.is_on_device() && binding.protection.has_guard_pages();
    context.flag("mapped", can_map && (may_be_a_crash(fault.breach.clause) || operands.iter().any(has_gaps)));
    Ok(())
}

fn fill_calls(binding: &Binding, fault: &Fault, context: &mut TemplateContext) {
    let (point, problem, invalid) = (&fault.point, &fault.point.problem, fault.point.conditions.invalid);
    let mut calls = call::function("call", binding, problem, invalid);
    if point.after == Predecessor::Nan {
        calls += "\n\n// A slightly larger product, on NaN throughout, that comes first and is not judged.\n";
        calls += &call::function("earlier_call", binding, &Round::predecessor(point).problem, invalid);
    }
    if let Some(lines) = point.conditions.sub_batch {
        calls += "\n\n// The first lines of the output alone.\n";
        calls += &call::function("sub_batch_call", binding, &problem.first_lines(lines), invalid);
    }
    match binding.style() {
        CallStyle::Descriptors => lt::fill_context(binding, context),
        CallStyle::Plugin => plugin::fill_context(binding, problem, context),
        CallStyle::ArgumentList | CallStyle::Primitive | CallStyle::CompiledIn | CallStyle::Python => {}
    }
    context.value("prototype", CallText { binding, problem, invalid, member_of: None }.prototype());
    context.value("workspace_bytes", problem.extent(Role::Workspace));
    let has_tables = binding.style() == CallStyle::ArgumentList
        && matches!(binding.route.kind, EntryKind::Batched | EntryKind::Grouped);
    context.flag("pointers", has_tables);
    context.flag("resident", has_tables || problem.pointer_mode == PointerMode::Device);
    context.flag("earlier", point.after == Predecessor::Nan);
    context.value("calls", calls);
    context.value("symbol", binding.symbol);
}

fn fill_library(binding: &Binding, fault: &Fault, context: &mut TemplateContext) {
    let (problem, constants) = (&fault.point.problem, binding.constants());
    let (style, prototype) = (binding.style(), binding.entry.call);
    for &helper in Helper::ALL {
        context.value(helper.name(), binding.helper(helper));
        context.value(&format!("declare_{helper}"), helper_declaration(helper, binding.helper(helper)));
    }
    let (initial, modes) = (HandleModes::initial(constants), HandleModes::of_call(binding.entry, constants, problem));
    let math = modes.math.filter(|_| modes.math != initial.math);
    let pointer_mode = modes.pointer_mode.filter(|_| modes.pointer_mode != initial.pointer_mode);
    let settings = HandleSetting::of_call(constants, problem).map(|setting| {
        let arguments = match setting {
            HandleSetting::Workspace(_) => "me->workspace, me->workspace_bytes".into(),
            HandleSetting::EmulatedBits => "me->emulated_bits".into(),
            HandleSetting::Sms(number) | HandleSetting::Atomics(number) | HandleSetting::EmulationStrategy(number) => {
                number.to_string()
            }
        };
        let symbol = binding.helper(setting.helper());
        (helper_declaration(setting.helper(), symbol), format!("TRY({symbol}(me->handle, {arguments}));"))
    });
    let (declarations, statements): (Vec<_>, Vec<_>) = settings.unzip();
    context.flag("settings", !statements.is_empty());
    context.value("declare_settings", declarations.join("\n"));
    context.value("settings", statements.join("\n    "));
    let threads = fault.point.conditions.threads.map(i32::from);
    context.flag("fixes_threads", threads.is_some() && binding.helpers.contains_key(&Helper::SetDynamic));
    for (name, setting) in [("math", math), ("pointer_mode", pointer_mode), ("threads", threads)] {
        context.flag(name, setting.is_some());
        context.value(name, setting.unwrap_or(0));
    }
    for (name, statuses, of_a_plugin) in [
        ("declined", constants.unsupported.clone(), "GEMM_CTS_UNSUPPORTED"),
        ("unavailable", [&constants.out_of_memory[..], &constants.unavailable].concat(), "GEMM_CTS_UNAVAILABLE"),
    ] {
        let statuses =
            statuses.iter().map(i32::to_string).chain((style == CallStyle::Plugin).then(|| of_a_plugin.into()));
        context.value(name, statuses.map(|status| format!(" || (status) == {status}")).collect::<String>());
    }
    context.flag("may_decline", binding.capabilities.may_decline(binding.route, problem));
    context.flag("statuses", prototype.returns_status());
    context.flag("opens", style != CallStyle::ArgumentList || prototype.takes(Parameter::Handle));
    context.flag("sets_stream", prototype.keeps_modes_in_handle());
    context.flag("lt", style == CallStyle::Descriptors);
    context.flag("algorithms", style != CallStyle::ArgumentList);
    context.flag("all_algorithms", fault.point.algorithms.has_all_offers());
    context.flag("forced", binding.forced.is_some());
}

fn fill_runtime(subject: &Subject, binding: &Binding, fault: &Fault, context: &mut TemplateContext) {
    let (profile, device) = (&subject.capabilities.profile, subject.record.device.as_ref());
    let runtime = profile.runtime();
    context.flag("device", profile.is_on_device());
    context.flag("unguarded", binding.protection != Protection::ReadOnlyInputs);
    context.flag("opencl", runtime == Runtime::Opencl);
    context.flag(
        "finds",
        matches!(runtime, Runtime::Cudart | Runtime::Opencl)
            || fault.point.conditions.threads.is_some()
            || fault.point.conditions.context == CallContext::Openmp,
    );
    context.value("ordinal", device.map_or(0, |device| device.ordinal));
    let is_recorded =
        |prefix: &&String| device.is_some_and(|device| device.runtime_name().eq_ignore_ascii_case(prefix));
    let prefix = profile.runtime_prefixes.iter().find(is_recorded).or(profile.runtime_prefixes.first());
    context.value("prefix", prefix.map_or("", String::as_str));
}

fn fill_checks(subject: &Subject, binding: &Binding, fault: &Fault, context: &mut TemplateContext) {
    let (point, clause) = (&fault.point, fault.breach.clause);
    let calls = Round::count(point) * point.callers * point.repeat;
    let problem_is_disturbed = point.problem.sms.is_some() || point.conditions.context == CallContext::CompetingKernel;
    let is_intermittent = matches!(clause, Clause::Stateless | Clause::Repeatable)
        || point.callers > 1
        || problem_is_disturbed
        || point.conditions.context == CallContext::Signals;
    let affordable = (1e10 / (point.problem.volume() + 1.0)) as usize;
    let attempts = if is_intermittent { (CALLS_IF_INTERMITTENT.min(affordable) / calls).max(1) } else { 1 };
    context.value("turns", attempts * point.guard.sides().len() * Round::count(point));
    context.flag("patient", is_intermittent);
    context.value("repeat", point.repeat);
    context.value("callers", point.callers);
    context.flag("concurrent", point.callers > 1);
    let output = BufferLayout::new(&point.problem, binding.entry.output(&point.problem).into());
    let is_plain =
        !binding.capabilities.profile.is_on_device() && point.problem.poisoned_scratch() == RoleSet::default();
    let is_one_buffer = output.extent > 0 && !output.has_wide_gaps() && !point.problem.has_aux_amax_or_fp8_output();
    context.flag(
        "races",
        point.callers > 1
            && clause == Clause::Stateless
            && is_plain
            && is_one_buffer
            && point.conditions.invalid.is_none(),
    );
    context.flag("invalid", point.conditions.invalid.is_some());
    context.flag("repeatable", clause == Clause::Repeatable);
    context.flag("watched", may_be_a_crash(clause));
    context.flag("lingers", may_be_a_crash(clause) && !is_intermittent);

    let timeout = Timeout::new(subject.timeout, &binding.capabilities.profile).of_first_call(&point.problem);
    context.value("timeout", timeout.as_secs_f64().ceil() as u32);

    let state = point.conditions.float_state;
    let (x86, arm): (u32, u32) = match state {
        FloatState::Default => (0, 0),
        FloatState::RoundDown => (1 << 13 | 1 << 26, 2 << 22),
        FloatState::RoundUp => (2 << 13 | 2 << 26, 1 << 22),
        FloatState::RoundToZero => (3 << 13 | 3 << 26, 3 << 22),
        FloatState::FlushToZero => (0x8040, 1 << 24),
    };
    context.flag("caller_state", clause == Clause::CallerState);
    context.flag("float_state", clause == Clause::CallerState || state != FloatState::Default);
    context.value("x86_state", format!("{x86:#x} /* {state} */"));
    context.value("arm_state", format!("{arm:#x} /* {state} */"));
}

/// Whether a crash, an exit or a hang can be what broke the clause.
fn may_be_a_crash(clause: Clause) -> bool {
    use Clause::{BadArguments, Completes, Empty, Reads, Stateless, Writes};
    matches!(clause, Reads | Writes | Completes | Empty | Stateless | BadArguments)
}

fn may_be_a_stray_write(clause: Clause) -> bool {
    matches!(clause, Clause::Writes | Clause::Empty)
}
