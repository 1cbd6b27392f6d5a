//! A `Script` is the list of calls for one request, and a `Slot` is the shared memory that holds their data: all the
//! inputs first, then the report and the outputs of each call. A round is one set of input data for a point.

use crate::gemm::{Conditions, Configuration, Direction, Operand, Role, RoleSet, Tensor};
use crate::harness::protocol::{self, CallRequest, Purpose, Readback, Report, Source, Staged, Transfer, Work};
use crate::harness::stop::Halt;
use crate::oracle::{Generator, OutputSummary, Poison, Round};
use crate::os::{Limit, SharedMemory};
use crate::vendor::Capabilities;
use smallvec::SmallVec;
use std::io;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

const SMALLEST_SLOT: usize = 16 << 20;
const HUGE_PAGES_FROM: usize = 256 << 20;

/// Shared memory that is reused from one request to the next.
pub struct Slot {
    pub id: usize,
    /// Changes whenever the memory is replaced.
    pub generation: usize,
    pub memory: Option<SharedMemory>,
}

impl Slot {
    pub fn new() -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        Self { id: NEXT.fetch_add(1, Relaxed), generation: 0, memory: None }
    }

    fn reserve(&mut self, bytes: usize) -> io::Result<()> {
        if self.bytes().len() < bytes {
            self.memory = None;
            // Pages cost nothing until they are touched, unless a device pins them all.
            let memory = self
                .memory
                .insert(SharedMemory::create((bytes + bytes.min(32 << 20)).next_multiple_of(SMALLEST_SLOT))?);
            if bytes > HUGE_PAGES_FROM {
                memory.use_huge_pages();
            }
            self.generation += 1;
        }
        Ok(())
    }

    pub fn bytes(&self) -> &[u8] {
        self.memory.as_ref().map_or(&[], SharedMemory::bytes)
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        self.memory.as_mut().map_or(&mut [], SharedMemory::bytes_mut)
    }
}

/// Where a round's operands are made, and its outputs checked.
#[derive(Clone, Copy, PartialEq)]
pub enum Site {
    Host,
    /// If the round suits that, and otherwise on the host.
    Device,
    /// Its calls are only captured.
    Nowhere,
}

#[derive(Clone)]
pub struct Prepared {
    pub round: Round,
    /// All that any of its calls has.
    tensors: SmallVec<[(Tensor, Source); 4]>,
    poison: Poison,
    site: Site,
}

#[derive(Clone, Default)]
pub struct Script {
    pub prepared: Vec<Prepared>,
    pub staged: Vec<Staged>,
    pub calls: Vec<CallRequest>,
    transfers: Vec<Transfer>,
    inputs_len: usize,
}

impl Script {
    pub fn with_room_for(rounds: usize) -> Self {
        let (prepared, staged, calls) =
            (Vec::with_capacity(rounds), Vec::with_capacity(rounds), Vec::with_capacity(rounds));
        Self { prepared, staged, calls, transfers: Vec::with_capacity(4 * rounds), inputs_len: 0 }
    }

    /// These calls on one round, with its inputs written to the slot.
    pub fn write_round(
        capabilities: &Capabilities,
        round: (Round, Poison, Conditions),
        calls: impl Iterator<Item = CallRequest> + Clone,
        slot: &mut Slot,
    ) -> Result<Self, Halt> {
        Self::write_round_at(Site::Host, capabilities, round, calls, slot)
    }

    pub fn write_round_at(
        site: Site,
        capabilities: &Capabilities,
        (round, poison, conditions): (Round, Poison, Conditions),
        calls: impl Iterator<Item = CallRequest> + Clone,
        slot: &mut Slot,
    ) -> Result<Self, Halt> {
        let (mut script, problem) = (Self::default(), &round.problem.clone());
        let roles =
            calls.clone().fold(RoleSet::default(), |all, call| all | capabilities.tensors(call.route, problem).0);
        let round = script.stage(round, poison, conditions, roles, site);
        calls.for_each(|call| script.push(CallRequest { round, ..call }, capabilities.tensors(call.route, problem)));
        script.write(slot).map(|()| script)
    }

    /// Returns the round's index.
    pub fn stage(&mut self, round: Round, poison: Poison, conditions: Conditions, roles: RoleSet, site: Site) -> usize {
        let is_generated = site == Site::Device && poison == Poison::FULL && round.has_checksum;
        let (generator, index) = (is_generated.then(|| round.generator()).flatten().map(Box::new), self.staged.len());
        let stage = |role| {
            let (tensor, at) = (Tensor::new(&round.problem, role), self.inputs_len);
            if site == Site::Nowhere || Direction::of(role, Operand::C) == Direction::Scratch {
                return (tensor, Source::Uninitialised);
            } else if generator.is_some() && Generator::makes(&round.problem, role) {
                return (tensor, Source::Generator(index));
            }
            self.inputs_len += tensor.layout.len().next_multiple_of(Readback::ALIGNMENT);
            (tensor, Source::Buffer(at))
        };
        let tensors = roles.iter().map(stage).collect();
        self.staged.push(Staged { problem: round.problem.clone(), conditions, generator });
        self.prepared.push(Prepared { round, tensors, poison, site });
        index
    }

