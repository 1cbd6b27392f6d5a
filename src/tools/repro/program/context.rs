//! Fills in the templates of the calling conditions: `registers.c`, `context.c`, `scratch.c` and `rehearsal.c`.

use super::binding::Binding;
use super::template::TemplateContext;
use crate::gemm::{CallContext, Clause, Math, Point, RoleSet};
use crate::os::calling_context::SMALL_STACK;
use crate::os::registers::{ASSEMBLY, SUMMARY};
use crate::tools::repro::fault::Fault;
use crate::vendor::{CallStyle, disturbing_ptx};

pub fn fill_context(binding: &Binding, fault: &Fault, template: &mut TemplateContext) {
    let Point { problem, conditions, .. } = &fault.point;
    let context = conditions.context;
    let watches_registers = fault.breach.clause == Clause::Registers || context == CallContext::JunkRegisters;
    let has_context = watches_registers || (context.needs_cpu() && context != CallContext::AfterFork);
    template.flag("registers", watches_registers);
    template.flag("context", has_context);
    template.flag("new_thread", matches!(context, CallContext::NewThread | CallContext::SmallStack));
    template.flag("small_stack", context == CallContext::SmallStack);
    template.flag("signals", context == CallContext::Signals);
    template.flag("openmp", context == CallContext::Openmp);
    template.flag("clear_flags", context == CallContext::ClearFlags);
    template.flag("junk", context == CallContext::JunkRegisters);
    template.value("context", context);
    template.value("small_stack", SMALL_STACK);
    template.value("assembly", string_literal(ASSEMBLY));
    template.value("preserved", SUMMARY);
    template.flag("arm", cfg!(target_arch = "aarch64"));
    template.flag("after_fork", context == CallContext::AfterFork);

    let has_scratch = problem.poisoned_scratch() != RoleSet::default();
    template.flag("scratch", has_scratch);
    template
        .flag("has_workspace", has_scratch || matches!(binding.style(), CallStyle::Descriptors | CallStyle::Plugin));
    template.flag("named_workspace", problem.has_explicit_workspace());
    template.flag("emulated", problem.math == Math::Emulated);

    let competes = context == CallContext::CompetingKernel || problem.sms.is_some();
    template.flag("rehearsed", conditions.is_rehearsed(problem));
    template.flag("graph", context == CallContext::Graph);
    template.flag("late_inputs", context == CallContext::LateInputs);
    template.flag("disturbed", competes || context == CallContext::LateInputs);
    template.flag("sms", problem.sms.is_some());
    template.value("sms", problem.sms.unwrap_or(0));
    template.flag("sub_batch", conditions.sub_batch.is_some());
    template.value("sub_batch", conditions.sub_batch.unwrap_or(0));
    let [older, recent] = disturbing_ptx().map(|text| string_literal(&text));
    template.value("ptx", older);
    template.value("ptx_for_sm_90", recent);
}

fn string_literal(text: &str) -> String {
    text.lines().map(|line| format!("\n    {:?}", format!("{line}\n"))).collect()
}
