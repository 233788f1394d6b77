//! Reads Gemini CLI's sessions: one document, or a header and then a message a line.

use std::io::{self, Read};
use std::sync::{Arc, LazyLock};

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::digest::{Batch, Cause, Digest, Event};
use super::json::{self, Needles, Piece};
use crate::response::{
    Agent, Billing, Identity, Origin, Response, Tokens, UNKNOWN_MODEL, hash_numbers, hash_text,
};
use crate::time;

/// A session, its header, an update to it, or one message.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Record {
    session_id: Option<String>,
    project_hash: Option<String>,
    messages: Option<Vec<Option<Record>>>,
    #[serde(rename = "$set")]
    update: Option<Box<Record>>,
    #[serde(rename = "type")]
    kind: Option<String>,
    id: Option<String>,
    timestamp: Option<String>,
    model: Option<String>,
    tokens: Option<Counts>,
    tool_calls: Option<Vec<IgnoredAny>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct State {
    origin: Arc<Origin>,
    billing: Arc<Billing>,
}

pub(crate) fn is_relevant(line: &[u8]) -> bool {
    static NEEDLES: LazyLock<Needles> =
        LazyLock::new(|| Needles::new(&["\"tokens\"", "\"gemini\"", "\"sessionId\"", "usage\""]));
    NEEDLES.any_in(line)
}

pub(crate) fn read(line: &str, batch: &mut Batch) {
    json::pieces(line, |piece| match piece {
        Piece::Record(record, _) => push(record, batch),
        Piece::Misshapen(_) if line.contains("\"tokens\"") => batch.problem(Cause::Misshapen),
        Piece::Misshapen(_) => {}
        Piece::Broken => batch.problem(Cause::NotJson),
    });
}

pub(crate) fn read_document(reader: &mut dyn Read, batch: &mut Batch) -> io::Result<()> {
    let mut start = Vec::new();
    reader.take(3).read_to_end(&mut start)?;
    let start = start.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&start);
    match serde_json::from_reader(io::BufReader::new(start.chain(reader))) {
        Ok(record) => {
            batch.lines = 1;
            push(record, batch);
        }
        Err(error) if error.is_io() => return Err(error.into()),
        Err(error) => {
            batch.lines = error.line() as u64;
            batch.problem(Cause::BrokenDocument);
        }
    }
    Ok(())
}

fn push(mut record: Record, batch: &mut Batch) {
    if matches!(
        record.kind.as_deref(),
        Some("assistant" | "event_msg" | "token_usage_record")
    ) {
        return batch.problem(Cause::Foreign);
    }
    let update = record.update.take().map(|update| *update);
    let inner = record
        .messages
        .take()
        .into_iter()
        .flatten()
        .flatten()
        .chain(update);
    if record.session_id.is_some() || record.tokens.is_some() {
        batch.push(Event::Gemini(Box::new(record)));
    }
    inner.for_each(|record| push(record, batch));
}

impl State {
    pub fn new(name: &str) -> Self {
        let origin = Origin {
            agent: Agent::Gemini,
            session: name.to_owned(),
            ..Origin::default()
        };
        State {
            origin: origin.into(),
            billing: Arc::default(),
        }
    }

    pub fn apply(&mut self, record: Record, digest: &mut Digest) -> Result<(), Cause> {
        if let Some(session) = record.session_id {
            Arc::make_mut(&mut self.origin).session = session;
        }
        if let Some(hash) = record.project_hash {
            Arc::make_mut(&mut self.origin).folder = hash;
        }
        let (Some("gemini"), Some(counts)) = (record.kind.as_deref(), record.tokens) else {
            return Ok(());
        };
        let time = record
            .timestamp
            .as_deref()
            .and_then(time::parse)
            .ok_or(Cause::NoTime)?;
        let tokens = counts.disjoint().ok_or(Cause::Misshapen)?;
        let model = record.model.as_deref().unwrap_or(UNKNOWN_MODEL);
        if model != self.billing.model {
            self.billing = Billing {
                model: model.to_owned(),
                ..Billing::default()
            }
            .into();
        }
        let moment = hash_numbers(&[time.cast_unsigned(), tokens.context()]);
        let identity = Identity {
            id: record.id.as_deref().map_or(moment, hash_text),
            links: [hash_text(&self.origin.session), moment],
        };
        let tool_calls = record
            .tool_calls
            .map_or(0, |calls| calls.len())
            .try_into()
            .unwrap_or(u8::MAX);
        let (origin, billing) = (Arc::clone(&self.origin), Arc::clone(&self.billing));
        let response = Response::new(identity, time, origin, billing, tokens);
        digest.responses.push(Response {
            tool_calls,
            ..response
        });
        Ok(())
    }
}

#[derive(Deserialize)]
struct Counts {
    input: Option<u32>,
    cached: Option<u32>,
    output: Option<u32>,
    thoughts: Option<u32>,
    tool: Option<u32>,
}

impl Counts {
    fn disjoint(&self) -> Option<Tokens> {
        let [input, cached, output, thoughts, tool] = [
            self.input,
            self.cached,
            self.output,
            self.thoughts,
            self.tool,
        ]
        .map(|n| n.unwrap_or(0));
        Some(Tokens {
            output: output.checked_add(thoughts)?,
            input: input.checked_sub(cached)?.checked_add(tool)?,
            cache_read: cached,
            ..Tokens::default()
        })
    }
}
