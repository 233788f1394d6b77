//! `cost`: what each task cost.

mod csv;
mod human;
pub(crate) mod input;

use std::path::PathBuf;

use chrono::NaiveDate;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use innerloop_core::ids::KnownIds;
use innerloop_core::self_test::SelfTest;
use innerloop_core::{Error, Report, Result, dates, policy, words};
use innerloop_cost::attribution::Target;
use innerloop_cost::budget::InFlight;
use innerloop_cost::lacks::{Lacks, Reconciled};
use innerloop_cost::prices::Prices;
use innerloop_cost::project::Project;
use innerloop_cost::record::{self, Record};
use innerloop_cost::rules;
use innerloop_cost::shape::Shape;
use innerloop_cost::spend::{Clock, Spend};
use innerloop_cost::summary::{Grouping, Period, Summary};
use innerloop_cost::time::Zone;
use innerloop_cost::transcript::{LINE_LIMIT, Places, Transcripts};
use serde::Serialize;

use super::{Command, Outcome};
use crate::cli::Format;
use crate::session::Session;

/// What did each task cost?
///
/// Reads the transcripts of Claude Code, Codex and Gemini CLI, and gives each response to the task
/// that its commit names.
#[derive(Debug, Args)]
#[command(
    after_help = "Examples:\n  innerloop cost\n  innerloop cost --all --by model --since 2026-12-01\n  \
    innerloop cost --record --task WP-0001-T02\n  innerloop cost --budget --line"
)]
pub(crate) struct Cost {
    /// Read this file or folder instead of the agents' own (repeatable)
    #[arg(long, value_name = "PATH")]
    transcripts: Vec<PathBuf>,
    /// Every project, with no attribution and no record
    #[arg(long, conflicts_with_all = ["record", "budget", "line"])]
    all: bool,
    /// What a row stands for [default: task, or day under --all]
    #[arg(long, value_name = "GROUP", ignore_case = true, value_parser = grouping())]
    by: Option<Grouping>,
    /// The first day to report
    #[arg(long, value_name = "DATE", value_parser = dates::parse_date)]
    since: Option<NaiveDate>,
    /// The last day to report
    #[arg(long, value_name = "DATE", value_parser = dates::parse_date)]
    until: Option<NaiveDate>,
    /// Where days begin: a name like Europe/Berlin, an offset, or `local`
    #[arg(long, value_name = "ZONE", default_value = "UTC", value_parser = Zone::parse, allow_hyphen_values = true)]
    timezone: Zone,
    /// A price sheet to lay over the built-in one [default: prices.toml at the root]
    #[arg(long, value_name = "FILE")]
    prices: Option<PathBuf>,
    /// Add what is new to the record in evidence/cost/
    #[arg(long)]
    record: bool,
    /// With --record, give the open responses to this task
    #[arg(long, value_name = "ID", requires = "record")]
    task: Option<String>,
    /// Compare the spend on the task in hand with [budget]
    #[arg(long, conflicts_with_all = NOT_IN_FLIGHT)]
    budget: bool,
    /// --budget as one line, for a prompt or a status line
    #[arg(long, conflicts_with_all = NOT_IN_FLIGHT)]
    line: bool,
    /// Show segments between compactions, batching, and what a compaction costs
    #[arg(long, conflicts_with_all = ["record", "by"])]
    shape: bool,
    /// Neither read nor write the transcript cache
    #[arg(long)]
    no_cache: bool,
}

const NOT_IN_FLIGHT: [&str; 5] = ["record", "shape", "by", "since", "until"];

/// The `report` object of the JSON.
#[derive(Serialize)]
struct Data<'a> {
    #[serde(flatten)]
    summary: &'a Summary,
    lacks: Lacks,
    /// Responses of other projects.
    excluded: u64,
    reconciliation: Vec<Reconciled>,
    #[serde(flatten)]
    extra: Extra<'a>,
}

/// What one of the flags adds to the report.
#[derive(Default, Serialize)]
struct Extra<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    recorded: Option<Written>,
    #[serde(skip_serializing_if = "Option::is_none")]
    budget: Option<&'a InFlight>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shape: Option<Shape>,
}

/// What `--record` added.
#[derive(Default, Serialize)]
struct Written {
    files: Vec<String>,
    responses: usize,
    /// The id that `--task` named, and how many responses it was given.
    #[serde(skip)]
    given: Option<(String, usize)>,
}

