//! What agents did to files, in one form for every agent, with each tool call once.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use innerloop_core::words::printable;
use innerloop_core::{Result, paths};
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{claude, codex};
use crate::ledger::Document;
use crate::response::{Agent, Origin};
use crate::time::Millis;
use crate::transcript::json::{self, Piece, Text, text};
use crate::transcript::{Format, Source};

/// The reads, edits and compactions in some transcripts.
#[derive(Debug, Default)]
pub struct Events {
    pub(super) logs: Vec<Log>,
    pub(super) other_files: usize,
}

/// One transcript's part.
#[derive(Debug)]
pub(super) struct Log {
    pub document: Document,
    pub events: Vec<Event>,
    pub unparseable_lines: usize,
}

#[derive(Clone, Debug)]
pub(super) struct Event {
    pub call: Call,
    pub action: Action,
}

/// Who called a tool, when, and on which line of the transcript.
#[derive(Clone, Debug)]
pub(super) struct Call {
    pub id: String,
    pub origin: Arc<Origin>,
    pub time: Millis,
    pub line: usize,
}

/// Paths are absolute wherever the transcript gives the working folder.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Action {
    Read {
        path: String,
        lines: Vec<Lines>,
        characters: usize,
    },
    Edit(String),
    Compaction,
    UnseenShellCall,
}

/// Line numbers from 1. A file's length is not always known, so [`END`] stands for its end.
pub(super) type Lines = Range<u64>;

pub(super) const END: u64 = u64::MAX;

/// Takes one agent's lines in order.
pub(super) trait Reader {
    fn read(&mut self, number: usize, line: &[u8], log: &mut Log);
}

impl Events {
    /// Reads the files in parallel. Rows cite them from `start`, where they are under it.
    pub fn read(sources: &[Source], start: &Path) -> Result<Self> {
        let logs = sources.par_iter().map(|source| Log::read(source, start));
        let logs: Vec<Log> = logs
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten()
            .collect();
        Ok(Self {
            other_files: sources.len() - logs.len(),
            logs,
        })
    }

    /// How many transcripts were read.
    pub fn files(&self) -> usize {
        self.logs.len()
    }

    /// The time of the first event.
    pub fn earliest(&self) -> Option<Millis> {
        self.logs
            .iter()
            .flat_map(|log| &log.events)
            .map(|event| event.call.time)
            .min()
    }

    /// In order of time. A fork or a parent's log repeats a call; the original is kept.
    pub(super) fn in_order(&self) -> Vec<(&Event, &Document)> {
        let logs = self.logs.iter();
        let mut all: Vec<_> = logs
            .flat_map(|log| log.events.iter().map(|it| (it, &log.document)))
            .collect();
        all.sort_by_key(|(event, _)| (event.call.time, event.call.origin.copied));
        let mut seen = HashSet::new();
        all.retain(|(event, _)| {
            event.action == Action::Compaction || seen.insert((&event.call.id, &event.action))
        });
        all
    }
}

impl Log {
    pub fn new(label: &str) -> Self {
        let document = Document {
            label: printable(label),
            path: None,
        };
        Self {
            document,
            events: Vec::new(),
            unparseable_lines: 0,
        }
    }

    pub fn record(&mut self, call: &Call, actions: impl IntoIterator<Item = Action>) {
        self.events.extend(actions.into_iter().map(|action| Event {
            call: call.clone(),
            action,
        }));
    }

    /// Gives each record on a line to `read`, and counts what is not one or what it gives `None` for.
    pub fn take<'a, R: Deserialize<'a>>(
        &mut self,
        line: &'a str,
        mut read: impl FnMut(&R, &mut Self) -> Option<()>,
    ) {
        json::pieces(line, |piece| {
            let understood = match piece {
                Piece::Record(record, _) => read(&record, self),
                _ => None,
            };
            self.unparseable_lines += usize::from(understood.is_none());
        });
    }

    fn read(source: &Source, start: &Path) -> Result<Option<Self>> {
        let mut reader: Box<dyn Reader> = match source.format()? {
            Some(Format::Lines(Agent::Claude)) => Box::new(claude::Claude::new(&source.name())),
            Some(Format::Lines(Agent::Codex)) => Box::new(codex::Codex::new(&source.name())),
            _ => return Ok(None),
        };
        let mut log = Self::new(
            &source
                .path
                .strip_prefix(start)
                .unwrap_or(&source.path)
                .to_string_lossy(),
        );
        let mut number = 0;
        source.each_line(|line| {
            number += 1;
            match line.bytes {
                Some(bytes) => reader.read(number, bytes, &mut log),
                None => log.unparseable_lines += 1,
            }
        })?;
        Ok(Some(log))
    }
}

/// Where `path` leads from `folder`.
pub(super) fn joined(folder: &str, path: &str) -> String {
    let whole = Path::new(folder).join(path);
    let slash = if whole.is_absolute() { "/" } else { "" };
    format!("{slash}{}", paths::normalized(&whole.to_string_lossy()))
}

/// A field whose shape varies, if it has this one.
pub(super) fn shaped<'a, T: Deserialize<'a>>(field: Option<&'a RawValue>) -> Option<T> {
    serde_json::from_str(field?.get()).ok()
}

/// A tool's output, which is a string or a list of blocks.
pub(super) fn output_text(output: Option<&RawValue>) -> String {
    #[derive(Deserialize)]
    struct Block<'a> {
        #[serde(borrow)]
        text: Option<Text<'a>>,
    }

    match shaped::<Vec<Block>>(output) {
        Some(blocks) => blocks.iter().map(|block| text(&block.text)).collect(),
        None => shaped::<Text>(output).unwrap_or_default().0.into_owned(),
    }
}
