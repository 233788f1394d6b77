//! `innerloop census`.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use innerloop_code::census::{self, Summary, Survey};
use innerloop_core::self_test::SelfTest;
use innerloop_core::tree::{StoredTree, WorkingTree};
use innerloop_core::words::{counted, printable};
use innerloop_core::{Error, Finding, Globs, Report, Result, Rule, Severity, Tree, paths, policy};

use super::{BaseFlags, Command, Outcome, StagedFlag};
use crate::render::style::{BOLD, DIM, paint};
use crate::render::table::table;
use crate::session::Session;

/// Is every call of a policed function classified?
#[derive(Debug, Args)]
#[command(
    after_help = "Examples:\n  innerloop census --list --callee os.system src\n  innerloop census --write"
)]
pub(crate) struct Census {
    /// Only list the calls. With --callee, this needs no config
    #[arg(long, conflicts_with_all = ["write", "base", "require_history"])]
    list: bool,
    /// A function to list, such as f, os.system or std::process::exit. Repeat it, or use commas
    #[arg(long, value_name = "NAME", requires = "list", value_delimiter = ',')]
    callee: Vec<String>,
    /// Files and folders to list the calls in [default: the whole tree]
    #[arg(value_name = "PATH", requires = "callee")]
    paths: Vec<PathBuf>,
    /// Create the ledgers, or bring their mechanical cells up to date
    #[arg(long, conflicts_with = "staged")]
    write: bool,
    #[command(flatten)]
    staged: StagedFlag,
    #[command(flatten)]
    base: BaseFlags,
}

impl Command for Census {
    fn self_test(&self) -> SelfTest {
        census::self_test().and(policy::self_test())
    }

    fn run(&self, session: &Session) -> Result<Outcome> {
        let mut notice = String::new();
        let (report, summary) = match (self.list, self.callee.is_empty()) {
            (true, false) => self.refuse_stray_word(self.list_named(session)?)?,
            (true, true) => Survey::take(session.tree()?, session.config()?)?.listing(),
            (false, _) => self.judge(session, &mut notice)?,
        };
        let text = if self.list {
            sites(&summary)
        } else {
            tallies(&summary)
        } + &bounds(&summary);
        Ok(Outcome {
            text,
            notice,
            ..report.with_data(summary)?.into()
        })
    }

    fn rules(&self) -> Vec<&'static Rule> {
        if self.list {
            Vec::new()
        } else {
            census::RULES.to_vec()
        }
    }

    fn is_staged(&self) -> bool {
        self.staged.staged
    }
}

impl Census {
    fn judge(&self, session: &Session, notice: &mut String) -> Result<(Report, Summary)> {
        let tree = session.tree()?;
        let base = self.base.find(session)?;
        let lock = self.write.then(|| session.write_lock()).transpose()?;
        let survey = Survey::take(tree, session.config()?)?;
        if let Some(lock) = lock {
            for (path, bytes) in survey.updated_ledgers(tree)? {
                lock.replace(&path, &bytes)?;
                let _ = writeln!(notice, "Wrote {}", printable(&path));
            }
        }
        let before = session
            .git
            .as_ref()
            .zip(base.tree_revision())
            .map(|(git, revision)| StoredTree::commit(git, revision))
            .transpose()?;
        let (mut report, summary) =
            survey.judge(tree, before.as_ref().map(|tree| tree as &dyn Tree))?;
        policy::note_history(
            &base,
            census::HISTORY_RULES,
            self.base.require_history,
            &mut report,
        )?;
        Ok((report, summary))
    }