/// What a report is made from.
struct Inputs {
    transcripts: Transcripts,
    prices: Prices,
    spend: Spend,
    record_files: usize,
    /// Responses whose commits a shallow clone may lack.
    before_history: usize,
}

impl Command for Cost {
    fn self_test(&self) -> SelfTest {
        innerloop_cost::self_test::all().assertions(csv::ASSERTIONS)
    }

    fn own_format(&self) -> Option<Format> {
        Some(Format::Csv)
    }

    fn run(&self, session: &Session) -> Result<Outcome> {
        let (by, period) = (self.grouping()?, self.period()?);
        let prices = input::prices(session, self.prices.as_deref())?;
        let places = input::places(session, &self.transcripts);
        let transcripts = input::transcripts(&places.sources()?, !self.no_cache)?;
        let mut inputs = Inputs {
            transcripts,
            prices,
            spend: Spend::default(),
            record_files: 0,
            before_history: 0,
        };
        if self.budget || self.line {
            return self.in_flight(session, inputs, &places);
        }

        let mut extra = Extra::default();
        let clock = if self.all {
            inputs.require_some(&places, "")?;
            inputs.spend = Spend::of_all(&mut inputs.transcripts);
            None
        } else {
            let clock = Clock::new(session.config()?, session.now.timestamp_millis());
            extra.recorded = self.attribute(session, &mut inputs, &places, clock)?;
            Some(clock)
        };
        extra.shape = self
            .shape
            .then(|| Shape::of(&inputs.spend, &inputs.prices, &period));
        let summary = Summary::of(&inputs.spend, &inputs.prices, by, &period, clock);
        self.outcome(session, &inputs, &summary, extra)
    }
}

impl Cost {
    fn grouping(&self) -> Result<Grouping> {
        match self.by {
            Some(by) if self.all && by.needs_attribution() => Err(Error::new(
                "`--all` attributes nothing, so it cannot group by task, workplan or commit",
            )
            .help("leave out `--all`, or group by model, agent, day, month, session or segment")),
            Some(by) => Ok(by),
            None if self.shape => Ok(Grouping::Segment),
            None if self.all => Ok(Grouping::Day),
            None => Ok(Grouping::Task),
        }
    }

    fn period(&self) -> Result<Period> {
        match (self.since, self.until) {
            (Some(since), Some(until)) if since > until => Err(Error::new(format!(
                "`--since {since}` is after `--until {until}`"
            ))),
            (since, until) => Ok(Period {
                since,
                until,
                zone: self.timezone.clone(),
            }),
        }
    }

    /// Fills in the project's spend, and records it if that was asked for.
    fn attribute(
        &self,
        session: &Session,
        inputs: &mut Inputs,
        places: &Places,
        clock: Clock,
    ) -> Result<Option<Written>> {
        let (tree, config, known) = (
            session.tree()?,
            session.config()?,
            input::known_ids(session)?,
        );
        let task = self
            .task
            .as_deref()
            .map(|name| find_task(name, &known))
            .transpose()?;
        let lock = self.record.then(|| session.write_lock()).transpose()?;
        // The record keeps neither tool calls nor compactions, so a shape comes from transcripts alone.
        let record = if self.shape {
            Record::default()
        } else {
            Record::read(tree, config)?
        };
        let folder = record::folder(config);
        inputs.record_files = record.files;
        inputs.require_some(
            places,
            &if self.shape {
                String::new()
            } else {
                format!(", and no record in {folder}/")
            },
        )?;

        let history = input::history(session, &known, &inputs.transcripts)?;
        let mut project = Project::find(&session.root, session.git.as_ref())?;
        inputs.spend = Spend::of_project(
            &mut inputs.transcripts,
            record,
            &mut project,
            &history,
            clock.max_gap,
        );
        inputs.before_history = inputs.spend.count_before_history(&history);
        let Some(lock) = lock else { return Ok(None) };
        let mut written = Written {
            given: task.map(|task| {
                (
                    task.id().to_owned(),
                    inputs.spend.close(task, clock, &mut project),
                )
            }),
            ..Written::default()
        };
        for file in inputs.spend.new_record_files() {
            let path = format!("{folder}/{}", file.name);
            lock.replace(&path, file.text.as_bytes())?;
            if !tree.files_under(&folder)?.contains(&path) {
                return Err(Error::new(format!(
                    "git ignores {path}, so it would be neither committed nor read"
                ))
                .help(format!("add `!/{folder}/*.jsonl` to .gitignore")));
            }
            written.files.push(path);
            written.responses += file.rows;
        }
        Ok(Some(written))
    }

