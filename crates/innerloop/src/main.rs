//! The installable `innerloop` program.

/// Parsing makes many small allocations on several threads, which the system's allocator is slow at.
#[cfg(feature = "mimalloc")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    innerloop::run(std::env::args_os())
}
