//! `cargo xtask`: the same program as `innerloop`.

fn main() {}
