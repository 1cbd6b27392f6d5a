//! What the harness needs from the operating system and the CPU, behind safe interfaces.
#![allow(unsafe_code)]

pub mod calling_context;
mod captured_output;
mod channel;
pub mod crash_handler;
mod crash_page;
mod exhaustion;
mod fault;
pub mod float_control;
mod gpu_presence;
mod interference;
mod limits;
mod memory;
mod process;
mod process_tree;
mod processor;
pub mod registers;
mod reservation;
mod shared;

pub use captured_output::CapturedOutput;
pub use channel::Channel;
pub use crash_page::{Access, CrashPage, TextId};
pub use exhaustion::exit_on_shortage;
pub use gpu_presence::gpu_evidence;
pub use interference::Interference;
pub use limits::{Limit, available_memory, memory_capacity};
pub use memory::{keep_freed_memory, mapped_files, oom_kills};
pub use process::{WorkerStreams, become_worker, end_by_signal, end_worker, exit_at_once, inherit_descriptors};
pub use process_tree::{kill_children_of_threads, process_age};
pub use processor::processor_name;
pub use reservation::{GUARD_BYTES, Reservation};
pub use shared::{SharedMemory, sealed_file};
