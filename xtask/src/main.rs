//! `cargo xtask`: the `innerloop` program, built from this checkout.

fn main() -> std::process::ExitCode {
    innerloop::run(std::env::args_os())
}
