//! Reads Claude Code's records. Each stands alone, so this reader keeps no state between lines.

use std::fmt;
use std::sync::{Arc, LazyLock};

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::abridge;
use super::commits::{self, Sighting};
use super::digest::{Batch, Cause, Compaction, Event};
use super::json::{self, Needles, Piece, Text, text};
use crate::response::{
    Agent, Billing, Identity, Origin, Response, Role, Tokens, UNKNOWN_MODEL, hash_numbers,
    hash_text,
};
use crate::time;

/// Turns the lines of one file into events.
pub(crate) struct Reader<'a> {
    /// The file's name, which stands in for a session or subagent that a record does not name.
    name: &'a str,
    // Neighbouring lines nearly always repeat these two.
    origin: Arc<Origin>,
    billing: Arc<Billing>,
    abridged: Vec<u8>,
}

pub(crate) fn is_relevant(line: &[u8]) -> bool {
    // Small records that carry no charge, and responses that were torn off before their usage.
    // Looking for them only at the ends of a line spares a long one several searches.
    const END: usize = 1024;
    static AT_AN_END: LazyLock<Needles> = LazyLock::new(|| {
        Needles::new(&[
            "\"assistant\"",
            "compact_boundary\"",
            "\"totalCostUSD\"",
            "\"gemini\"",
        ])
    });
    static USAGE: LazyLock<Needles> = LazyLock::new(|| Needles::new(&["usage\""]));
    let (start, rest) = line.split_at(if line.len() > 2 * END {
        END
    } else {
        line.len()
    });
    AT_AN_END.any_in(start)
        || USAGE.any_in(line)
        || AT_AN_END.any_in(&rest[rest.len().saturating_sub(END)..])
        || commits::any_in(line)
}

impl<'a> Reader<'a> {
    pub fn new(name: &'a str) -> Self {
        Reader {
            name,
            origin: Arc::default(),
            billing: Arc::default(),
            abridged: Vec::new(),
        }
    }

    pub fn read(&mut self, line: &[u8], batch: &mut Batch) {
        const WORTH_ABRIDGING: usize = 1200;
        if line.len() < WORTH_ABRIDGING || !self.read_abridged(line, batch) {
            self.read_in_full(&json::decode(line), batch);
        }
    }

