//! Pairs Codex's tool calls with their output. Codex reads through the shell and edits with patches.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::events::{Action, Call, Log, Reader, joined, output_text, shaped};
use super::shell::PlainReads;
use crate::response::{Agent, Origin};
use crate::time;
use crate::transcript::json::{self, Needles, Text, text};
use crate::transcript::spawner;

pub(super) struct Codex {
    origin: Arc<Origin>,
    /// A fork replays its parent's `session_meta` after its own.
    knows_session: bool,
    awaited: HashMap<String, (Call, Request)>,
}

enum Request {
    Shell(PlainReads),
    Patch(Vec<String>),
}

impl Reader for Codex {
    fn read(&mut self, number: usize, line: &[u8], log: &mut Log) {
        static RELEVANT: LazyLock<Needles> = LazyLock::new(|| {
            Needles::new(&[
                "_call\"",
                "_call_output\"",
                "\"session_meta\"",
                "\"turn_context\"",
                "\"compacted\"",
            ])
        });
        if RELEVANT.any_in(line) {
            log.take(&json::decode(line), |record, log| {
                self.record(record, number, log)
            });
        }
    }
}

impl Codex {
    /// `name` stands in for a session that the file does not name.
    pub fn new(name: &str) -> Self {
        let origin = Origin {
            agent: Agent::Codex,
            session: name.to_owned(),
            ..Origin::default()
        };
        Self {
            origin: Arc::new(origin),
            knows_session: false,
            awaited: HashMap::new(),
        }
    }

    /// Gives `None` for a call with no time, which could be neither ordered nor attributed.
    fn record(&mut self, record: &Record, line: usize, log: &mut Log) -> Option<()> {
        let payload = record.payload.as_ref()?;
        let call = || {
            let (id, time) = (
                text(&payload.call_id).to_owned(),
                time::parse(text(&record.timestamp))?,
            );
            Some(Call {
                id,
                origin: Arc::clone(&self.origin),
                time,
                line,
            })
        };
        match (text(&record.kind), text(&payload.kind)) {
            ("session_meta", _) if !self.knows_session => {
                (self.origin, self.knows_session) = (Arc::new(payload.origin()), true);
            }
            ("turn_context", _) => {
                Arc::make_mut(&mut self.origin).folder =
                    joined(&self.origin.folder, text(&payload.cwd));
            }
            ("compacted", _) => log.record(&call()?, [Action::Compaction]),
            (_, "function_call" | "custom_tool_call" | "local_shell_call") => {
                self.request(payload, call()?, log)
            }
            (_, "function_call_output" | "custom_tool_call_output") => self.result(payload, log),
            _ => {}
        }
        Some(())
    }

    fn request(&mut self, payload: &Payload, call: Call, log: &mut Log) {
        let parsed = serde_json::from_str::<Value>(text(&payload.arguments));
        let arguments = parsed.as_ref().unwrap_or(&payload.action);
        let folder = ["workdir", "working_directory"]
            .iter()
            .find_map(|key| arguments[key].as_str());
        let folder = joined(&call.origin.folder, folder.unwrap_or(""));
        let command = command_in(arguments).unwrap_or_else(|| text(&payload.input).to_owned());
        let request = match text(&payload.name) {
            "apply_patch" => Request::Patch(patched_by(&command, &folder)),
            // `exec` runs a JavaScript program, and a `local_shell_call` has no name.
            "shell" | "shell_command" | "exec_command" | "container.exec" | "exec" | "" => {
                PlainReads::of(&command, &folder)
                    .map(Request::Shell)
                    .unwrap_or_else(|| {
                        log.record(&call, [Action::UnseenShellCall]);
                        Request::Patch(patched_by(&command, &folder))
                    })
            }
            _ => return,
        };
        self.awaited.insert(call.id.clone(), (call, request));
    }

