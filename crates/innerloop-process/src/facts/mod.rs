//! Facts: values that instruments measure, `facts.toml` stores and documents quote.
#![allow(dead_code)]

pub(crate) mod number;
pub(crate) mod store;

pub use number::Number;
pub use store::{Entry, FILE, Store};
