//! `innerloop seams`.

use clap::Args;
use innerloop_code::seams;
use innerloop_core::self_test::SelfTest;
use innerloop_core::tree::StoredTree;
use innerloop_core::{Result, Rule, Tree, baseline, policy};

use super::{BaseFlags, BaselineFlags, Command, Outcome, StagedFlag};
use crate::render::table::table;
use crate::session::Session;

/// Does every new Python class have its interface?
#[derive(Debug, Args)]
#[command(
    after_help = "Examples:\n  innerloop seams --update-baseline\n  innerloop seams --staged"
)]
pub(crate) struct Seams {
    #[command(flatten)]
    staged: StagedFlag,
    #[command(flatten)]
    base: BaseFlags,
    #[command(flatten)]
    baseline: BaselineFlags,
}

impl Command for Seams {
    fn self_test(&self) -> SelfTest {
        seams::self_test().and(policy::self_test())
    }

    fn run(&self, session: &Session) -> Result<Outcome> {
        let (tree, base) = (session.tree()?, self.base.find(session)?);
        // History decides only what the baseline still covers.
        let has_baseline = self.baseline.update_baseline || tree.exists(baseline::FILE);
        let revision = session
            .git
            .as_ref()
            .zip(base.tree_revision())
            .filter(|_| has_baseline);
        let before = revision
            .map(|(git, revision)| StoredTree::commit(git, revision))
            .transpose()?;
        let (mut report, summary) = seams::judge(
            tree,
            session.config()?,
            before.as_ref().map(|tree| tree as &dyn Tree),
        )?;
        if has_baseline || self.base.require_history {
            policy::note_history(
                &base,
                &["changed-definitions"],
                self.base.require_history,
                &mut report,
            )?;
        }
        let rows = summary.layers.iter().map(|layer| {
            let counts =
                [layer.classes, layer.protocols, layer.functions].map(|count| count.to_string());
            std::iter::once(layer.layer.clone()).chain(counts).collect()
        });
        let text = table(&["Layer", ">Classes", ">Protocols", ">Functions"], rows);
        Ok(Outcome {
            text,
            ..report.with_data(summary)?.into()
        })
    }

    fn rules(&self) -> Vec<&'static Rule> {
        seams::RULES.to_vec()
    }

    fn is_staged(&self) -> bool {
        self.staged.staged
    }

    fn baseline(&self) -> Option<&BaselineFlags> {
        Some(&self.baseline)
    }
}
