//! One call in a worker: puts its tensors in place, makes it, and has its results copied back. It judges nothing.

use super::kernel_names::KernelNames;
use super::sub_batch::SubBatch;
use super::{evidence, shortage};
use crate::gemm::{CallContext, Configuration, Direction, MARGIN, PerRole, Role, Tensor};
use crate::harness::protocol::{self, CallRequest, Purpose, Readback, Report, Source, Staged, Transfer, Work};
use crate::os::calling_context::{self, ContextError};
use crate::os::{self, CrashPage, SharedMemory, TextId, WorkerStreams, float_control, registers};
use crate::vendor::{Algorithm, CallError, CanaryReport, Contents, Invocation, Library, Position, Queue, Session};
use std::time::Instant;

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub library: &'a Library,
    pub crash_page: &'a CrashPage,
    pub streams: &'a WorkerStreams,
    pub int_bits: u32,
    /// The device names each kernel as it is launched.
    pub traces: bool,
}

/// A call, and its part of the slot.
pub struct Assignment<'a> {
    pub call: &'a CallRequest,
    pub staged: &'a Staged,
    pub transfers: &'a [Transfer],
    /// All the sources.
    pub inputs: &'a [u8],
    /// Where the report goes. Until then, the word after its first takes what the canaries show.
    pub report_bytes: &'a mut [u8],
    pub results: &'a mut [u8],
    pub report: Report,
    /// The base address of the product.
    pub output_base: u64,
}

impl<'a> Assignment<'a> {
    /// `bytes` are the call's own.
    pub fn new(call: &'a CallRequest, work: &'a Work, inputs: &'a [u8], bytes: &'a mut [u8]) -> Self {
        let (staged, transfers) = (&work.rounds[call.round], &work.transfers[call.transfer_range()]);
        let (report_bytes, results) = bytes.split_at_mut(Report::BYTES);
        Self { call, staged, transfers, inputs, report_bytes, results, report: Report::default(), output_base: 0 }
    }

    /// Each tensor that comes back whole, with the bytes that take it.
    pub fn buffers<'b>(
        transfers: &'b [Transfer],
        mut results: &'b mut [u8],
    ) -> impl Iterator<Item = (&'b Transfer, &'b mut [u8])> {
        transfers.iter().filter_map(move |transfer| {
            let Readback::Buffer(len) = transfer.result else { return None };
            let buffer = results.split_off_mut(..transfer.result.bytes())?;
            Some((transfer, &mut buffer[..len]))
        })
    }

    pub fn outputs(transfers: &[Transfer]) -> impl Iterator<Item = Role> {
        transfers.iter().filter(|transfer| transfer.direction == Direction::Output).map(|transfer| transfer.role)
    }

    /// Once the device has finished the call.
    pub fn store_report(&mut self) {
        let changed = u64::from_ne_bytes(*canary_report(self.report_bytes));
        let element = self.staged.problem.element(self.call.output);
        self.report.stray_write = (changed != 0)
            .then(|| element.index_at(changed.wrapping_sub(self.output_base) as i64))
            .or(self.report.stray_write);
        self.report.store(self.report_bytes);
    }
}

fn canary_report(report_bytes: &mut [u8]) -> &mut CanaryReport {
    report_bytes[size_of::<CanaryReport>()..].first_chunk_mut().expect("a report is longer")
}

/// What is kept of a call that was made before the one that is judged.
pub enum Rehearsal {
    Nothing,
    /// The session holds it as a graph, with this algorithm and these kernels.
    Graph(Option<Algorithm>, Option<TextId>),
    SubBatch(SubBatch),
}

/// A tensor that is in the library's memory.
struct Placed {
    tensor: Tensor,
    source: Source,
    position: Position,
    base: u64,
    /// Of an input that the device has made and cannot protect.
    digest: Option<u64>,
}

/// What one calling thread keeps from call to call.
pub struct CallMaker<'a> {
    pub(super) context: Context<'a>,
    pub(super) session: Box<dyn Session + 'a>,
    /// Inputs are read-only, so a call that follows another on the same round finds them in place.
    placed: PerRole<Option<Placed>>,
    /// Where the last call's printing ended.
    printed: u64,
    /// A change of the caller's state that no call made, for the next one to report.
    pub earlier_change: Option<String>,
    pub(super) kernel_names: KernelNames,
    /// The device's kernels have passed their self-test in this worker.
    pub can_generate: bool,
    /// The last round whose output a summary showed to be right, and its checksum.
    expected: Option<(usize, u64)>,
    /// The tensors of a call whose summary is wrong. No call is made until they have been sent.
    pub evidence: Option<SharedMemory>,
}

