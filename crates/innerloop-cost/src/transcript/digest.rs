//! What one file holds. Lines become a `Batch` of events without knowing what came before them,
//! on any thread; batches are then folded into the file's `Digest` in their order.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::commits::Sighting;
use super::lines::{self, Window};
use super::sniff::Format;
use super::{claude, codex, gemini, json};
use crate::response::{Agent, Origin, Response};
use crate::time::Millis;

/// Why a line could not be counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Cause {
    NotJson,
    Unfinished,
    TooLong,
    Misshapen,
    NoTime,
    Foreign,
    BrokenDocument,
}

/// The moment at which a thread's context was replaced by a summary.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Compaction {
    pub id: u64,
    /// The Codex thread within whose lineage `id` is unique; zero where it is unique anywhere.
    pub lineage: u64,
    pub time: Millis,
    pub origin: Arc<Origin>,
    pub tokens_before: Option<u64>,
    pub has_usage: bool,
}

pub(crate) enum Event {
    Response(Response),
    Compaction(Compaction),
    Commit(Sighting),
    /// A session, and the dollars that the agent itself has counted for it.
    OwnTotal(String, f64),
    Codex(Box<codex::Event>),
    Gemini(Box<gemini::Record>),
    Problem(Cause),
}

/// The events of consecutive lines, each with its line's number within the batch.
#[derive(Default)]
pub(crate) struct Batch {
    pub lines: u64,
    skipped: u64,
    events: Vec<(u64, Event)>,
}

/// What a window of a file holds.
#[derive(Default)]
pub(crate) struct Scan {
    pub finished: Batch,
    /// The offset in the stream after the last finished line.
    pub finished_at: Option<u64>,
    /// A last line without a line feed. It may still grow, so it is never cached.
    pub unfinished: Batch,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Digest {
    #[serde(skip)]
    pub responses: Vec<Response>,
    pub compactions: Vec<Compaction>,
    pub commits: Vec<Sighting>,
    /// In billionths of a dollar, by session.
    pub own_totals: BTreeMap<String, u64>,
    pub parents: Vec<(String, codex::Parent)>,
    pub lines: u64,
    /// Lines that held nothing to count.
    pub skipped: u64,
    pub unparseable: u64,
    /// The first and the last unparseable line.
    pub problems: Option<[(u64, Cause); 2]>,
    codex: Option<codex::State>,
    gemini: Option<gemini::State>,
}

/// Reads a window of the file called `name`.
pub(crate) fn scan(
    reader: &mut dyn Read,
    format: Format,
    name: &str,
    window: Window,
) -> io::Result<Scan> {
    let mut scan = Scan::default();
    let Format::Lines(agent) = format else {
        gemini::read_document(reader, &mut scan.finished)?;
        return Ok(scan);
    };
    let is_relevant = match agent {
        Agent::Claude => claude::is_relevant,
        Agent::Codex => codex::is_relevant,
        Agent::Gemini => gemini::is_relevant,
    };
    let mut claude = claude::Reader::new(name);
    scan.finished_at = lines::split(reader, window, &mut |line| {
        let batch = if line.finished {
            &mut scan.finished
        } else {
            &mut scan.unfinished
        };
        batch.lines += 1;
        let Some(bytes) = line.bytes.map(json::trim) else {
            return batch.problem(Cause::TooLong);
        };
        let before = batch.events.len();
        if !line.finished || json::is_suspect(bytes) || is_relevant(bytes) {
            match agent {
                Agent::Claude => claude.read(bytes, batch),
                Agent::Codex => codex::read(&json::decode(bytes), batch),
                Agent::Gemini => gemini::read(&json::decode(bytes), batch),
            }
        }
        batch.skipped += u64::from(batch.events.len() == before);
        if let (false, Some((_, Event::Problem(cause @ Cause::NotJson)))) =
            (line.finished, batch.events.last_mut())
        {
            *cause = Cause::Unfinished;
        }
    })?;
    Ok(scan)
}

impl Cause {
    pub fn describe(self) -> &'static str {
        match self {
            Cause::NotJson => "it is torn, or not a JSON record",
            Cause::Unfinished => "it is cut off, perhaps because the agent is still writing it",
            Cause::TooLong => "it is longer than 256 MiB",
            Cause::Misshapen => "a count or another field has an impossible value",
            Cause::NoTime => "it has no valid timestamp, so no rate can be chosen",
            Cause::Foreign => "it is not in the format of the rest of the file",
            Cause::BrokenDocument => "the file is one JSON document, so none of it was counted",
        }
    }
}

impl Batch {
    pub fn push(&mut self, event: Event) {
        self.events.push((self.lines, event));
    }

    pub fn problem(&mut self, cause: Cause) {
        self.push(Event::Problem(cause));
    }
}

impl Digest {
    /// Adds the lines that follow those already added, of the file called `name`.
    pub fn fold(&mut self, batch: Batch, name: &str) {
        for (line, event) in batch.events {
            if let Err(cause) = self.apply(event, name) {
                let problem = (self.lines + line, cause);
                // A line with several faults is one unparseable line.
                self.unparseable +=
                    u64::from(self.problems.is_none_or(|[_, last]| last.0 != problem.0));
                self.problems = Some([self.problems.map_or(problem, |[first, _]| first), problem]);
            }
        }
        self.lines += batch.lines;
        self.skipped += batch.skipped;
    }

    fn apply(&mut self, event: Event, name: &str) -> Result<(), Cause> {
        match event {
            Event::Response(response) => self.add_block(response),
            Event::Compaction(compaction) => self.compactions.push(compaction),
            Event::Commit(sighting) => self.commits.push(sighting),
            Event::OwnTotal(session, usd) => {
                let total = self.own_totals.entry(session).or_default();
                *total = (*total).max((usd * 1e9).round() as u64);
            }
            Event::Codex(event) => {
                let mut state = self.codex.take().unwrap_or_else(|| codex::State::new(name));
                let result = state.apply(*event, self);
                self.codex = Some(state);
                result?;
            }
            Event::Gemini(record) => {
                let mut state = self
                    .gemini
                    .take()
                    .unwrap_or_else(|| gemini::State::new(name));
                let result = state.apply(*record, self);
                self.gemini = Some(state);
                result?;
            }
            Event::Problem(cause) => return Err(cause),
        }
        Ok(())
    }

    /// Claude Code writes a response once for each block of its content.
    fn add_block(&mut self, block: Response) {
        // Parallel subagents interleave their lines. What is further back is merged with the
        // copies from other files instead.
        const REACH: usize = 16;
        let mut recent = self.responses.iter_mut().rev().take(REACH);
        match recent.find(|it| it.identity == block.identity && it.origin == block.origin) {
            Some(response) => {
                response.keep_largest(&block);
                response.time = response.time.min(block.time);
                response.characters = response.characters.saturating_add(block.characters);
                response.tool_calls = response.tool_calls.saturating_add(block.tool_calls);
            }
            None => self.responses.push(block),
        }
    }
}
