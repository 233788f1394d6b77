//! Pairs Claude Code's tool calls with their results. A call counts once it has succeeded.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use super::events::{Action, Call, END, Lines, Log, Reader, joined, output_text, shaped};
use super::shell::PlainReads;
use crate::response::{Agent, Origin};
use crate::time;
use crate::transcript::json::{self, Needles, Text, text};

pub(super) struct Claude {
    /// The file's name, which stands in for a session or subagent that a record does not name.
    name: String,
    awaited: HashMap<String, (Call, Request)>,
}

enum Request {
    Read(String, Lines),
    Edit(String),
    Shell(PlainReads),
}

/// How much `Read` returns when it is given no limit.
const DEFAULT_LIMIT: u64 = 2_000;

impl Reader for Claude {
    fn read(&mut self, number: usize, line: &[u8], log: &mut Log) {
        static RELEVANT: LazyLock<Needles> =
            LazyLock::new(|| Needles::new(&["\"tool_use", "\"tool_result\"", "compact_boundary"]));
        if RELEVANT.any_in(line) {
            log.take(&json::decode(line), |record, log| {
                self.record(record, number, log)
            });
        }
    }
}

impl Claude {
    pub fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            awaited: HashMap::new(),
        }
    }

    /// Gives `None` for a call with no time, which could be neither ordered nor attributed.
    fn record(&mut self, outer: &Record, line: usize, log: &mut Log) -> Option<()> {
        let record = outer.innermost();
        if text(&record.subtype) == "compact_boundary" {
            log.record(&self.call(outer, "", line)?, [Action::Compaction]);
        }
        let content = record.message.as_ref().and_then(|message| message.content);
        for block in shaped::<Vec<Option<Block>>>(content)
            .into_iter()
            .flatten()
            .flatten()
        {
            match text(&block.kind) {
                "tool_use" => self.request(&block, self.call(outer, text(&block.id), line)?, log),
                "tool_result" => self.result(
                    &block,
                    shaped(record.tool_use_result).unwrap_or_default(),
                    log,
                ),
                _ => {}
            }
        }
        Some(())
    }

    fn request(&mut self, block: &Block, call: Call, log: &mut Log) {
        let input: Input = shaped(block.input).unwrap_or_default();
        let path = || joined(&call.origin.folder, text(&input.file_path));
        let request = match text(&block.name) {
            "Read" => {
                let first = number(&input.offset).unwrap_or(1).max(1);
                Request::Read(
                    path(),
                    first..first.saturating_add(number(&input.limit).unwrap_or(DEFAULT_LIMIT)),
                )
            }
            "Edit" | "MultiEdit" | "Write" | "NotebookEdit" => Request::Edit(path()),
            "Bash" => {
                // The result of a call in the background is a receipt, not its output.
                let reads = PlainReads::of(text(&input.command), &call.origin.folder);
                match reads.filter(|_| input.run_in_background != true) {
                    Some(reads) => Request::Shell(reads),
                    None => return log.record(&call, [Action::UnseenShellCall]),
                }
            }
            _ => return,
        };
        self.awaited.insert(call.id.clone(), (call, request));
    }

    fn result(&mut self, block: &Block, details: Details, log: &mut Log) {
        let Some((call, request)) = self.awaited.remove(text(&block.tool_use_id)) else {
            return;
        };
        // `file_unchanged` is the tool declining to send again what the context already holds.
        if block.is_error == Some(true) || text(&details.kind) == "file_unchanged" {
            return;
        }
        let characters = output_text(block.content).chars().count();
        match request {
            Request::Read(path, asked) => {
                let lines = vec![details.file.and_then(Excerpt::lines).unwrap_or(asked)];
                log.record(
                    &call,
                    [Action::Read {
                        path,
                        lines,
                        characters,
                    }],
                );
            }
            Request::Edit(path) => log.record(&call, [Action::Edit(path)]),
            Request::Shell(reads) => log.record(&call, reads.that_printed(characters)),
        }
    }

    fn call(&self, outer: &Record, id: &str, line: usize) -> Option<Call> {
        let or_name = |field| {
            Some(text(field))
                .filter(|it| !it.is_empty())
                .unwrap_or(&self.name)
        };
        let thread = match &outer.data {
            Some(progress) => or_name(&progress.agent_id),
            None if outer.is_sidechain == Some(true) => or_name(&outer.agent_id),
            None => "",
        };
        let origin = Origin {
            agent: Agent::Claude,
            session: or_name(&outer.session_id).to_owned(),
            thread: thread.to_owned(),
            folder: text(&outer.cwd).to_owned(),
            branch: text(&outer.git_branch).to_owned(),
            copied: outer.forked_from.is_some(),
        };
        let time = [outer.innermost(), outer]
            .iter()
            .find_map(|it| time::parse(text(&it.timestamp)))?;
        Some(Call {
            id: id.to_owned(),
            origin: Arc::new(origin),
            time,
            line,
        })
    }
}

/// Models sometimes put a number in quotes, and the tool accepts that.
fn number(value: &Value) -> Option<u64> {
    value.as_u64().or_else(|| value.as_str()?.parse().ok())
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Record<'a> {
    subtype: Option<Text<'a>>,
    timestamp: Option<Text<'a>>,
    session_id: Option<Text<'a>>,
    agent_id: Option<Text<'a>>,
    cwd: Option<Text<'a>>,
    git_branch: Option<Text<'a>>,
    is_sidechain: Option<bool>,
    forked_from: Option<IgnoredAny>,
    message: Option<Message<'a>>,
    data: Option<Progress<'a>>,
    tool_use_result: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Progress<'a> {
    agent_id: Option<Text<'a>>,
    message: Option<Box<Record<'a>>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Message<'a> {
    content: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Block<'a> {
    #[serde(rename = "type")]
    kind: Option<Text<'a>>,
    id: Option<Text<'a>>,
    name: Option<Text<'a>>,
    input: Option<&'a RawValue>,
    tool_use_id: Option<Text<'a>>,
    content: Option<&'a RawValue>,
    is_error: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Input<'a> {
    #[serde(alias = "notebook_path")]
    file_path: Option<Text<'a>>,
    command: Option<Text<'a>>,
    offset: Value,
    limit: Value,
    run_in_background: Value,
}

/// What the agent logs about a result beside the text that the model saw.
#[derive(Default, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Details<'a> {
    #[serde(rename = "type")]
    kind: Option<Text<'a>>,
    file: Option<Excerpt>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Excerpt {
    start_line: Option<u64>,
    num_lines: Option<u64>,
    total_lines: Option<u64>,
}

impl Record<'_> {
    /// The subagent's record that a progress record wraps, or else this one.
    fn innermost(&self) -> &Self {
        self.data
            .as_ref()
            .and_then(|progress| progress.message.as_deref())
            .map_or(self, Self::innermost)
    }
}

impl Excerpt {
    fn lines(self) -> Option<Lines> {
        let first = self.start_line?;
        let after = first.saturating_add(self.num_lines?);
        Some(
            first..if self.total_lines.is_some_and(|total| after > total) {
                END
            } else {
                after
            },
        )
    }
}