impl<'a> CallMaker<'a> {
    pub fn new(context: Context<'a>, session: Box<dyn Session + 'a>) -> Self {
        let (placed, printed, earlier_change, kernel_names, can_generate, expected, evidence) = Default::default();
        Self { context, session, placed, printed, earlier_change, kernel_names, can_generate, expected, evidence }
    }

    pub fn begin_request(&mut self) {
        (self.placed, self.expected, self.printed) = (PerRole::default(), None, self.context.streams.catch_up());
    }

    /// Fills in the report, and says whether the worker can go on. It fails only if the device has faulted.
    pub fn make<'bytes>(
        &mut self,
        assignment: &'bytes mut Assignment,
        queue: &mut Queue<'_, 'bytes>,
    ) -> Result<bool, CallError> {
        let Assignment {
            call,
            staged,
            transfers,
            inputs,
            ref mut report_bytes,
            ref mut results,
            ref mut report,
            ref mut output_base,
        } = *assignment;
        let (began, canaries) = (Instant::now(), canary_report(report_bytes));
        *canaries = CanaryReport::default();
        self.context.crash_page.set_kernels(None);
        let made = self.rehearse(call, staged, transfers, inputs, queue).and_then(|rehearsal| {
            let bases = self.place(call, staged, transfers, inputs, queue)?;
            *output_base = bases[call.output];
            let called = match call.purpose {
                Purpose::Check | Purpose::Time(_) => {
                    Self::start_interference(call, staged, transfers, queue)?;
                    self.call(call, staged, bases, &rehearsal, report, queue)
                }
                Purpose::Capture => {
                    let result;
                    (result, report.kernels) = self.capture(call, staged, bases, queue);
                    result
                }
                Purpose::List(most) => {
                    let invocation = self.invocation(call, staged, bases);
                    let listed = self.session.list_configurations(&invocation, most as usize, queue);
                    listed.map(|listed| report.listed = store_list(&listed, results))
                }
            };
            let called = match call.purpose {
                Purpose::Check => called
                    .and_then(|()| self.finish_conditions(call, staged, transfers, inputs, &rehearsal, report, queue)),
                _ => called,
            };
            if call.purpose == Purpose::Check && !matches!(called, Err(CallError::Fault(_))) {
                // A call that gives an error must have kept to its memory too.
                self.fetch(transfers, inputs, results, queue)?;
                queue.check_canaries(Assignment::outputs(transfers), canaries)?;
                report.fetched = true;
                report.changed_input = self.first_change(staged, transfers, inputs, queue)?;
                self.summarise(call, staged, transfers, called.is_ok(), report, queue)?;
            }
            // A capture costs as much as a small point, so it stands in for tracing only at large ones.
            let wants_names = report.summary.is_some() && !self.context.traces && called.is_ok();
            if wants_names
                && self.context.library.identity.captures
                && protocol::is_capturable(call.route, &staged.problem)
            {
                report.kernels = self.capture(call, staged, bases, queue).1;
            }
            called
        });
        match made {
            Ok(()) => {}
            Err(fault @ CallError::Fault(_)) => return Err(fault),
            Err(error) => {
                report.last = !self.session.survives(&error);
                report.error = Some(shortage::explain(error, self.context.library, queue, &staged.problem, transfers));
            }
        }
        queue.flush()?;
        report.state_change = report.state_change.take().or(self.earlier_change.take());
        if !matches!(call.purpose, Purpose::Time(_)) {
            report.nanos = began.elapsed().as_nanos() as u64;
        }
        match self.context.streams.after_call() {
            Ok(now) => report.printed = (std::mem::replace(&mut self.printed, now), now),
            Err(closed) => (report.last, report.state_change) = (true, Some(closed.into())),
        }
        Ok(!report.last)
    }

    /// Gives each tensor's base address.
    pub(super) fn place<'bytes>(
        &mut self,
        call: &CallRequest,
        Staged { problem, conditions, generator }: &Staged,
        transfers: &[Transfer],
        inputs: &'bytes [u8],
        queue: &mut Queue<'_, 'bytes>,
    ) -> Result<PerRole<u64>, CallError> {
        let (entry, mut bases) = (&self.context.library.profile.entries[call.route.entry], PerRole::<u64>::default());
        self.context.crash_page.clear_tensors(call.caller);
        for &Transfer { role, direction, source, .. } in transfers {
            let position = Position::new(role, direction, problem, conditions, entry, call.side);
            if call.purpose == Purpose::Capture && direction != Direction::Scratch {
                bases[role] = queue.stand_in(&Tensor::new(problem, role), position)?;
                continue;
            }
            let is_reusable = |placed: &Placed| {
                (placed.source, placed.position) == (source, position)
                    && (direction != Direction::Scratch || placed.tensor.layout.extent == problem.extent(role))
                    && (direction != Direction::Output || matches!(call.purpose, Purpose::Time(_)))
            };
            if !self.placed[role].as_ref().is_some_and(is_reusable) {
                self.placed[role] = None;
                let tensor = Tensor::new(problem, role);
                let contents = match (source, generator) {
                    (Source::Generator(_), Some(generator)) if self.can_generate => {
                        Contents::Generated(problem, generator)
                    }
                    (Source::Generator(_), _) => {
                        return Err(CallError::Exhausted("a new worker failed its self-test of the device".into()));
                    }
                    _ => source_bytes(source, &tensor, inputs).map_or(Contents::Uninitialised, Contents::Buffer),
                };
                let base = queue.place(&tensor, contents, position)?;
                let is_exposed = direction == Direction::Input && !queue.protects_inputs();
                let has_digest = is_exposed && matches!(source, Source::Generator(_));
                let digest = has_digest.then(|| queue.digest(&tensor)).transpose()?;
                self.placed[role] = Some(Placed { tensor, source, position, base, digest });
            }
            let placed = self.placed(role);
            bases[role] = placed.base;
            self.context.crash_page.set_tensor(call.caller, role, placed.base, placed.tensor.layout.extent);
        }
        bases[Role::D] = bases[call.output];
        if problem.aliased {
            bases[Role::B] = bases[Role::A];
        }
        if call.purpose == Purpose::Check {
            problem.poisoned_scratch().iter().try_for_each(|role| queue.poison(role))?;
        }
        if problem.workspace == 0 {
            bases[Role::Workspace] = 0;
        }
        queue.flush().map(|()| bases)
    }

    /// After the tensors in place have been overwritten.
    pub(super) fn forget_tensors(&mut self) {
        self.placed = PerRole::default();
    }

    fn placed(&self, role: Role) -> &Placed {
        self.placed[role].as_ref().expect("the tensor was placed")
    }

    pub(super) fn invocation<'b>(&self, call: &CallRequest, staged: &'b Staged, bases: PerRole<u64>) -> Invocation<'b> {
        let (Staged { problem, conditions, .. }, entry) = (staged, call.route.entry);
        let int_bits = self.context.library.profile.entries[entry].int_bits.unwrap_or(self.context.int_bits);
        let (invalid, tile, algorithm) = (conditions.invalid, conditions.tile, call.algorithm);
        Invocation { entry, problem, bases, invalid, tile, algorithm, int_bits, is_repeat: false }
    }

    fn call(
        &mut self,
        call: &CallRequest,
        staged: &Staged,
        bases: PerRole<u64>,
        rehearsal: &Rehearsal,
        report: &mut Report,
        queue: &mut Queue,
    ) -> Result<(), CallError> {
        let (Context { library, crash_page, .. }, conditions) = (self.context, &staged.conditions);
        conditions.threads.into_iter().for_each(|threads| library.set_threads(threads));
        let mut invocation = self.invocation(call, staged, bases);
        let mut make = |queue: &mut Queue| {
            let made = match rehearsal {
                Rehearsal::Graph(algorithm, _) => self.session.replay(queue).map(|()| algorithm.clone()),
                _ => self.session.call_as(call.route.kind, &invocation, queue),
            };
            invocation.is_repeat = true;
            made
        };
        if let Purpose::Time(times) = call.purpose {
            library.device.pause_tracing(true);
            let (time, interference) =
                os::Interference::during(|| queue.time(|queue| (0..times).try_for_each(|_| make(queue).map(drop))));
            library.device.pause_tracing(false);
            (report.nanos, report.interference) = (time?.as_nanos() as u64, Some(interference));
            return Ok(());
        }
        let with_junk = conditions.context == CallContext::JunkRegisters;
        let watched = || registers::watch(with_junk, || float_control::watch(conditions.float_state, || make(queue)));
        let made;
        (made, report.kernels) =
            self.kernel_names.during(crash_page, || calling_context::run(conditions.context, watched));
        if let Rehearsal::Graph(_, kernels) = rehearsal {
            report.kernels = *kernels;
        }
        let (((result, changed_state), changed_registers), side_effect) = made.map_err(|why| match why {
            ContextError::Openmp => CallError::Inexpressible(why.to_string()),
            ContextError::Thread(_) => CallError::Exhausted(why.to_string()),
        })?;
        (report.state_change, report.changed_registers) = (changed_state.or(side_effect), changed_registers);
        result.map(|algorithm| report.algorithm = algorithm)
    }

    /// Names the kernels that the call would launch.
    fn capture(
        &mut self,
        call: &CallRequest,
        staged: &Staged,
        bases: PerRole<u64>,
        queue: &mut Queue,
    ) -> (Result<(), CallError>, Option<TextId>) {
        let invocation = self.invocation(call, staged, bases);
        let capture = || queue.capture(|queue| self.session.call(&invocation, queue).map(drop));
        self.kernel_names.during(self.context.crash_page, capture)
    }

    /// For a call that is checked on the device. The worker compares only to know whether the harness will need more.
    fn summarise(
        &mut self,
        call: &CallRequest,
        Staged { problem, generator, .. }: &Staged,
        transfers: &[Transfer],
        has_output: bool,
        report: &mut Report,
        queue: &mut Queue,
    ) -> Result<(), CallError> {
        let Some((generator, nonce)) = generator.as_deref().zip(protocol::nonce(transfers)) else { return Ok(()) };
        let known = self.expected.take().filter(|(round, _)| *round == call.round).map(|(_, checksum)| checksum);
        let summary = report.summary.insert(queue.summarise((problem, generator), call.output, nonce, known)?.into());
        if summary.is_right(problem, generator, nonce) {
            self.expected = Some((call.round, summary.checksum));
        } else if has_output {
            self.evidence = evidence::collect(problem, transfers, queue)?;
        }
        Ok(())
    }

    fn fetch<'bytes>(
        &self,
        transfers: &'bytes [Transfer],
        inputs: &[u8],
        results: &'bytes mut [u8],
        queue: &mut Queue<'_, 'bytes>,
    ) -> Result<(), CallError> {
        for (transfer, buffer) in Assignment::buffers(transfers, results) {
            if self.context.library.profile.is_on_device() {
                invalidate(buffer);
            }
            if let Some(source) = source_bytes(transfer.source, &self.placed(transfer.role).tensor, inputs) {
                copy_margins(source, buffer);
            }
            queue.fetch(transfer.role, buffer)?;
        }
        Ok(())
    }

    /// The first element of an input that is no longer as it was placed.
    fn first_change(
        &mut self,
        Staged { problem, generator, .. }: &Staged,
        transfers: &[Transfer],
        inputs: &[u8],
        queue: &mut Queue,
    ) -> Result<Option<(Role, i64)>, CallError> {
        let (is_needed, mut first) = (!queue.protects_inputs(), None);
        for &Transfer { role, source, .. } in
            transfers.iter().filter(|each| is_needed && each.result == Readback::FirstChange)
        {
            let Placed { tensor, position, digest, .. } = self.placed(role);
            let (mut now, made_anew);
            let before = match (source_bytes(source, tensor, inputs), generator.as_deref().zip(*digest)) {
                (Some(before), _) => {
                    now = vec![0; before.len()];
                    copy_margins(before, &mut now);
                    queue.now(|queue| queue.fetch(role, &mut now))?;
                    before
                }
                (None, Some((generator, digest))) if queue.digest(tensor)? != digest => {
                    now = evidence::contents(problem, role, queue)?;
                    queue.place(tensor, Contents::Generated(problem, generator), *position)?;
                    made_anew = evidence::contents(problem, role, queue)?;
                    &made_anew
                }
                _ => continue,
            };
            if now != before {
                let byte = now.iter().zip(before).take_while(|(now, before)| now == before).count();
                first = first.or(Some((role, tensor.layout.element_at(byte))));
                self.placed[role] = None;
            }
        }
        Ok(first)
    }
}

