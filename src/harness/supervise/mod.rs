//! Sends calls to a target's worker and finds out how each ended. If the worker crashes or hangs, this works out which
//! call was to blame, and starts a new worker for the rest.

mod call_timer;
mod death;
mod ending;
mod inspection;
mod process;
mod script;
mod shortage;
mod timeout;
mod wrapper;

pub use call_timer::CallTimer;
pub use death::Death;
pub use ending::{CallEnding, CallOutcome};
pub use process::{Launch, Process};
pub use script::{Script, Site, Slot};
pub use timeout::Timeout;
pub use wrapper::Wrapper;

use super::protocol::{CallRequest, LONGEST_UNRECORDED, Purpose, Reply, Report, Request};
use super::stop::{Halt, Stop};
use crate::gemm::{Clause, Conditions, FloatState};
use crate::os::SharedMemory;
use crate::vendor::CallError;
use inspection::Inspection;
use shortage::{Demand, Shortages};
use std::collections::HashMap;
use std::time::{Duration, Instant};

/// After a fault, this many requests synchronise the device after every call, since faults come in clusters.
const SERIAL_REQUESTS: usize = 3;
/// What a call that is only captured may take. Thousands of them can be under way together.
const CAPTURE_TIMEOUT: Duration = Duration::from_millis(20);
/// What finding one configuration may take, among the thousands that are tried for it.
const LISTING_TIMEOUT: Duration = Duration::from_millis(50);

/// What a call leaves behind in a worker on purpose: a count of threads, or threads that have
/// inherited another floating-point state. Calls that differ in it do not share a worker.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct WorkerState {
    sets_threads: bool,
    sets_float_state: bool,
}

impl WorkerState {
    pub fn of(conditions: &Conditions) -> Self {
        Self {
            sets_threads: conditions.threads.is_some(),
            sets_float_state: conditions.float_state != FloatState::Default,
        }
    }
}

struct Worker {
    process: Process,
    /// The generation of each slot that it has mapped.
    slots: HashMap<usize, usize>,
    state: WorkerState,
    used: bool,
    /// The most that any call which it completed has needed.
    met: Option<Demand>,
}

pub struct Supervisor {
    launch: Launch,
    worker: Option<Worker>,
    stop: Stop,
    timeout: Timeout,
    serial_requests: usize,
    /// Why no worker can be started any more.
    broken: Option<Halt>,
    /// A call has hung. The run can no longer pass, so later calls get a shorter timeout.
    hangs: bool,
    shortages: Shortages,
    pub call_timer: CallTimer,
    /// The failures that a fresh worker could explain, counted by case, entry and clause.
    pub(super) failure_counts: HashMap<(Option<usize>, usize, Clause), u64>,
}

impl Supervisor {
    pub(super) fn new(launch: Launch, idle: Option<Process>, timeout: Timeout, stop: Stop) -> Self {
        let (worker, timeout) = (idle.map(Worker::new), timeout.with_factor(launch.timeout_factor()));
        Self {
            launch,
            worker,
            stop,
            timeout,
            serial_requests: 0,
            broken: None,
            hangs: false,
            shortages: Shortages::default(),
            call_timer: CallTimer::default(),
            failure_counts: HashMap::new(),
        }
    }

    pub(super) fn is_on_device(&self) -> bool {
        self.timeout.is_on_device
    }

    pub(super) fn is_interpreted(&self) -> bool {
        self.timeout.is_interpreted
    }

    /// The next call will be the first in its worker.
    pub fn refresh(&mut self) {
        self.worker.take_if(|worker| worker.used);
    }

    /// With a fresh worker, beside this one's. `None` for the host and for Python, and if the device takes one process.
    pub(super) fn another_on_the_device(&self) -> Option<Self> {
        let is_wanted = self.is_on_device() && !self.is_interpreted() && self.worker.is_some();
        let (process, ..) = is_wanted.then(|| Process::start(&self.launch, &self.stop))?.ok()?;
        Some(Self {
            hangs: self.hangs,
            ..Self::new(self.launch.clone(), Some(process), self.timeout, self.stop.clone())
        })
    }

    /// As at the start of a run, so the next failure is also diagnosed in full.
    pub fn start_again(&mut self) {
        self.refresh();
        self.failure_counts.clear();
    }

    pub(super) fn loaded_files(&mut self) -> Vec<std::path::PathBuf> {
        self.worker.as_mut().map(|worker| worker.process.loaded_files(&self.stop)).unwrap_or_default()
    }

    /// One ending for each of the script's calls, whose inputs are in the slot.
    pub(super) fn perform(&mut self, script: &Script, slot: &mut Slot) -> Result<Vec<CallEnding>, Halt> {
        let mut endings = Vec::new();
        while endings.len() < script.calls.len() {
            self.perform_some(script, slot, &mut endings)?;
        }
        Ok(endings)
    }

