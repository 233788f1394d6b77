//! The installable `innerloop` program.

fn main() -> std::process::ExitCode {
    innerloop::run(std::env::args_os())
}
