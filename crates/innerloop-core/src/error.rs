//! The reason that there is no verdict. One that reaches the command line is exit 2.

use std::fmt;

use crate::Place;

/// A result whose failure is an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A cause, where it is, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The cause, without the place.
    pub message: String,
    /// Where the cause is.
    pub place: Option<Place>,
    /// The way out.
    pub help: Option<String>,
}

impl Error {
    /// An error that has no place in a file.
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            place: None,
            help: None,
        }
    }

    /// An error at a place.
    pub fn at(place: Place, message: impl Into<String>) -> Self {
        Self {
            place: Some(place),
            ..Self::new(message)
        }
    }

    /// Adds the way out.
    #[must_use]
    pub fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }
}

/// `path:line:column: message`, without the help.
impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Some(place) => write!(f, "{place}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {}

/// Lets a self-test assertion use `?`.
impl From<Error> for String {
    fn from(error: Error) -> Self {
        error.to_string()
    }
}
