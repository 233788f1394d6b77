//! The committed record: immutable files of responses, each named by its content.

use std::collections::{BTreeMap, HashSet};
use std::hash::Hash;
use std::sync::Arc;

use innerloop_core::{Config, Error, Place, Result, Source, Tree, paths};
use serde::{Deserialize, Serialize};

use crate::attribution::{Attribution, Target};
use crate::money::Usd;
use crate::prices::Prices;
use crate::response::{Agent, Billing, Identity, Origin, Response, Tokens, hash_text};
use crate::spend::{Clock, Spend};
use crate::summary::{Grouping, OPEN, Period, Summary, UNATTRIBUTED};
use crate::time::{self, Millis};

/// The rows of all of a project's record files. One response may have several.
#[derive(Clone, Debug, Default)]
pub struct Record {
    /// How many files were read.
    pub files: usize,
    pub(crate) responses: Vec<Response>,
}

/// A record file to be written.
#[derive(Debug, PartialEq, Eq)]
pub struct File {
    /// Its name within [`folder`].
    pub name: String,
    /// Its content.
    pub text: String,
    /// How many responses it holds.
    pub rows: usize,
}

/// What the record says that each part of a project cost.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RecordedCost {
    /// By workplan, its tasks included.
    pub workplans: BTreeMap<String, Recorded>,
    /// By task. What a commit gave to a workplan as a whole stands under the workplan's id.
    pub tasks: BTreeMap<String, Recorded>,
    /// What no task could be found for.
    pub unattributed: Usd,
    /// What still waits for its commit.
    pub open: Usd,
    /// Whether any response has no price, attributed or not.
    pub has_unpriced: bool,
}

/// An amount from the record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Recorded {
    /// The price of the responses that have one.
    pub usd: Usd,
    /// Whether all of them do.
    pub complete: bool,
}

const FORMAT: &str = "innerloop-cost-record";
const VERSION: u64 = 1;
const ALIAS_PREFIX: &str = "recorded-";
/// Half of what a `Tree` will read as one file.
const LARGEST_FILE: usize = (innerloop_core::DOCUMENT_LIMIT / 2) as usize;

/// Where a project keeps its record.
pub fn folder(config: &Config) -> String {
    paths::normalized(&format!("./{}/cost", config.paths.evidence))
}

impl RecordedCost {
    /// Reads and prices the record in `tree`. It is empty if there is none.
    pub fn read(tree: &dyn Tree, config: &Config, now: Millis) -> Result<Self> {
        let record = Record::read(tree, config)?;
        if record.files == 0 {
            return Ok(RecordedCost::default());
        }
        let (prices, clock) = (Prices::of(tree)?, Clock::new(config, now));
        Ok(Self::of(record, &prices, clock))
    }

    pub(crate) fn of(record: Record, prices: &Prices, clock: Clock) -> Self {
        let spend = Spend::of_record(record);
        let summary = |by| Summary::of(&spend, prices, by, &Period::ALWAYS, Some(clock));
        let by_id = |summary: Summary| {
            let rows = summary
                .rows
                .into_iter()
                .filter(|row| row.key != UNATTRIBUTED && row.key != OPEN);
            rows.map(|row| {
                (
                    row.key,
                    Recorded {
                        usd: row.totals.usd,
                        complete: row.complete,
                    },
                )
            })
            .collect()
        };
        let tasks = summary(Grouping::Task);
        let parts = tasks.attribution.unwrap_or_default();
        RecordedCost {
            has_unpriced: !tasks.complete,
            workplans: by_id(summary(Grouping::Workplan)),
            tasks: by_id(tasks),
            unattributed: parts.unattributed_usd,
            open: parts.open_usd,
        }
    }
}

impl Record {
    /// Reads every file of the record. One that is damaged is an error.
    pub fn read(tree: &dyn Tree, config: &Config) -> Result<Self> {
        let (mut record, mut shared) = (Record::default(), Shared::default());
        for path in tree
            .files_under(&folder(config))?
            .iter()
            .filter(|path| path.ends_with(".jsonl"))
        {
            record.add(&tree.required_source(path)?, &mut shared)?;
        }
        Ok(record)
    }

    fn add(&mut self, source: &Source, shared: &mut Shared) -> Result<()> {
        let damaged = |place, cause: &str| {
            Error::at(place, format!("the cost record is damaged: {cause}"))
                .help("record files are never edited: restore this one from git")
        };
        let at = |line| Place::line(&source.path, line);
        let mut lines = (1..)
            .zip(source.text.lines())
            .filter(|(_, line)| !line.trim().is_empty());
        let header = lines
            .next()
            .and_then(|(_, line)| serde_json::from_str::<Header>(line).ok());
        match header.filter(|header| header.format == FORMAT) {
            Some(Header {
                version: VERSION, ..
            }) => {}
            Some(Header { version, .. }) => {
                let message = format!(
                    "this cost record has format version {version}, and only {VERSION} is known"
                );
                return Err(Error::at(at(1), message).help("upgrade innerloop"));
            }
            None => return Err(damaged(at(1), "it does not start with its header")),
        }
        for (number, line) in lines {
            let row: Row = serde_json::from_str(line).map_err(|error| {
                let cause = error.to_string();
                damaged(
                    at(number),
                    cause.split(" at line ").next().unwrap_or_default(),
                )
            })?;
            let response = row.response(shared);
            self.responses.push(
                response.ok_or_else(|| damaged(at(number), "its `id` or `time` is not valid"))?,
            );
        }
        if paths::file_name(&source.path) != name_for(&source.text) {
            return Err(damaged(
                Place::file(&source.path),
                "its content no longer matches its name",
            ));
        }
        self.files += 1;
        Ok(())
    }
}