    fn result(&mut self, payload: &Payload, log: &mut Log) {
        let Some((call, request)) = self.awaited.remove(text(&payload.call_id)) else {
            return;
        };
        let output = output_text(payload.output);
        match (request, ending(&output)) {
            (Request::Shell(reads), Some((0, characters))) => {
                log.record(&call, reads.that_printed(characters))
            }
            (Request::Shell(_), None) => log.record(&call, [Action::UnseenShellCall]),
            (Request::Patch(paths), _)
                if output.contains("Success.") || output.starts_with("Script completed") =>
            {
                log.record(&call, paths.into_iter().map(Action::Edit));
            }
            _ => {}
        }
    }
}

/// A command line, whether it was given whole, for `bash -lc` or as a list of words.
fn command_in(arguments: &Value) -> Option<String> {
    let command = ["cmd", "command", "input"]
        .iter()
        .find_map(|key| arguments.get(key))?;
    let Some(words) = command.as_array() else {
        return command.as_str().map(str::to_owned);
    };
    let words: Vec<&str> = words.iter().filter_map(Value::as_str).collect();
    Some(match words[..] {
        [_shell, "-c" | "-lc", line] => line.to_owned(),
        _ => words
            .into_iter()
            .map(innerloop_core::words::shell_quoted)
            .collect::<Vec<_>>()
            .join(" "),
    })
}

/// The files that a patch names, also where it stands in a string of a script.
fn patched_by(patch: &str, folder: &str) -> Vec<String> {
    let lines = patch.lines().flat_map(|line| line.split("\\n"));
    let named = |line: &str| {
        let (verb, path) = line.strip_prefix("*** ")?.split_once(": ")?;
        matches!(verb, "Update File" | "Add File" | "Delete File" | "Move to")
            .then(|| joined(folder, path.trim()))
    };
    lines.filter_map(named).collect()
}

/// The exit code, and how many characters the command printed, if the output shows both.
fn ending(output: &str) -> Option<(i64, usize)> {
    if let Ok(wrapped) = serde_json::from_str::<Value>(output) {
        return Some((
            wrapped["metadata"]["exit_code"].as_i64()?,
            wrapped["output"].as_str()?.chars().count(),
        ));
    }
    let (header, printed) = output.split_once("\nOutput:\n")?;
    let labels = ["Process exited with code ", "Exit code: "];
    let code = header
        .lines()
        .find_map(|line| labels.iter().find_map(|label| line.strip_prefix(label)))?;
    Some((code.parse().ok()?, printed.chars().count()))
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Record<'a> {
    #[serde(rename = "type")]
    kind: Option<Text<'a>>,
    timestamp: Option<Text<'a>>,
    payload: Option<Payload<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Payload<'a> {
    #[serde(rename = "type")]
    kind: Option<Text<'a>>,
    id: Option<Text<'a>>,
    parent_thread_id: Option<Text<'a>>,
    cwd: Option<Text<'a>>,
    call_id: Option<Text<'a>>,
    name: Option<Text<'a>>,
    #[serde(deserialize_with = "json_source")]
    arguments: Option<Text<'a>>,
    input: Option<Text<'a>>,
    output: Option<&'a RawValue>,
    git: Value,
    source: Value,
    action: Value,
}

impl Payload<'_> {
    /// A subagent works in its parent's session.
    fn origin(&self) -> Origin {
        let (session, thread) = match spawner(&self.source, text(&self.parent_thread_id)) {
            None => (text(&self.id), ""),
            Some(parent) => (parent, text(&self.id)),
        };
        Origin {
            agent: Agent::Codex,
            session: session.to_owned(),
            thread: thread.to_owned(),
            folder: text(&self.cwd).to_owned(),
            branch: self.git["branch"].as_str().unwrap_or("").to_owned(),
            copied: false,
        }
    }
}

/// Arguments are JSON inside a string for most tools, and an object for a few.
fn json_source<'de, D: serde::Deserializer<'de>>(field: D) -> Result<Option<Text<'de>>, D::Error> {
    let raw = <&RawValue>::deserialize(field)?;
    Ok(shaped(Some(raw)).or_else(|| Some(Text(raw.get().into()))))
}
