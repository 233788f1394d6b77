//! `completions`: a script that teaches a shell the commands and flags.

use clap::Args;
use clap_complete::Shell;
use innerloop_core::self_test::SelfTest;
use innerloop_core::{Report, Result, policy};
use serde_json::json;

use super::{Command, Outcome};
use crate::cli::Cli;
use crate::session::Session;

/// Print a shell's completion script
#[derive(Debug, Args)]
#[command(
    after_help = "Example:\n  innerloop completions bash > ~/.local/share/bash-completion/completions/innerloop"
)]
pub(crate) struct Completions {
    /// The shell
    #[arg(value_enum, ignore_case = true)]
    shell: Shell,
}

impl Command for Completions {
    fn self_test(&self) -> SelfTest {
        policy::self_test()
    }

    fn prints_what_was_asked(&self) -> bool {
        true
    }

    fn run(&self, _session: &Session) -> Result<Outcome> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::grammar(), "innerloop", &mut script);
        let text = String::from_utf8_lossy(&script).into_owned();
        let report = Report::default().with_data(json!({ "script": text }))?;
        Ok(Outcome {
            text,
            is_bare: true,
            ..report.into()
        })
    }
}