fn source_bytes<'a>(source: Source, tensor: &Tensor, inputs: &'a [u8]) -> Option<&'a [u8]> {
    match source {
        Source::Uninitialised | Source::Generator(_) => None,
        Source::Buffer(at) => Some(&inputs[at..][..tensor.layout.len()]),
    }
}

/// Gives the number of configurations.
fn store_list(listed: &[Configuration], results: &mut [u8]) -> u32 {
    bytemuck::cast_slice_mut(results).iter_mut().zip(listed).for_each(|(place, found)| *place = found.0);
    listed.len() as u32
}

/// A margin that lies in a guard is not copied back, and cannot have changed.
fn copy_margins(source: &[u8], buffer: &mut [u8]) {
    for margin in [0..MARGIN, source.len() - MARGIN..source.len()] {
        buffer[margin.clone()].copy_from_slice(&source[margin]);
    }
}

/// The buffer may still hold an earlier call's right answer, which would pass for this call's if a copy from the device
/// were lost. A NaN on each page prevents that, and costs far less than filling the buffer.
fn invalidate(output: &mut [u8]) {
    let end = output.len() - MARGIN;
    let elements = &mut output[MARGIN..end];
    elements.chunks_mut(4096).for_each(|page| page.iter_mut().take(64).for_each(|byte| *byte = 0xFF));
    elements.iter_mut().rev().take(64).for_each(|byte| *byte = 0xFF);
}
