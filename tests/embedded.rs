//! The suites as a crate's own tests, written as docs/testing-a-kernel.md shows. `tests/it/strangers.rs` drives it.

fn main() -> std::process::ExitCode {
    let more = std::env::var("EMBEDDED_TARGET").unwrap_or("--vendor\nbuiltin".into());
    gemm_cts::test(["lt-sgemm", "moe-strided-batch"].into_iter().chain(more.lines()))
}