/// The files that hold these responses: one, unless it would be too large to read back.
pub(crate) fn files(mut responses: Vec<&Response>) -> Vec<File> {
    responses.sort_unstable_by_key(|response| (response.time, response.identity));
    let (mut files, mut responses) = (Vec::new(), responses.into_iter().peekable());
    while responses.peek().is_some() {
        let (mut text, mut rows) = (
            json_line(&Header {
                format: FORMAT.to_owned(),
                version: VERSION,
            }),
            0,
        );
        while let Some(response) = responses.next_if(|_| text.len() < LARGEST_FILE) {
            text += &json_line(&Row::of(response));
            rows += 1;
        }
        files.push(File {
            name: name_for(&text),
            text,
            rows,
        });
    }
    files
}

/// What stands for a session or a subagent in the record, since a name may come from a path.
pub(crate) fn alias(name: &str) -> String {
    if name.is_empty() || name.starts_with(ALIAS_PREFIX) {
        return name.to_owned();
    }
    format!("{ALIAS_PREFIX}{:016x}", hash_text(name))
}

/// The name does not depend on what git or an editor may do to the ends of lines.
fn name_for(text: &str) -> String {
    let mut hasher = blake3::Hasher::new();
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        hasher.update(line.as_bytes()).update(b"\n");
    }
    format!("{}.jsonl", &hasher.finalize().to_hex()[..20])
}

fn json_line(value: &impl Serialize) -> String {
    // Only a map with keys that are not text can fail, and neither type has a map.
    serde_json::to_string(value).unwrap_or_default() + "\n"
}

#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    version: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    id: String,
    time: String,
    agent: Agent,
    session: String,
    #[serde(default, skip_serializing_if = "is_default")]
    thread: String,
    #[serde(default, skip_serializing_if = "is_default")]
    segment: u16,
    model: String,
    input: u32,
    output: u32,
    cache_read: u32,
    cache_write_5m: u32,
    cache_write_1h: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    web_searches: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    modifiers: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    refused: bool,
    /// Only where they show that `output` is a placeholder.
    #[serde(default, skip_serializing_if = "is_default")]
    characters: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    commit: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    to: Vec<Target>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// One copy of each value that rows repeat.
#[derive(Default)]
struct Shared {
    origins: HashSet<Arc<Origin>>,
    billings: HashSet<Arc<Billing>>,
    attributions: HashSet<Arc<Attribution>>,
}

fn share<T: Hash + Eq>(known: &mut HashSet<Arc<T>>, value: T) -> Arc<T> {
    known.get(&value).cloned().unwrap_or_else(|| {
        let value = Arc::new(value);
        known.insert(Arc::clone(&value));
        value
    })
}

impl Row {
    fn of(response: &Response) -> Self {
        let Response {
            identity:
                Identity {
                    id,
                    links: [first, second],
                },
            origin,
            billing,
            tokens,
            ..
        } = response;
        let attribution = response.attribution.as_deref();
        Row {
            id: format!("{id:016x}-{first:x}-{second:x}"),
            time: time::format(response.time),
            agent: origin.agent,
            session: alias(&origin.session),
            thread: alias(&origin.thread),
            segment: response.segment,
            model: billing.model.clone(),
            input: tokens.input,
            output: tokens.output,
            cache_read: tokens.cache_read,
            cache_write_5m: tokens.cache_write_5m,
            cache_write_1h: tokens.cache_write_1h,
            web_searches: tokens.web_searches,
            modifiers: billing.modifiers.clone(),
            refused: billing.refused,
            characters: if response.has_placeholder_output() {
                response.characters
            } else {
                0
            },
            commit: attribution.and_then(|it| it.commit.clone()),
            to: attribution.map(|it| it.targets.clone()).unwrap_or_default(),
        }
    }

    fn response(self, shared: &mut Shared) -> Option<Response> {
        let Row {
            agent,
            session,
            thread,
            segment,
            model,
            modifiers,
            refused,
            characters,
            commit,
            to,
            ..
        } = self;
        let Row {
            input,
            output,
            cache_read,
            cache_write_5m,
            cache_write_1h,
            web_searches,
            ..
        } = self;
        let mut parts = self
            .id
            .split('-')
            .map(|part| u64::from_str_radix(part, 16).ok());
        let identity = Identity {
            id: parts.next()??,
            links: [parts.next()??, parts.next()??],
        };
        let attribution = (commit.is_some() || !to.is_empty()).then(|| {
            share(
                &mut shared.attributions,
                Attribution {
                    targets: to,
                    commit,
                },
            )
        });
        let response = Response::new(
            identity,
            time::parse(&self.time)?,
            share(
                &mut shared.origins,
                Origin {
                    agent,
                    session,
                    thread,
                    ..Origin::default()
                },
            ),
            share(
                &mut shared.billings,
                Billing {
                    model,
                    modifiers,
                    refused,
                },
            ),
            Tokens {
                output,
                input,
                cache_read,
                cache_write_5m,
                cache_write_1h,
                web_searches,
            },
        );
        Some(Response {
            characters,
            segment,
            attribution,
            ..response
        })
    }
}
