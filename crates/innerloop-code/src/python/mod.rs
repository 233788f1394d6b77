//! Python 3.13.

mod encoding;
mod layout;
mod lexer;
pub mod names;
pub mod outline;
mod respell;
pub mod self_test;
mod walk;

use crate::syntax::Language;

pub static PYTHON: Language = Language {
    extensions: &["py", "pyi", "pyw"],
    separator: ".",
    decode: encoding::decode,
    lex: lexer::lex,
    grammar: || tree_sitter_python::LANGUAGE.into(),
    respell: respell::respell,
    pieces: layout::top_level_statements,
    uses: walk::uses,
};