    fn in_flight(&self, session: &Session, mut inputs: Inputs, places: &Places) -> Result<Outcome> {
        inputs.require_some(places, "")?;
        let (git, known) = (
            session.required_git("--budget")?,
            input::known_ids(session)?,
        );
        let mut history = input::history(session, &known, &inputs.transcripts)?;
        history.read_visited(git, &known)?;
        let mut project = Project::find(&session.root, session.git.as_ref())?;
        let (spend, budget) = (
            Spend::of_all(&mut inputs.transcripts),
            &session.config()?.budget,
        );
        let in_flight = InFlight::measure(&spend, &mut project, &history, &inputs.prices, budget)?;
        inputs.spend.excluded = spend.count_outside(&mut project);
        let extra = Extra {
            budget: Some(&in_flight),
            ..Extra::default()
        };
        let mut outcome = self.outcome(session, &inputs, &in_flight.summary, extra)?;
        outcome.report.findings.extend(in_flight.finding());
        Ok(outcome)
    }

    fn outcome(
        &self,
        session: &Session,
        inputs: &Inputs,
        summary: &Summary,
        extra: Extra,
    ) -> Result<Outcome> {
        let Inputs {
            transcripts,
            prices,
            spend,
            record_files,
            before_history,
        } = inputs;
        let mut report = Report {
            examined: vec![
                ("transcripts", transcripts.files as usize),
                ("lines", transcripts.lines as usize),
                ("skipped_lines", transcripts.skipped_lines as usize),
                ("record_files", *record_files),
                ("responses", summary.total.responses as usize),
            ],
            findings: rules::findings(transcripts, summary, prices, session.today()),
            ..Report::default()
        };
        if !self.all && session.git.is_none() {
            report.skip("attribution", "there is no git repository");
        }
        if *before_history > 0 {
            let responses = words::counted(*before_history, "responses");
            let message =
                format!("this is a shallow clone, which leaves {responses} without a commit");
            let finding = policy::HISTORY_UNAVAILABLE.found("history", message);
            report
                .findings
                .push(finding.help("run `git fetch --unshallow`"));
        }
        let data = Data {
            summary,
            lacks: Lacks::of(transcripts, summary),
            excluded: spend.excluded,
            reconciliation: Reconciled::all(transcripts, spend, prices),
            extra,
        };
        let text = match (session.format, data.extra.budget) {
            (Format::Json | Format::Sarif, _) => String::new(),
            (Format::Csv, _) => data
                .extra
                .shape
                .as_ref()
                .map_or_else(|| csv::rows(summary), csv::segments),
            (_, Some(in_flight)) if self.line => human::line(in_flight, &data.lacks),
            _ => human::report(&data),
        };
        Ok(Outcome {
            text,
            is_bare: self.line,
            ..report.with_data(data)?.into()
        })
    }
}

impl Inputs {
    fn require_some(&self, places: &Places, nor: &str) -> Result<()> {
        if self.transcripts.files > 0 || self.record_files > 0 {
            return Ok(());
        }
        let foreign = match self.transcripts.first_foreign_file() {
            Some(path)
                if path
                    .metadata()
                    .is_ok_and(|file| file.len() > LINE_LIMIT as u64) =>
            {
                format!(
                    " ({} is in no known format, or its lines are over the limit of {} MiB)",
                    path.display(),
                    LINE_LIMIT >> 20
                )
            }
            Some(path) => format!(" ({} is in no known format, or not UTF-8)", path.display()),
            None => String::new(),
        };
        Err(Error::new(format!(
            "there is no transcript in {}{foreign}{nor}",
            places.describe()
        ))
        .help(
            "name a file or a folder of Claude Code, Codex or Gemini CLI with `--transcripts PATH`",
        ))
    }
}

fn grouping() -> impl TypedValueParser<Value = Grouping> {
    PossibleValuesParser::new(Grouping::ALL.map(Grouping::name)).try_map(|name| {
        Grouping::ALL
            .into_iter()
            .find(|by| by.name().eq_ignore_ascii_case(&name))
            .ok_or("no such grouping")
    })
}

fn find_task(name: &str, known: &KnownIds) -> Result<Target> {
    Target::find(name, known).ok_or_else(|| {
        let hint = words::did_you_mean(name, known.all().filter_map(|id| id.task.as_deref()));
        Error::new(format!("`--task {name}` names no task or workplan{hint}"))
    })
}
