//! The worker process: loads one library and serves requests until its parent is done.
//! The rest of the harness runs in the parent, and reaches this only through `protocol`.

mod call;
mod caller;
mod evidence;
mod executor;
mod kernel_names;
mod rehearsal;
mod self_test;
mod shortage;
mod sub_batch;

use super::protocol::{Open, Opened, Reply, Request};
use crate::gemm::FloatState;
use crate::os::{self, CapturedOutput, Channel, Limit, SharedMemory, WorkerStreams, crash_handler, float_control};
use crate::vendor::{self, CallError, Identity, Library, OpenError, PinnedMemory};
use call::Context;
use executor::Executor;
use std::collections::HashMap;
use std::io::{
    self,
    ErrorKind::{BrokenPipe, ConnectionReset, UnexpectedEof},
};
use std::os::fd::OwnedFd;

pub fn serve() -> ! {
    match os::become_worker().and_then(serve_on) {
        Err(error) if matches!(error.kind(), UnexpectedEof | ConnectionReset | BrokenPipe) => os::end_worker(),
        Err(error) => eprintln!("the worker ends: {}", Limit::explain(&error)),
        Ok(()) => os::end_worker(),
    }
    os::exit_at_once(1)
}

/// The kernel drops a file that is sent to a process with no descriptor left.
fn received(file: Option<OwnedFd>) -> io::Result<OwnedFd> {
    file.ok_or(io::Error::from_raw_os_error(libc::EMFILE))
}

fn serve_on(mut channel: Channel) -> io::Result<()> {
    let (open, crash_page): (Open, _) = channel.receive()?;
    let crash_page = crash_handler::install(received(crash_page)?)?;
    let output = [received(channel.receive::<()>()?.1)?, received(channel.receive::<()>()?.1)?];
    let streams = WorkerStreams::watch(CapturedOutput::from_files(output), &channel, open.parent)?;
    let mut own_files = os::mapped_files();
    let profile = serde_json::from_str(&open.profile)?;
    let file = open.file.unwrap_or_default();
    if open.device_alone {
        return channel.send(&vendor::open_device_alone(&profile, &file, open.device), None);
    }
    let (library, change_at_load) =
        float_control::watch(FloatState::Default, || Library::open(profile, &file, open.device));
    let library = match library {
        Ok(library) => library,
        Err(error) => return channel.send(&Opened::Err(error), None),
    };
    crash_handler::watch_exit();
    // The tracing library is ours, and no part of the stack under test.
    let untraced = os::mapped_files();
    let traces = library.device.start_tracing(&file);
    own_files.extend(os::mapped_files().difference(&untraced).cloned());
    let context = Context { library: &library, crash_page, streams, int_bits: open.int_bits, traces };
    let (mut executor, identity) = match start(context) {
        Ok(started) => started,
        Err(error) => return channel.send(&Opened::Err(OpenError::Broken(error.to_string())), None),
    };
    executor.set_change_at_load(change_at_load.map(|change| change + " as it was loaded"));
    channel.send(&Opened::Ok((identity, serde_json::to_string(&library.profile)?)), None)?;

    let mut slots = HashMap::new();
    loop {
        let reply = match channel.receive()? {
            (Request::ListFiles, _) => Reply::Files(os::mapped_files().difference(&own_files).cloned().collect()),
            (Request::Perform { slot, with_memory, work }, file) => {
                let mapped = if with_memory { map_slot(&library, &mut slots, slot, file) } else { Ok(()) };
                let performed = mapped.and_then(|()| {
                    let memory = slots.get_mut(&slot).expect("a slot's memory comes with its first request");
                    executor.perform(&work, memory.bytes_mut())
                });
                match performed {
                    Ok(made) => Reply::Done(made),
                    Err(error) => return channel.send(&Reply::Failed(error), None),
                }
            }
        };
        channel.send(&reply, executor.take_evidence().as_ref().map(SharedMemory::file))?;
    }
}

/// Without guard pages the margins would have to be checked after each call, so there the host goes on checking.
fn start(context: Context) -> Result<(Executor, Identity), CallError> {
    let (mut executor, mut identity) = (Executor::new(context)?, context.library.identity.clone());
    let is_wanted = std::env::var_os("GEMM_CTS_CHECK_ON").is_none_or(|place| place != "host");
    if is_wanted && identity.protection.has_guard_pages() && context.library.device.has_check_kernels() {
        identity.failed_self_test = executor.start_checking_on_device().err().map(|error| error.to_string());
        identity.checks_on_device = identity.failed_self_test.is_none();
        // A fault in our own kernels would be blamed on the library's first call.
        executor.wait()?;
    }
    Ok((executor, identity))
}

fn map_slot<'a>(
    library: &'a Library,
    slots: &mut HashMap<usize, PinnedMemory<'a>>,
    slot: usize,
    file: Option<OwnedFd>,
) -> Result<(), CallError> {
    slots.remove(&slot);
    let memory = received(file)
        .and_then(SharedMemory::open)
        .map_err(|error| CallError::Exhausted(format!("cannot map the operands: {}", Limit::explain(&error))))?;
    slots.insert(slot, PinnedMemory::new(memory, &*library.device));
    Ok(())
}
