//! Calls a library as real programs do: on a new thread, while signals arrive, in an OpenMP region or in a forked child.

use super::{Limit, crash_handler, mapped_files};
use crate::gemm::CallContext;
use crate::text::bytes;
use rustix::process::{Pid, WaitOptions, waitpid};
use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{Builder, ThreadId};
use std::time::Duration;

/// What musl gives a thread unless it asks for more.
pub const SMALL_STACK: usize = 128 << 10;
/// Stack use is measured by filling this much with a pattern, except for the top, which holds our own frames.
const PAINTED: usize = 4 << 20;
const UNPAINTED: usize = 16 << 10;
const PAINT: u64 = 0xa5a5_a5a5_a5a5_a5a5;
/// Statuses with which no library is likely to exit.
const RIGHT_IN_CHILD: i32 = 86;
const WRONG_IN_CHILD: i32 = 87;
const BETWEEN_SIGNALS: Duration = Duration::from_micros(20);

#[derive(Debug, thiserror::Error)]
pub enum ContextError {
    #[error("the library has loaded no OpenMP runtime")]
    Openmp,
    #[error("cannot start a thread: {}", Limit::explain(.0))]
    Thread(#[from] std::io::Error),
}

/// Returns the call's result, and a message if it used too much stack or raised a flag in a context that checks that.
pub fn run<T: Send>(
    context: CallContext,
    call: impl FnOnce() -> T + Send,
) -> Result<(T, Option<String>), ContextError> {
    Ok(match context {
        CallContext::NewThread => (on_new_thread(call)?, None),
        CallContext::SmallStack => on_new_thread(|| measure_stack(call))?,
        CallContext::ClearFlags => watch_flags(call),
        CallContext::Signals => (amid_signals(call)?, None),
        CallContext::Openmp => (in_parallel_region(call)?, None),
        _ => (call(), None),
    })
}

/// Forks, makes a call of this many multiply-adds in the child, and says how that went if it went wrong.
pub fn in_child(volume: f64, is_right: impl FnOnce() -> bool) -> std::io::Result<Option<String>> {
    let seconds = 5 + (volume / 1e8) as u32;
    // SAFETY: the child runs only the call, which takes no lock that another thread of ours holds, and then ends.
    let child = unsafe { libc::fork() };
    if child == 0 {
        // SAFETY: these take numbers. The child's crash is not to be written on the worker's crash page.
        unsafe {
            crash_handler::FATAL_SIGNALS.iter().for_each(|&signal| _ = libc::signal(signal, libc::SIG_DFL));
            libc::alarm(seconds);
        }
        super::exit_at_once(if is_right() { RIGHT_IN_CHILD } else { WRONG_IN_CHILD });
    }
    let child = Pid::from_raw(child.max(0)).ok_or_else(std::io::Error::last_os_error)?;
    let status = rustix::io::retry_on_intr(|| waitpid(Some(child), WaitOptions::empty()))?.map(|(_, status)| status);
    let what = match status.map(|status| (status.exit_status(), status.terminating_signal())) {
        Some((Some(RIGHT_IN_CHILD), _)) => return Ok(None),
        Some((Some(WRONG_IN_CHILD), _)) => "gave another result".into(),
        Some((_, Some(libc::SIGALRM))) => format!("did not return within {seconds} s"),
        Some((_, Some(signal))) => format!("crashed with signal {signal}"),
        _ => "ended the process".into(),
    };
    Ok(Some(format!("{what} when the call was made again in a forked child")))
}

fn on_new_thread<T: Send>(call: impl FnOnce() -> T + Send) -> Result<T, ContextError> {
    let stack = crash_handler::caller_stack_bytes();
    std::thread::scope(|scope| {
        let thread = Builder::new().stack_size(stack).spawn_scoped(scope, || {
            crash_handler::watch_stack(stack);
            call()
        })?;
        Ok(thread.join().unwrap_or_else(|_| std::process::abort()))
    })
}

/// The stack is of the usual size, so that a deep call gives a number and not a crash.
fn measure_stack<T>(call: impl FnOnce() -> T) -> (T, Option<String>) {
    let top = 0_u64;
    let top = (&raw const top).expose_provenance();
    let word = |depth: usize| std::ptr::with_exposed_provenance_mut::<u64>(top - depth);
    let depths = || (UNPAINTED..PAINTED).step_by(size_of::<u64>());
    // SAFETY: this thread has just started on a larger stack than that, and no frame lies there.
    depths().for_each(|depth| unsafe { word(depth).write_volatile(PAINT) });
    let result = call();
    // SAFETY: likewise.
    let used =
        depths().rfind(|depth| unsafe { word(*depth).read_volatile() } != PAINT).filter(|used| *used > SMALL_STACK);
    let [used, small] = [used, Some(SMALL_STACK)].map(|size| size.map(|size| bytes(size as f64)));
    (
        result,
        used.zip(small)
            .map(|(used, small)| format!("used at least {used} of its caller's stack, which may have only {small}")),
    )
}

/// Checks the floating-point exception flags that NumPy turns into warnings. "Inexact" is left out, since a library may well divide to choose its blocks.
fn watch_flags<T>(call: impl FnOnce() -> T) -> (T, Option<String>) {
    const FLAGS: [i32; 4] = if cfg!(target_arch = "x86_64") { [1, 4, 8, 16] } else { [1, 2, 4, 8] };
    // SAFETY: these are the C library's own, and take any number.
    unsafe extern "C" {
        safe fn feclearexcept(flags: i32) -> i32;
        safe fn fetestexcept(flags: i32) -> i32;
    }
    feclearexcept(FLAGS.iter().sum());
    let result = call();
    let names = ["invalid", "division by zero", "overflow", "underflow"].into_iter().zip(FLAGS);
    let raised: Vec<_> = names.filter(|(_, flag)| fetestexcept(*flag) != 0).map(|(name, _)| name).collect();
    (
        result,
        (!raised.is_empty())
            .then(|| format!("raised the floating-point flag {} on exact, finite data", raised.join(" and "))),
    )
}

/// The handler runs on the caller's stack, as a profiler's does.
fn amid_signals<T>(call: impl FnOnce() -> T) -> Result<T, ContextError> {
    extern "C" fn scribble(_: libc::c_int) {
        std::hint::black_box([PAINT; 512]);
    }
    // SAFETY: the handler touches only its own frame. `signal` has interrupted system calls restarted.
    let caller = unsafe {
        libc::signal(libc::SIGURG, scribble as *const () as usize);
        libc::pthread_self()
    };
    let (has_begun, is_done) = (AtomicBool::new(false), AtomicBool::new(false));
    std::thread::scope(|scope| {
        Builder::new().spawn_scoped(scope, || {
            while !is_done.load(Relaxed) {
                // SAFETY: the caller outlives this scope.
                unsafe { libc::pthread_kill(caller, libc::SIGURG) };
                has_begun.store(true, Relaxed);
                std::thread::sleep(BETWEEN_SIGNALS);
            }
        })?;
        while !has_begun.load(Relaxed) {
            std::thread::yield_now();
        }
        let result = call();
        is_done.store(true, Relaxed);
        Ok(result)
    })
}

/// The runtimes of GCC, LLVM and Intel all have GCC's entry point.
fn in_parallel_region<T>(call: impl FnOnce() -> T) -> Result<T, ContextError> {
    type Body<'a> = (ThreadId, *mut (dyn FnMut() + 'a));
    type Parallel = unsafe extern "C" fn(unsafe extern "C" fn(*const c_void), *const c_void, u32, u32);
    unsafe extern "C" fn on_each_thread(body: *const c_void) {
        // SAFETY: the body outlives the region, and only the thread that made it runs it.
        unsafe {
            let (owner, body) = *body.cast::<Body>();
            if owner == std::thread::current().id() {
                (*body)();
            }
        }
    }
    let is_runtime = |name: &str| ["libgomp", "libomp", "libiomp"].iter().any(|start| name.starts_with(start));
    let file = mapped_files()
        .into_iter()
        .find(|file| file.file_name().is_some_and(|name| is_runtime(&name.to_string_lossy())));
    let (mut call, mut result) = (Some(call), None);
    let body: Body = (std::thread::current().id(), &mut || result = call.take().map(|call| call()));
    // SAFETY: the file is loaded already, and the function has this prototype in each runtime.
    unsafe {
        let runtime = file.and_then(|file| libloading::Library::new(file).ok()).ok_or(ContextError::Openmp)?;
        let parallel = runtime.get::<Parallel>("GOMP_parallel").map_err(|_| ContextError::Openmp)?;
        parallel(on_each_thread, (&raw const body).cast(), 2, 0);
    }
    result.ok_or(ContextError::Openmp)
}
