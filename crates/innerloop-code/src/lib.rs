//! Internal to innerloop: the census and seams gates, on syntax trees.
//!
//! `syntax` is what the languages share, `python` and `rust` turn a file into uses of resolved
//! names, and `census` and `seams` judge those. Nothing here imports or runs the code that it reads.

pub mod census;
mod python;
mod rust;
pub mod seams;
mod syntax;

#[cfg(test)]
mod damage_tests;

use innerloop_core::Rule;

/// The rules that both gates report.
pub static RULES: &[&Rule] = &[&syntax::file::SOURCE_UNPARSED];

#[test]
fn self_tests_pass() {
    census::self_test()
        .and(seams::self_test())
        .passed()
        .unwrap();
}
