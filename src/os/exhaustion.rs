//! Ends the harness with a plain message when one of the host's limits leaves it unable to go on.

use super::{Limit, exit_at_once};
use std::sync::OnceLock;

/// Made beforehand, since there may be no memory for them later.
static MESSAGES: OnceLock<[(Limit, String); Limit::ALL.len()]> = OnceLock::new();

/// Rust aborts when an allocation fails, and panics when it cannot start a thread. From now on, either ends
/// the process with this exit code if a limit is the cause.
pub fn exit_on_shortage(code: i32) {
    let message = |limit| format!("error: gemm-cts itself ran short, at {limit}. That is not the fault of a library\n");
    MESSAGES.get_or_init(|| Limit::ALL.map(|limit| (limit, message(limit))));
    let exit_if_short = move || {
        let reached = Limit::reached(std::io::Error::last_os_error().raw_os_error().unwrap_or(0));
        if let Some((_, message)) = MESSAGES.get().into_iter().flatten().find(|(limit, _)| Some(*limit) == reached) {
            let _ = rustix::io::write(rustix::stdio::stderr(), message.as_bytes());
            exit_at_once(code);
        }
    };
    // SAFETY: the handler allocates nothing, takes no lock, and makes only system calls.
    let _ = unsafe { signal_hook::low_level::register(libc::SIGABRT, exit_if_short) };
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        exit_if_short();
        usual(panic);
    }));
}