    /// The quick way, for a line that is exactly one whole response. Returns whether it was.
    fn read_abridged(&mut self, line: &[u8], batch: &mut Batch) -> bool {
        let mut short = std::mem::take(&mut self.abridged);
        let removed = abridge::abridge(line, &mut short)
            .try_into()
            .unwrap_or(u32::MAX);
        let source = json::decode(&short);
        let was_read = serde_json::from_str::<Record<'_>>(&source).is_ok_and(|mut record| {
            let content = record.message.as_mut().and_then(|it| it.content.as_mut());
            if let Some(Content { characters, .. }) = content {
                *characters = characters.saturating_add(removed);
            }
            text(&record.kind) == "assistant" && self.record(&record, &source, batch).is_ok()
        });
        self.abridged = short;
        was_read
    }

    fn read_in_full(&mut self, line: &str, batch: &mut Batch) {
        json::pieces(line, |piece| match piece {
            Piece::Record(record, source) => {
                if let Err(cause) = self.record(&record, source, batch) {
                    batch.problem(cause);
                }
            }
            Piece::Misshapen(kind) if matches!(&*kind, "assistant" | "cost-state") => {
                batch.problem(Cause::Misshapen);
            }
            Piece::Misshapen(kind) if kind == "progress" && line.contains("\"usage\"") => {
                batch.problem(Cause::Misshapen);
            }
            Piece::Misshapen(_) => {}
            Piece::Broken => batch.problem(Cause::NotJson),
        });
    }

    fn record(&mut self, outer: &Record<'_>, source: &str, batch: &mut Batch) -> Result<(), Cause> {
        let record = outer.innermost();
        let time = || {
            time::parse(text(&record.timestamp))
                .or_else(|| time::parse(text(&outer.timestamp)))
                .ok_or(Cause::NoTime)
        };
        match text(&record.kind) {
            "assistant" => {
                let Some(
                    message @ Message {
                        usage: Some(usage), ..
                    },
                ) = &record.message
                else {
                    return Ok(());
                };
                if text(&message.model) != "<synthetic>" {
                    let response = self.response(outer, message, usage, time()?, source);
                    self.asides(&response, message, usage, batch);
                    batch.push(Event::Response(response));
                }
            }
            "system" if text(&record.subtype) == "compact_boundary" => {
                let time = time()?;
                let sizes = record.compact_metadata.unwrap_or_default();
                batch.push(Event::Compaction(Compaction {
                    id: hash_numbers(&[hash_text(text(&record.uuid)), time.cast_unsigned()]),
                    lineage: 0,
                    time,
                    origin: self.origin(outer),
                    tokens_before: sizes.pre_tokens,
                    has_usage: false,
                }));
            }
            // A file that was read or written may quote a commit, but did not make it.
            "user" if is_tool_result(source) && !source.contains("\"filePath\"") => {
                for (sha, subject) in commits::made_in(source, false) {
                    let origin = self.origin(outer);
                    batch.push(Event::Commit(Sighting {
                        time: time()?,
                        origin,
                        sha,
                        subject,
                    }));
                }
            }
            "cost-state" => {
                if let Some(usd) = record.total_cost_usd {
                    batch.push(Event::OwnTotal(self.origin(outer).session.clone(), usd));
                }
            }
            "event_msg" | "token_usage_record" | "gemini" => return Err(Cause::Foreign),
            "" if source.contains("usage\"") => return Err(Cause::Foreign),
            "user" => {}
            _ if record.message.as_ref().is_some_and(|it| it.usage.is_some()) => {
                return Err(Cause::Foreign);
            }
            _ => {}
        }
        Ok(())
    }

    fn response(
        &mut self,
        outer: &Record<'_>,
        message: &Message<'_>,
        usage: &Usage<'_>,
        time: time::Millis,
        source: &str,
    ) -> Response {
        let record = outer.innermost();
        let tokens = usage.tokens();
        let request = text(&record.request_id);
        let names = [text(&message.id), request, text(&record.uuid)];
        let identity = Identity {
            id: hash_text(
                names
                    .into_iter()
                    .find(|name| !name.is_empty())
                    .unwrap_or(source),
            ),
            links: [
                if request.is_empty() {
                    0
                } else {
                    hash_text(request)
                },
                counts_link(&tokens),
            ],
        };
        let refused = text(&message.stop_reason) == "refusal" && tokens.output == 0;
        let billing = self.billing(text(&message.model), usage.modifiers(), refused);
        let Content {
            characters,
            tool_calls,
        } = message.content.unwrap_or_default();
        let origin = self.origin(outer);
        Response {
            characters,
            tool_calls,
            ..Response::new(identity, time, origin, billing, tokens)
        }
    }

    /// The iterations that the response's own counts leave out.
    fn asides(
        &mut self,
        of: &Response,
        message: &Message<'_>,
        usage: &Usage<'_>,
        batch: &mut Batch,
    ) {
        let is_extra = |it: &&Usage<'_>| matches!(text(&it.kind), "advisor_message" | "compaction");
        let extras = usage.iterations.iter().flatten().flatten().filter(is_extra);
        for (position, extra) in (1..).zip(extras) {
            let billing = match text(&extra.model) {
                model if text(&extra.kind) == "advisor_message" => {
                    // Fast mode belongs to the main model; the region and the batch to the request.
                    let [_, region, tier] = usage.modifiers();
                    self.billing(model, [extra.modifiers()[0], region, tier], false)
                }
                "" => self.billing(text(&message.model), usage.modifiers(), false),
                model => self.billing(model, usage.modifiers(), false),
            };
            let identity = Identity {
                id: hash_numbers(&[of.identity.id, position]),
                ..of.identity
            };
            let origin = Arc::clone(&of.origin);
            let aside = Response::new(identity, of.time, origin, billing, extra.tokens());
            batch.push(Event::Response(Response {
                role: Role::Aside,
                ..aside
            }));
        }
    }

    fn origin(&mut self, record: &Record<'_>) -> Arc<Origin> {
        let or_name = |field| {
            Some(text(field))
                .filter(|it| !it.is_empty())
                .unwrap_or(self.name)
        };
        let thread = match &record.data {
            Some(Progress {
                message: Some(_),
                agent_id,
                ..
            }) => or_name(agent_id),
            _ if record.is_sidechain == Some(true) => or_name(&record.agent_id),
            _ => "",
        };
        let (session, folder) = (or_name(&record.session_id), text(&record.cwd));
        let (branch, copied) = (text(&record.git_branch), record.forked_from.is_some());
        let last = &self.origin;
        if (
            &*last.session,
            &*last.thread,
            &*last.folder,
            &*last.branch,
            last.copied,
        ) != (session, thread, folder, branch, copied)
        {
            self.origin = Arc::new(Origin {
                agent: Agent::Claude,
                session: session.to_owned(),
                thread: thread.to_owned(),
                folder: folder.to_owned(),
                branch: branch.to_owned(),
                copied,
            });
        }
        Arc::clone(&self.origin)
    }

    fn billing(
        &mut self,
        model: &str,
        modifiers: [Option<&str>; 3],
        refused: bool,
    ) -> Arc<Billing> {
        let model = if model.is_empty() {
            UNKNOWN_MODEL
        } else {
            model
        };
        let modifiers = modifiers.into_iter().flatten();
        let last = &self.billing;
        if last.model != model || last.refused != refused || !modifiers.clone().eq(&last.modifiers)
        {
            let modifiers = modifiers.map(str::to_owned).collect();
            self.billing = Arc::new(Billing {
                model: model.to_owned(),
                modifiers,
                refused,
            });
        }
        Arc::clone(&self.billing)
    }
}

