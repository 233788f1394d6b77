//! `prove`: watch each gate fail.

use std::num::NonZeroUsize;
use std::time::Instant;

use clap::Args;
use innerloop_core::self_test::SelfTest;
use innerloop_core::words::{printable, shell_quoted};
use innerloop_core::{Error, Report, Result, Rule};
use innerloop_process::gate_review;
use innerloop_run::{
    Options, Origin, ProofEvent, ProofOutcome, ProofReport, Proofs, Scratch, Verdict,
};
use serde_json::{Value, json};

use super::run::board::{self, Board, Line};
use super::run::{invocation, open_scratch};
use super::{Command, Outcome};
use crate::render::style::{DIM, paint};
use crate::session::Session;

/// Show that each gate can still go red
#[derive(Debug, Args)]
#[command(
    after_help = "Each [[gate.proof]] is a defect. It is applied to a copy of the working tree, outside the\n\
    repository, and the gate must go from green to red with the expected output.\n\n\
    Examples:\n  innerloop prove\n  innerloop prove tests"
)]
pub(crate) struct Prove {
    /// The gates to prove [default: every gate]
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Run N of the steps that a gate needs at a time [default: the number of cores]
    #[arg(short = 'j', long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

impl Command for Prove {
    fn self_test(&self) -> SelfTest {
        innerloop_run::self_test::of_prove()
    }

    fn explicit_self_test(&self, _session: &Session) -> Result<SelfTest> {
        Ok(innerloop_run::self_test::with_processes())
    }

    fn rules(&self) -> Vec<&'static Rule> {
        let rules = innerloop_run::RULES
            .iter()
            .copied()
            .chain([&gate_review::GATE_UNPROVEN]);
        rules.filter(|_| self.ids.is_empty()).collect()
    }

    fn run(&self, session: &Session) -> Result<Outcome> {
        let config = session.config()?;
        let proofs = Proofs::new(config, &self.ids)?;
        let mut scratch = open_scratch(session, Origin::WorkingTree)?;
        let reports = self.watch(&proofs, &mut scratch, session)?;
        let unproven = proofs
            .gates
            .iter()
            .filter_map(|gate| gate_review::unproven(config, gate));
        let report = Report {
            examined: vec![("gates", proofs.gates.len()), ("proofs", reports.len())],
            findings: unproven
                .chain(reports.iter().filter_map(|proof| proof.warning.clone()))
                .collect(),
            ..Report::default()
        };
        let verdict = Verdict::of(reports.iter().map(|proof| proof.outcome.verdict()));
        let untried = reports
            .iter()
            .filter(|proof| proof.outcome.verdict() == Verdict::Undecided);
        let untried: Vec<_> = untried
            .map(|proof| {
                format!(
                    "`{}` is {}",
                    label(&proof.gate, &proof.name),
                    proof.outcome.name()
                )
            })
            .collect();
        let mut no_verdict = Error::new(format!("no verdict: {}", untried.join("; ")));
        if reports
            .iter()
            .any(|proof| proof.outcome == ProofOutcome::BaselineRed)
        {
            no_verdict = no_verdict.help(format!(
                "if `run` is green, the copy lacks an ignored file (see `[scratch]`), or keeps one from an earlier run: delete {}",
                scratch.folder().display()
            ));
        }
        Ok(Outcome {
            failed: verdict != Verdict::Green,
            void: (verdict == Verdict::Undecided).then_some(no_verdict),
            ..report
                .with_data(json!({ "proofs": reports.iter().map(data).collect::<Value>() }))?
                .into()
        })
    }
}

impl Prove {
    fn watch(
        &self,
        proofs: &Proofs<'_>,
        scratch: &mut Scratch,
        session: &Session,
    ) -> Result<Vec<ProofReport>> {
        let started = Instant::now();
        let mut board = Board::new(session, proofs.count(), "wrong-reason".len());
        let options = Options {
            parallel: self.jobs.map(usize::from),
            force: true,
            fail_fast: false,
            may_lend_terminal: false,
            now: session.now,
        };
        let mut running = String::new();
        let reports = proofs.run(scratch, options, &mut |event| {
            board.stop(&running);
            match event {
                ProofEvent::Started(gate, proof) => {
                    running = label(gate, proof.unwrap_or("without a defect"));
                    board.start(&running);
                    Ok(())
                }
                ProofEvent::Finished(proof) => board.finish(&line(proof, session)),
            }
        })?;
        let outcomes: Vec<_> = reports
            .iter()
            .map(|proof| (proof.outcome.name(), proof.gate.as_str()))
            .collect();
        let kinds =
            ProofOutcome::ALL.map(|outcome| (outcome.name(), board::style(outcome.verdict())));
        board.summarize(&kinds, &outcomes, started.elapsed())?;
        Ok(reports)
    }
}

fn line<'a>(proof: &'a ProofReport, session: &Session) -> Line<'a> {
    let replay = || {
        printable(&format!(
            "{} prove {}",
            invocation(session),
            shell_quoted(&proof.gate)
        ))
    };
    Line {
        outcome: proof.outcome.name(),
        style: board::style(proof.outcome.verdict()),
        label: label(&proof.gate, &proof.name),
        duration: Some(proof.duration).filter(|duration| !duration.is_zero()),
        reason: &proof.reason,
        output: &proof.output,
        notes: match proof.outcome {
            ProofOutcome::Proven => String::new(),
            _ => format!("  {} {}\n", paint(DIM, "replay:"), replay()),
        },
    }
}

fn data(proof: &ProofReport) -> Value {
    json!({
        "gate": proof.gate,
        "name": proof.name,
        "outcome": proof.outcome.name(),
        "reason": Some(&proof.reason).filter(|reason| !reason.is_empty()),
    })
}

fn label(gate: &str, proof: &str) -> String {
    format!("{gate}: {proof}")
}