    /// Goes on with the calls that have no ending yet. If they are slow, or one hangs, it stops after
    /// a whole series, so that the results so far can be recorded. After a halt, `endings` has those of the calls
    /// that were made.
    pub(super) fn perform_some(
        &mut self,
        script: &Script,
        slot: &mut Slot,
        endings: &mut Vec<CallEnding>,
    ) -> Result<(), Halt> {
        let first = endings.len();
        let made = self.make_calls(script, &script.calls, slot, endings, Some(Instant::now() + LONGEST_UNRECORDED));
        let retried = made.and_then(|()| self.retry_shortages(script, slot, &mut endings[first..], first));
        if retried.is_err() {
            // A call that was not tried again has no result yet.
            endings.truncate(first + endings[first..].iter().take_while(|ending| ending.shortage().is_none()).count());
        }
        retried
    }

    /// Adds an ending for each of these calls that has none, or until `pause` has come.
    fn make_calls(
        &mut self,
        script: &Script,
        calls: &[CallRequest],
        slot: &mut Slot,
        endings: &mut Vec<CallEnding>,
        pause: Option<Instant>,
    ) -> Result<(), Halt> {
        endings.reserve(calls.len() - endings.len());
        // A death among several queued calls, until repeating them one by one has placed it.
        let mut unplaced: Option<(usize, CallEnding)> = None;
        while endings.len() < calls.len() {
            let (first, serial) = (endings.len(), self.serial_requests > 0 || unplaced.is_some());
            self.serial_requests = self.serial_requests.saturating_sub(1);
            let mut hung = false;
            if let Some((death, started)) = self.attempt(script, &calls[first..], slot, serial, endings)? {
                self.serial_requests = SERIAL_REQUESTS;
                hung = matches!(&death.outcome, CallOutcome::Died(death) if death.is_hang());
                self.hangs |= hung;
                // If the worker died between calls, the next call is given the death, and its diagnosis tells why.
                let blamed = endings.len().min(calls.len() - 1);
                if first + started > blamed + 1 && calls[blamed].concurrent_group.is_none() && !serial {
                    unplaced = Some((blamed, CallEnding { is_first_in_worker: false, kernels: None, ..death }));
                    continue;
                }
                unplaced = None;
                endings.truncate(blamed);
                let is_first_in_worker =
                    death.is_first_in_worker && blamed == first && calls[blamed].concurrent_group.is_none();
                let abandoned = CallEnding::new(CallOutcome::Abandoned, String::new(), false, death.earlier_calls);
                endings.push(CallEnding { is_first_in_worker, ..death });
                let rest = calls[blamed + 1..].iter().take_while(|call| call.series == calls[blamed].series);
                endings.extend(rest.map(|_| abandoned.clone()));
            }
            let made = endings.len();
            let ends_a_series = calls.get(made).is_some_and(|next| next.series != calls[made - 1].series);
            if ends_a_series && unplaced.is_none() && pause.is_some_and(|pause| hung || Instant::now() > pause) {
                break;
            }
        }
        if let Some((index, death)) = unplaced {
            endings[index] = death;
        }
        Ok(())
    }