fn is_tool_result(source: &str) -> bool {
    source.contains("\"tool_result\"") || source.contains("\"toolUseResult\"")
}

fn counts_link(tokens: &Tokens) -> u64 {
    hash_numbers(&[
        tokens.input.into(),
        tokens.cache_read.into(),
        tokens.cache_write(),
    ])
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Record<'a> {
    #[serde(rename = "type")]
    kind: Option<Text<'a>>,
    subtype: Option<Text<'a>>,
    uuid: Option<Text<'a>>,
    timestamp: Option<Text<'a>>,
    session_id: Option<Text<'a>>,
    agent_id: Option<Text<'a>>,
    request_id: Option<Text<'a>>,
    cwd: Option<Text<'a>>,
    git_branch: Option<Text<'a>>,
    is_sidechain: Option<bool>,
    forked_from: Option<IgnoredAny>,
    message: Option<Message<'a>>,
    data: Option<Progress<'a>>,
    compact_metadata: Option<CompactMetadata>,
    #[serde(rename = "totalCostUSD")]
    total_cost_usd: Option<f64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Progress<'a> {
    agent_id: Option<Text<'a>>,
    message: Option<Box<Record<'a>>>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct CompactMetadata {
    pre_tokens: Option<u64>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Message<'a> {
    id: Option<Text<'a>>,
    model: Option<Text<'a>>,
    stop_reason: Option<Text<'a>>,
    content: Option<Content>,
    usage: Option<Usage<'a>>,
}