    fn list_named(&self, session: &Session) -> Result<(Report, Summary)> {
        let (callees, places) = self.callees_and_places(session);
        let inside: Option<Vec<String>> = places
            .iter()
            .map(|place| relative(place, &session.root))
            .collect();
        if let Some(inside) = inside {
            return census::list(
                session.tree()?,
                &session.config()?.lint.exclude,
                &callees,
                &inside,
            );
        }
        if self.staged.staged {
            return Err(Error::new("`--staged` cannot list a path outside the root"));
        }
        // A package installed elsewhere has no path from the root, so it is named from the top.
        let top = Path::new("/");
        let places: Vec<String> = places
            .iter()
            .filter_map(|place| relative(place, top))
            .collect();
        let (mut report, mut summary) = census::list(
            &WorkingTree::new(top, None),
            &Globs::default(),
            &callees,
            &places,
        )?;
        let finding_paths = report
            .findings
            .iter_mut()
            .filter_map(|finding| finding.place.as_mut())
            .map(|place| &mut place.path);
        finding_paths
            .chain(summary.sites.iter_mut().map(|site| &mut site.path))
            .for_each(|path| path.insert(0, '/'));
        Ok((report, summary))
    }

    /// A word that was taken for a callee, and is nowhere in the code, may as well be a misspelt path.
    fn refuse_stray_word(&self, listed: (Report, Summary)) -> Result<(Report, Summary)> {
        let is_stray = |finding: &&Finding| {
            finding.severity == Severity::Error && !self.callee.contains(&finding.subject)
        };
        match listed.0.findings.iter().find(is_stray) {
            Some(stray) => Err(Error::new(format!(
                "`{}` does not exist as a path, and no file has it as a name",
                stray.subject
            ))),
            None => Ok(listed),
        }
    }

    /// In `--callee f g src`, a later word is one more callee if it is a name and no such path exists.
    fn callees_and_places(&self, session: &Session) -> (Vec<String>, Vec<PathBuf>) {
        let (mut callees, mut places) = (self.callee.clone(), Vec::new());
        for word in &self.paths {
            match word
                .to_str()
                .filter(|name| census::is_callee(name) && !session.start.join(name).exists())
            {
                Some(name) => callees.push(name.to_owned()),
                None => places.push(word.clone()),
            }
        }
        let whole = |place: &PathBuf| {
            let joined = session.start.join(place);
            joined.canonicalize().unwrap_or_else(|_| {
                Path::new("/").join(paths::normalized(&joined.to_string_lossy()))
            })
        };
        (
            callees,
            if places.is_empty() {
                vec![session.root.clone()]
            } else {
                places.iter().map(whole).collect()
            },
        )
    }
}

fn relative(path: &Path, root: &Path) -> Option<String> {
    Some(path.strip_prefix(root).ok()?.to_string_lossy().into_owned())
}

fn sites(summary: &Summary) -> String {
    let lines = summary.sites.iter().map(|site| {
        let place = paint(BOLD, printable(&format!("{}:{}", site.path, site.line)));
        format!(
            "{place}  {}  {}\n",
            paint(DIM, printable(&site.qualname)),
            printable(&site.call)
        )
    });
    lines
        .chain((!summary.sites.is_empty()).then(|| "\n".to_owned()))
        .collect()
}

fn tallies(summary: &Summary) -> String {
    let mut text = String::new();
    for tally in &summary.censuses {
        let _ = writeln!(
            text,
            "{} ({})",
            paint(BOLD, printable(&tally.id)),
            printable(&tally.ledger)
        );
        let rows = tally.counts.iter().map(|count| {
            vec![
                count.callee.clone(),
                count.disposition.clone(),
                count.sites.to_string(),
            ]
        });
        text += &table(&["Callee", "Disposition", ">Sites"], rows);
        let _ = writeln!(
            text,
            "{} in sanctioned files, {} unclassified\n",
            counted(tally.sanctioned, "sites"),
            tally.unclassified
        );
    }
    text
}

fn bounds(summary: &Summary) -> String {
    let mut text = paint(BOLD, "A census cannot see") + "\n";
    for bound in summary.bounds {
        let _ = writeln!(text, "- {bound}");
    }
    let gaps: Vec<_> = summary
        .censuses
        .iter()
        .flat_map(|tally| &tally.known_gaps)
        .collect();
    if !gaps.is_empty() {
        text.push('\n');
        text += &table(
            &["Known gap", "Covered by", "Size"],
            gaps.iter()
                .map(|gap| vec![gap.gap.clone(), gap.covered_by.clone(), gap.size.clone()]),
        );
    }
    text
}
