//! What `cost` reads: transcripts, price sheets, the plans' ids and git's history.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use innerloop_core::ids::KnownIds;
use innerloop_core::{DOCUMENT_LIMIT, Error, Result, Source, state};
use innerloop_cost::attribution::History;
use innerloop_cost::prices::Prices;
use innerloop_cost::transcript::{self, Places, Reading, Transcripts};
use innerloop_process::plans::Plans;

use crate::session::Session;

/// The paths that the user named, or else the agents' own folders.
pub(crate) fn places(session: &Session, named: &[PathBuf]) -> Places {
    let named = named.iter().map(|path| session.start.join(path)).collect();
    Places::new(named, |name| std::env::var_os(name))
}

/// Reads the files, with a progress bar on a terminal once that has taken a second.
pub(crate) fn transcripts(sources: &[transcript::Source], uses_cache: bool) -> Result<Transcripts> {
    let bytes = sources.iter().map(transcript::Source::bytes).sum();
    let bar = ProgressBar::with_draw_target(Some(bytes), ProgressDrawTarget::hidden());
    let (started, shown, on_terminal) =
        (Instant::now(), Once::new(), std::io::stderr().is_terminal());
    let advance = |bytes| {
        bar.inc(bytes);
        if on_terminal && started.elapsed() > Duration::from_secs(1) {
            shown.call_once(|| {
                let style = ProgressStyle::with_template(
                    "Reading transcripts {wide_bar} {bytes}/{total_bytes}",
                );
                bar.set_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
                bar.set_draw_target(ProgressDrawTarget::stderr());
            });
        }
    };
    let cache = uses_cache
        .then(|| state::cache_folder("transcripts"))
        .flatten();
    let transcripts = Transcripts::read(
        sources,
        &Reading {
            cache,
            advance: &advance,
            ..Reading::default()
        },
    );
    bar.finish_and_clear();
    transcripts
}

/// Every workplan and task. A plan that cannot be read is an error, since its cost would go astray.
pub(crate) fn known_ids(session: &Session) -> Result<KnownIds> {
    let plans = Plans::load(session.tree()?, session.config()?)?;
    match plans.problems.into_iter().next() {
        None => Ok(plans.ids),
        Some(problem) => {
            let message = format!(
                "cost cannot be attributed while a plan is unreadable: {}",
                problem.message
            );
            Err(Error {
                place: problem.place,
                ..Error::new(message)
            }
            .help(problem.help))
        }
    }
}

/// The commits that the transcripts' responses can belong to; none without git.
pub(crate) fn history(
    session: &Session,
    known: &KnownIds,
    transcripts: &Transcripts,
) -> Result<History> {
    match (&session.git, transcripts.earliest()) {
        (Some(git), Some(earliest)) => History::read(git, known, earliest),
        _ => Ok(History::default()),
    }
}

pub(super) fn prices(session: &Session, named: Option<&Path>) -> Result<Prices> {
    let Some(named) = named else {
        return Prices::of(session.tree()?);
    };
    let path = session.start.join(named);
    let unreadable = |cause: String| {
        Error::new(format!(
            "cannot read the price sheet {}: {cause}",
            named.display()
        ))
    };
    if path
        .metadata()
        .is_ok_and(|file| file.len() > DOCUMENT_LIMIT)
    {
        return Err(unreadable(format!(
            "it is over the limit of {} MiB",
            DOCUMENT_LIMIT >> 20
        )));
    }
    let bytes = std::fs::read(&path).map_err(|error| unreadable(error.to_string()))?;
    let shown = path
        .strip_prefix(&session.root)
        .unwrap_or(&path)
        .to_string_lossy();
    Prices::new(Some(&Source::decode(&shown, bytes)?))
}