/// A message's usage, or that of one of its iterations.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Usage<'a> {
    input_tokens: Option<u32>,
    output_tokens: Option<u32>,
    cache_read_input_tokens: Option<u32>,
    cache_creation_input_tokens: Option<u32>,
    cache_creation: Option<CacheCreation>,
    server_tool_use: Option<ServerTools>,
    speed: Option<Text<'a>>,
    inference_geo: Option<Text<'a>>,
    service_tier: Option<Text<'a>>,
    iterations: Option<Vec<Option<Usage<'a>>>>,
    #[serde(rename = "type")]
    kind: Option<Text<'a>>,
    model: Option<Text<'a>>,
}

#[derive(Clone, Copy, Default, Deserialize)]
struct CacheCreation {
    ephemeral_5m_input_tokens: Option<u32>,
    ephemeral_1h_input_tokens: Option<u32>,
}

#[derive(Clone, Copy, Deserialize)]
struct ServerTools {
    web_search_requests: Option<u32>,
}

/// The size of a message's content, without the content.
#[derive(Clone, Copy, Default)]
struct Content {
    characters: u32,
    tool_calls: u8,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Block<'a> {
    #[serde(rename = "type")]
    kind: Option<Text<'a>>,
    #[serde(alias = "thinking", alias = "input")]
    text: Option<&'a RawValue>,
}

impl Record<'_> {
    /// The subagent's record that a progress record wraps, or else this one.
    fn innermost(&self) -> &Self {
        match &self.data {
            Some(Progress {
                message: Some(inner),
                ..
            }) => inner.innermost(),
            _ => self,
        }
    }
}

impl Usage<'_> {
    fn tokens(&self) -> Tokens {
        let parts = self.cache_creation.unwrap_or_default();
        let one_hour = parts.ephemeral_1h_input_tokens.unwrap_or(0);
        let (cache_write_5m, cache_write_1h) = match self.cache_creation_input_tokens {
            Some(all) => (all.saturating_sub(one_hour), one_hour.min(all)),
            None => (parts.ephemeral_5m_input_tokens.unwrap_or(0), one_hour),
        };
        Tokens {
            output: self.output_tokens.unwrap_or(0),
            input: self.input_tokens.unwrap_or(0),
            cache_read: self.cache_read_input_tokens.unwrap_or(0),
            cache_write_5m,
            cache_write_1h,
            web_searches: self
                .server_tool_use
                .and_then(|it| it.web_search_requests)
                .unwrap_or(0),
        }
    }

    /// Speed, region and tier, where they are not the standard ones.
    fn modifiers(&self) -> [Option<&str>; 3] {
        [
            Some(text(&self.speed)).filter(|speed| !matches!(*speed, "" | "standard")),
            Some(text(&self.inference_geo)).filter(|region| *region == "us"),
            Some(text(&self.service_tier)).filter(|tier| *tier == "batch"),
        ]
    }
}

impl<'de> Deserialize<'de> for Content {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // For bytes, serde_json hands over a string without checking its surrogates, or a list.
        deserializer.deserialize_bytes(Content::default())
    }
}

impl<'de> Visitor<'de> for Content {
    type Value = Content;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("text or a list of blocks")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Content, E> {
        let characters = String::from_utf8_lossy(bytes).chars().count();
        Ok(Content {
            characters: characters.try_into().unwrap_or(u32::MAX),
            tool_calls: 0,
        })
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut blocks: A) -> Result<Content, A::Error> {
        const QUOTES: usize = 2;
        while let Some(block) = blocks.next_element::<Option<Block<'_>>>()? {
            let Some(block) = block else { continue };
            let source = block.text.map_or("", RawValue::get);
            let characters = abridge::characters(source.as_bytes()).saturating_sub(QUOTES);
            let is_call = text(&block.kind) == "tool_use";
            self.characters = self
                .characters
                .saturating_add(characters.try_into().unwrap_or(0));
            self.tool_calls = self.tool_calls.saturating_add(is_call.into());
        }
        Ok(self)
    }
}
