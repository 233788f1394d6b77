//! The line that every command follows, and the one place that chooses the exit code:
//! arguments, self-test, the command's own work, policy, rendering.

use std::ffi::OsString;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use innerloop_core::baseline::{self, Baseline};
use innerloop_core::self_test::Passed;
use innerloop_core::{Error, Result, Severity, policy};

use crate::cli::{Cli, Format, GlobalFlags, Guess};
use crate::commands::{BaselineFlags, Command, Outcome};
use crate::console::Console;
use crate::render::Renderer;
use crate::session::Session;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Passed = 0,
    Failed = 1,
    NoVerdict = 2,
}

pub(crate) fn execute(args: &[OsString]) -> Exit {
    let (cli, name) = match Cli::read(args) {
        Ok(read) => read,
        Err(usage) => return show_usage(&usage, &Guess::from(args)),
    };
    let renderer = Renderer {
        command: &name,
        format: cli.flags.format,
        console: Console::new(cli.flags.color),
    };
    let (mut session, mut passed) = (None, None);
    let attempt = catch_unwind(AssertUnwindSafe(|| {
        let command = cli.command.get();
        let session = session.insert(Session::open(
            &cli.flags,
            command.is_staged(),
            renderer.console,
        )?);
        check_format(command, &renderer)?;
        if cli.flags.self_test {
            return show_self_test(command, session, &renderer);
        }
        let (self_test, early) = std::thread::scope(|scope| {
            let early = command
                .only_reads()
                .then(|| scope.spawn(|| command.run(session)));
            (command.self_test(), early.map(|work| work.join()))
        });
        let passed = *passed.insert(self_test.passed()?);
        let outcome = match early {
            Some(ended) => ended.unwrap_or_else(|panic| resume_unwind(panic))?,
            None => command.run(session)?,
        };
        deliver(command, outcome, session, &renderer, passed, &cli.flags)
    }));
    let result = attempt.unwrap_or_else(|_| {
        Err(Error::new(
            "innerloop panicked, which is a bug in it, so there is no verdict",
        ))
    });
    result.unwrap_or_else(|error| {
        renderer.failure(&error, passed, session.as_ref());
        Exit::NoVerdict
    })
}

/// Applies the repository's levels, waivers and baseline to what a command found.
fn settle(
    name: &str,
    command: &dyn Command,
    session: &Session,
    outcome: &mut Outcome,
) -> Result<()> {
    let rules = command.rules();
    if !rules.is_empty() || !outcome.report.findings.is_empty() {
        outcome.waived = policy::apply(session.config()?, &rules, &mut outcome.report);
    }
    if let Some(flags) = command.baseline() {
        // A run with no verdict has not seen everything, so it must not rewrite the baseline.
        if flags.update_baseline && outcome.void.is_none() {
            update_baseline(name, flags, session, outcome)?;
        }
        outcome.baselined =
            Baseline::load(session.tree()?)?.apply(name, session.config()?, &mut outcome.report);
    }
    outcome.report.sort();
    Ok(())
}

fn deliver(
    command: &dyn Command,
    mut outcome: Outcome,
    session: &Session,
    renderer: &Renderer,
    passed: Passed,
    flags: &GlobalFlags,
) -> Result<Exit> {
    settle(renderer.command, command, session, &mut outcome)?;
    let exit = if outcome.void.is_some() {
        Exit::NoVerdict
    } else if outcome.failed || outcome.report.fails(flags.strict) {
        Exit::Failed
    } else {
        Exit::Passed
    };
    let is_uneventful = exit == Exit::Passed && outcome.report.count(Severity::Warning) == 0;
    if !(flags.quiet
        && is_uneventful
        && !command.prints_what_was_asked()
        && flags.format == Format::Human)
    {
        renderer.outcome(&outcome, passed, session)?;
    }
    Ok(exit)
}

fn update_baseline(
    name: &str,
    flags: &BaselineFlags,
    session: &Session,
    outcome: &mut Outcome,
) -> Result<()> {
    let lock = session.write_lock()?;
    let tree = session.tree()?;
    let mut known = Baseline::load(tree)?;
    let update = known.update(name, &outcome.report, flags.grow);
    lock.replace(baseline::FILE, &known.to_bytes(tree)?)?;
    outcome.notice += &format!(
        "{}: {} added, {} removed\n",
        baseline::FILE,
        update.added,
        update.removed
    );
    if update.left_out > 0 {
        outcome.notice += &format!(
            "{} left out as new: add them with `--grow`\n",
            update.left_out
        );
    }
    Ok(())
}

fn show_self_test(command: &dyn Command, session: &Session, renderer: &Renderer) -> Result<Exit> {
    let self_test = command
        .self_test()
        .and(command.explicit_self_test(session)?);
    renderer.self_test(&self_test)?;
    Ok(if self_test.passed().is_ok() {
        Exit::Passed
    } else {
        Exit::NoVerdict
    })
}

fn check_format(command: &dyn Command, renderer: &Renderer) -> Result<()> {
    let refusal = match renderer.format {
        format if command.own_format() == Some(format) => return Ok(()),
        Format::Csv => "`--format csv` is for `cost` alone",
        Format::Html => "`--format html` is for `status` alone",
        _ => return Ok(()),
    };
    Err(Error::new(refusal).help("use human, json, github or sarif"))
}

/// Help and the version are reports like any other: losing one is not a success.
fn show_usage(usage: &clap::Error, guess: &Guess) -> Exit {
    let renderer = Renderer {
        command: &guess.command,
        format: guess.format,
        console: Console::new(guess.color),
    };
    let text = usage.render().ansi().to_string();
    if usage.use_stderr() {
        renderer.console.err(&text);
        let plain = usage.to_string();
        let cause: Vec<&str> = plain
            .lines()
            .map(str::trim)
            .take_while(|line| !line.is_empty())
            .collect();
        renderer.failure_on_stdout(
            &Error::new(cause.join(" ").trim_start_matches("error: ")),
            None,
        );
    } else if let Err(lost) = renderer.console.out(&text) {
        renderer.failure(&lost, None, None);
    } else {
        return Exit::Passed;
    }
    Exit::NoVerdict
}