    /// Gives the call its tensors, and a place for its results. Every round must have been staged by now.
    pub fn push(&mut self, call: CallRequest, (roles, output): (RoleSet, Operand)) {
        static NEXT_NONCE: AtomicU64 = AtomicU64::new(1);
        let (first, at) = (self.transfers.len(), self.len());
        let mut end = at + Report::BYTES + call.purpose.bytes();
        for &(ref tensor, source) in
            self.prepared[call.round].tensors.iter().filter(|(tensor, _)| roles.contains(tensor.role))
        {
            let direction = Direction::of(tensor.role, output);
            let result = match (direction, source) {
                _ if call.purpose != Purpose::Check => Readback::Nothing,
                (Direction::Output, Source::Generator(_)) => Readback::Summary(NEXT_NONCE.fetch_add(1, Relaxed)),
                (Direction::Output, _) => Readback::Buffer(tensor.layout.len()),
                (Direction::Input, _) => Readback::FirstChange,
                (Direction::Scratch, _) => Readback::Nothing,
            };
            end += result.bytes();
            self.transfers.push(Transfer {
                role: tensor.role,
                direction,
                source,
                result,
                extent: tensor.layout.extent,
            });
        }
        self.calls.push(CallRequest { output, transfers: [first, self.transfers.len()], at, end, ..call });
    }

    pub fn clear_calls(&mut self) {
        self.calls.clear();
        self.transfers.clear();
    }

    /// A script with just this call of this one, made by the only caller.
    pub fn alone(&self, call: &CallRequest) -> Self {
        let (mut alone, Prepared { round, poison, site, .. }) = (Self::default(), &self.prepared[call.round]);
        let roles = self.tensors(call).fold(RoleSet::default(), |roles, tensor| roles.with(tensor.role, true));
        let round = alone.stage(round.clone(), *poison, self.staged[call.round].conditions, roles, *site);
        alone.push(
            CallRequest { round, concurrent_group: None, caller: 0, checks_late_writes: false, ..*call },
            (roles, call.output),
        );
        alone
    }

    /// What a worker is sent to make some of the calls.
    pub fn work<'a>(&'a self, calls: &'a [CallRequest], serial: bool) -> Work<'a> {
        Work { rounds: self.staged[..].into(), calls: calls.into(), transfers: self.transfers[..].into(), serial }
    }

    fn len(&self) -> usize {
        self.calls.last().map_or(self.inputs_len, |call| call.end)
    }

    /// How many times the results of the calls so far fit in the slot.
    pub fn times_that_fit(&self, slot: &Slot) -> usize {
        (slot.bytes().len() - self.inputs_len) / (self.len() - self.inputs_len)
    }

    /// Makes room for the calls so far, and writes the inputs.
    pub fn write(&self, slot: &mut Slot) -> Result<(), Halt> {
        slot.reserve(self.len() + Report::BYTES)
            .map_err(|error| Halt::Broken(format!("cannot map shared memory: {}", Limit::explain(&error))))?;
        for Prepared { round, tensors, poison, .. } in &self.prepared {
            for (tensor, source) in tensors {
                if let Source::Buffer(at) = *source {
                    round.write(tensor, *poison, &mut slot.bytes_mut()[at..][..tensor.layout.len()]);
                }
            }
        }
        Ok(())
    }

    fn staged_tensor(&self, call: &CallRequest, role: Role) -> &(Tensor, Source) {
        self.prepared[call.round].tensors.iter().find(|(tensor, _)| tensor.role == role).expect("the tensor was staged")
    }

    pub fn transfers(&self, call: &CallRequest) -> &[Transfer] {
        &self.transfers[call.transfer_range()]
    }

    pub fn tensors(&self, call: &CallRequest) -> impl Iterator<Item = &Tensor> {
        self.transfers(call).iter().map(|transfer| &self.staged_tensor(call, transfer.role).0)
    }

    /// Those that the device makes.
    pub fn generated_tensors(&self, call: &CallRequest) -> impl Iterator<Item = &Tensor> {
        self.tensors(call).filter(|tensor| matches!(self.staged_tensor(call, tensor.role).1, Source::Generator(_)))
    }

    /// `None` unless the call is checked on the device.
    pub fn nonce(&self, call: &CallRequest) -> Option<u64> {
        protocol::nonce(self.transfers(call))
    }

    /// The call's summary, if it shows that the output is right.
    pub fn right_summary<'a>(&self, call: &CallRequest, report: &'a Report) -> Option<&'a OutputSummary> {
        let Staged { problem, generator, .. } = &self.staged[call.round];
        let (summary, generator) = report.summary.as_deref().zip(generator.as_deref())?;
        summary.is_right(problem, generator, self.nonce(call)?).then_some(summary)
    }

    /// The configurations that a call has listed.
    pub fn listed(call: &CallRequest, report: &Report, slot: &Slot) -> Vec<Configuration> {
        let all = bytemuck::cast_slice(&slot.bytes()[call.at + Report::BYTES..][..call.purpose.bytes()]);
        all.iter().take(report.listed as usize).copied().map(Configuration).collect()
    }

    /// The tensor that takes the product.
    pub fn output(&self, call: &CallRequest) -> &Tensor {
        &self.staged_tensor(call, call.output.into()).0
    }

    /// A tensor's buffer as it was before the call.
    pub fn before<'a>(&self, call: &CallRequest, role: impl Into<Role>, slot: &'a Slot) -> &'a [u8] {
        match self.staged_tensor(call, role.into()) {
            (tensor, Source::Buffer(at)) => &slot.bytes()[*at..][..tensor.layout.len()],
            (_, Source::Uninitialised | Source::Generator(_)) => &[],
        }
    }

    /// The same after it, if it came back whole.
    pub fn after<'a>(&self, call: &CallRequest, role: impl Into<Role>, slot: &'a Slot) -> &'a [u8] {
        let (role, mut at) = (role.into(), call.at + Report::BYTES);
        for transfer in self.transfers(call) {
            match transfer.result {
                Readback::Buffer(len) if transfer.role == role => return &slot.bytes()[at..][..len],
                other => at += other.bytes(),
            }
        }
        &[]
    }
}
