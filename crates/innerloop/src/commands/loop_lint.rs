//! `loop-lint`: do the workplans, specs, evidence and gate registry obey the process?

use std::path::{Path, PathBuf};

use clap::Args;
use innerloop_core::baseline::Baseline;
use innerloop_core::git::{Base, Blobs};
use innerloop_core::self_test::SelfTest;
use innerloop_core::tree::StoredTree;
use innerloop_core::{Config, Error, Report, Result, Rule, Source, Tree, config, policy};
use innerloop_cost::rules::{PRICE_SHEET_STALE, lint_price_sheet};
use innerloop_process::lint::{self, History, Input};
use innerloop_process::plans::Plans;
use innerloop_process::{Project, commit_message};

use super::{BaseFlags, BaselineFlags, Command, Outcome, StagedFlag};
use crate::recorded_cost;
use crate::session::Session;

/// Check workplans, specs, evidence and gates against the process
#[derive(Debug, Default, Args)]
#[command(
    after_help = "Examples:\n  innerloop loop-lint\n  innerloop loop-lint --format github --require-history"
)]
pub(crate) struct LoopLint {
    #[command(flatten)]
    staged: StagedFlag,
    #[command(flatten)]
    base: BaseFlags,
    #[command(flatten)]
    baseline: BaselineFlags,
    /// Check only the commit message in FILE, as the commit-msg hook does
    #[arg(long, value_name = "FILE", conflicts_with = "update_baseline")]
    commit_msg: Option<PathBuf>,
}

/// The command's name, and its section in the baseline.
pub(crate) const NAME: &str = "loop-lint";

/// The rules that a run over the tree reports.
pub(crate) fn rules() -> Vec<&'static Rule> {
    [lint::rules(), vec![&PRICE_SHEET_STALE]].concat()
}

impl Command for LoopLint {
    fn self_test(&self) -> SelfTest {
        let (lint, rest) = rayon::join(lint::self_test, || {
            commit_message::self_test()
                .and(innerloop_cost::self_test::price_sheet())
                .and(innerloop_cost::self_test::recorded_cost())
                .and(policy::self_test())
        });
        lint.and(rest)
    }

    fn rules(&self) -> Vec<&'static Rule> {
        if self.commit_msg.is_some() {
            Vec::new()
        } else {
            rules()
        }
    }

    fn only_reads(&self) -> bool {
        true
    }

    fn is_staged(&self) -> bool {
        self.staged.staged
    }

    fn baseline(&self) -> Option<&BaselineFlags> {
        self.commit_msg.is_none().then_some(&self.baseline)
    }

    fn run(&self, session: &Session) -> Result<Outcome> {
        match &self.commit_msg {
            Some(file) => judge_message(file, session),
            None => self.judge(session, session.tree()?, session.config()?),
        }
        .map(Outcome::from)
    }
}

impl LoopLint {
    /// The findings that would count in `tree`, which may hold edits that are not written yet.
    pub(crate) fn settled(
        &self,
        session: &Session,
        tree: &dyn Tree,
        config: &Config,
    ) -> Result<Report> {
        let mut report = self.judge(session, tree, config)?;
        policy::apply(config, &rules(), &mut report);
        Baseline::load(tree)?.apply(NAME, config, &mut report);
        Ok(report)
    }

    fn judge(&self, session: &Session, tree: &dyn Tree, config: &Config) -> Result<Report> {
        // Git's answers take a few processes, which can run while the documents are read.
        let (project, history) = std::thread::scope(|scope| {
            let history = scope.spawn(|| self.read_history(session));
            let project = Project::load(tree, config);
            // The tree keeps this listing for the rules, which report its failure.
            let _ = tree.files_matching(&config.lint.tools);
            (
                project,
                history
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            )
        });
        let (project, (base, commits, base_tree)) = (project?, history?);
        let history = History {
            commits: &commits,
            blobs: session.git.as_ref().map(|git| git as &dyn Blobs),
            base: base_tree.as_ref().map(|tree| tree as &dyn Tree),
        };
        let costs = recorded_cost::by_workplan(&recorded_cost::read(session)?);
        let mut report = lint::judge(&Input {
            tree,
            config,
            project: &project,
            today: session.today(),
            costs: &costs,
            history,
        })?;
        // Freeing thousands of documents is slow, and nothing need wait for it.
        std::thread::spawn(move || drop(project));
        lint_price_sheet(tree, session.today(), &mut report);
        let has_subject = report
            .examined
            .iter()
            .any(|(things, count)| *things != "commits" && *count > 0);
        if !has_subject
            && report.findings.is_empty()
            && config.meta_phase.is_none()
            && !tree.exists(config::PRICE_SHEET)
        {
            let folders: Vec<String> = config.paths.all().map(|folder| format!("{folder}/")).into();
            let message = format!(
                "nothing to examine in {}: no gate, and no document in {}",
                session.root.display(),
                folders.join(", ")
            );
            return Err(Error::new(message).help(if self.staged.staged {
                "`git add` gates.toml and the workplans"
            } else {
                "start with `innerloop init`"
            }));
        }
        policy::note_history(
            &base,
            &lint::rules_of_history(),
            self.base.require_history,
            &mut report,
        )?;
        Ok(report)
    }

    fn read_history(
        &self,
        session: &Session,
    ) -> Result<(Base, Vec<innerloop_core::git::Commit>, Option<StoredTree>)> {
        let base = self.base.find(session)?;
        let Some(git) = &session.git else {
            return Ok((base, Vec::new(), None));
        };
        let commits = base.commits(git)?;
        let base_tree = match &base {
            Base::Commit { id, .. } if !commits.is_empty() => Some(StoredTree::commit(git, id)?),
            _ => None,
        };
        Ok((base, commits, base_tree))
    }
}

fn judge_message(file: &Path, session: &Session) -> Result<Report> {
    let path = session.start.join(file);
    let name = path
        .strip_prefix(&session.root)
        .unwrap_or(&path)
        .to_string_lossy();
    let bytes =
        std::fs::read(&path).map_err(|error| Error::new(format!("cannot read {name}: {error}")))?;
    // Git allows any encoding, and the ids are ASCII in all that it allows.
    let message = Source::new(name, String::from_utf8_lossy(&bytes));
    let plans = Plans::load(session.tree()?, session.config()?)?;
    let examined = [vec![("messages", 1)], plans.examined()].concat();
    Ok(Report {
        examined,
        findings: commit_message::judge(&message, &plans),
        ..Report::default()
    })
}