    /// Sends the calls, and adds the endings that they get. If the worker dies, returns how, and how
    /// many of these calls it had begun.
    fn attempt(
        &mut self,
        script: &Script,
        calls: &[CallRequest],
        slot: &mut Slot,
        serial: bool,
        endings: &mut Vec<CallEnding>,
    ) -> Result<Option<(CallEnding, usize)>, Halt> {
        calls.iter().for_each(|call| Report::clear(&mut slot.bytes_mut()[call.at..]));
        let mut worker = self.worker_for(WorkerState::of(&script.staged[calls[0].round].conditions))?;
        let is_first_in_worker = !std::mem::replace(&mut worker.used, true);
        let is_new = worker.slots.insert(slot.id, slot.generation) != Some(slot.generation);
        let file = slot.memory.as_ref().filter(|_| is_new).map(|memory| memory.file());
        let process = &mut worker.process;
        process.call_timer = self.call_timer.clone();
        process.crash_page.set_started(0);
        process.output.rewind();

        let request = Request::Perform { slot: slot.id, with_memory: is_new, work: script.work(calls, serial) };
        let timeout = |started: usize| {
            self.timeout(script, &calls[..started.clamp(1, calls.len())], serial, is_first_in_worker || is_new)
        };
        let made = match process.ask(&request, file, &self.stop, timeout) {
            Ok(Reply::Done(made)) => Ok(made),
            Ok(Reply::Files(_)) => Ok(calls.len()),
            Ok(Reply::Failed(CallError::Exhausted(why) | CallError::Unavailable(why))) => Err(Death::Exhausted(why)),
            Ok(Reply::Failed(error)) => Err(Death::Device(error.to_string())),
            Err(death) => Err(death),
        };

        let (mut printed_up_to, mut retired, mut reported) = (0, false, 0);
        for (call, report) in calls.iter().map_while(|call| Some((call, Report::load(&slot.bytes()[call.at..])?))) {
            (printed_up_to, retired) = (report.printed.1, report.last);
            let printed = process.output.text(report.printed.0..report.printed.1);
            let demand = Demand::of(script, call);
            let earlier_calls = demand.after(worker.met);
            if report.error.is_none() {
                worker.met = Some(demand.or_more(worker.met));
                self.shortages.note_success(script, call);
            }
            let is_first_in_worker = is_first_in_worker && reported == 0 && call.concurrent_group.is_none();
            let kernels = process.kernels(report.kernels);
            let ending = CallEnding::new(CallOutcome::Returned(report), printed, is_first_in_worker, earlier_calls);
            endings.push(CallEnding { kernels, ..ending });
            reported += 1;
        }
        let evidence = process.attachment.take().and_then(|file| SharedMemory::open(file).ok());
        if let Some((evidence, last)) =
            evidence.filter(|_| reported > 0 && made == Ok(reported)).zip(endings.last_mut())
        {
            last.inspection = Inspection::of(script, &calls[reported - 1], evidence.bytes()).map(Box::new);
        }
        let death = match made {
            Err(Death::Stopped) => return Err(Halt::Stopped),
            _ if retired => return Ok(None),
            Ok(made) if reported == made => {
                self.worker = Some(worker);
                return Ok(None);
            }
            Ok(_) => Death::Device("the worker's report of the call was overwritten".into()),
            Err(death) => death,
        };
        let printed = process.output.text(printed_up_to..process.output.drain());
        let earlier_calls = Demand::of(script, &calls[reported.min(calls.len() - 1)]).after(worker.met);
        let (started, latest) = (process.crash_page.started(), process.crash_page.kernels());
        let kernels = process.kernels(latest).filter(|_| started == reported + 1);
        let ending = CallEnding::new(
            CallOutcome::Died(death.explained_by(&printed)),
            printed,
            is_first_in_worker,
            earlier_calls,
        );
        Ok(Some((CallEnding { kernels, ..ending }, started)))
    }

    fn worker_for(&mut self, state: WorkerState) -> Result<Worker, Halt> {
        if self.stop.is_set() {
            return Err(Halt::Stopped);
        }
        let fit = self.worker.take().filter(|worker| worker.state == state || worker.state == WorkerState::default());
        if let Some(worker) = fit {
            return Ok(Worker { state, ..worker });
        }
        if let Some(halt) = self.broken.clone() {
            return Err(halt);
        }
        // A device may need a moment after a fault.
        let mut pauses = [1, 4].map(Duration::from_secs).into_iter();
        loop {
            match (Process::start(&self.launch, &self.stop), pauses.next()) {
                (Ok((process, ..)), _) => return Ok(Worker { state, ..Worker::new(process) }),
                _ if self.stop.is_set() => return Err(Halt::Stopped),
                (Err(_), Some(pause)) => std::thread::sleep(pause),
                (Err(error), None) => {
                    return Err(self.broken.insert(Halt::Broken(format!("a new worker's library {error}"))).clone());
                }
            }
        }
    }

    /// How long the last of the calls begun may take, with those that may still be queued before it.
    fn timeout(&self, script: &Script, begun: &[CallRequest], serial: bool, starting_up: bool) -> Duration {
        let last = begun[begun.len() - 1];
        let under_way = begun.iter().rev().enumerate().take_while(|(age, call)| {
            *age == 0
                || (self.is_on_device() && !serial && script.nonce(call).is_none())
                || (last.concurrent_group.is_some() && call.concurrent_group == last.concurrent_group)
        });
        let is_captured = |call: &&CallRequest| call.purpose == Purpose::Capture;
        let problems = under_way.map(|(_, call)| call).filter(|call| !is_captured(call));
        let problems = problems.map(|call| &script.staged[call.round].problem);
        let listed = if let Purpose::List(most) = last.purpose { most } else { 0 };
        self.timeout.of_calls(problems, starting_up, self.hangs)
            + CAPTURE_TIMEOUT * begun.iter().filter(is_captured).count() as u32
            + LISTING_TIMEOUT * listed
    }
}

impl Worker {
    fn new(process: Process) -> Self {
        Self { process, slots: HashMap::new(), state: WorkerState::default(), used: false, met: None }
    }
}
