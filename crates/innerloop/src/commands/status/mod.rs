//! `status`: what is open, what is next, and how much went on process.

mod text;

use clap::Args;
use innerloop_core::self_test::SelfTest;
use innerloop_core::{Error, Report, Result, Rule};
use innerloop_process::budget::Costs;
use innerloop_process::plans::Plans;
use innerloop_process::status::{self, Overview};

use super::{Command, Outcome};
use crate::recorded_cost;
use crate::session::Session;

/// Show what is open, what is next, and the meta budget
#[derive(Debug, Args)]
#[command(
    after_help = "Examples:\n  innerloop status\n  innerloop status --format html > status.html"
)]
pub(crate) struct Status {
    /// List every workplan and every next task
    #[arg(long)]
    all: bool,
}

impl Command for Status {
    fn self_test(&self) -> SelfTest {
        status::self_test().and(innerloop_cost::self_test::recorded_cost())
    }

    /// An unargued `meta_phase` fails the self-test too, so that it cannot hide behind a pass.
    fn explicit_self_test(&self, session: &Session) -> Result<SelfTest> {
        Overview::new(
            &Plans::default(),
            session.config()?,
            &Costs::new(),
            session.today(),
        )?;
        Ok(SelfTest::default())
    }

    fn rules(&self) -> Vec<&'static Rule> {
        status::RULES.to_vec()
    }

    fn run(&self, session: &Session) -> Result<Outcome> {
        let config = session.config()?;
        let plans = Plans::load(session.tree()?, config)?;
        let recorded = recorded_cost::read(session)?;
        let mut overview = Overview::new(
            &plans,
            config,
            &recorded_cost::by_workplan(&recorded),
            session.today(),
        )?;
        if plans.files == 0 {
            let folder = if plans.is_backlog {
                "backlog/tasks"
            } else {
                &config.paths.workplans
            };
            let nothing = Error::new(format!(
                "there is no workplan in {}",
                session.root.join(folder).display()
            ));
            return Err(
                nothing.help("start with `innerloop init`, or `innerloop new workplan TITLE`")
            );
        }
        let void = (!overview.unreadable.is_empty()).then(|| {
            Error::new(format!(
                "there is no meta share, because this cannot be read: {}",
                overview.unreadable.join(", ")
            ))
        });
        let examined = [plans.examined(), vec![("files", plans.files)]].concat();
        let report = Report {
            examined,
            findings: std::mem::take(&mut overview.findings),
            ..Report::default()
        };
        let text = text::render(&overview, &recorded, self.all);
        Ok(Outcome {
            text,
            void,
            ..report.with_data(&overview)?.into()
        })
    }
}
