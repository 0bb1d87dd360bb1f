//! `completions`: generates a completion script from the description of the command line.

use clap::Args;

use super::verb::Verb;
use crate::context::Context;
use crate::output::Failure;

/// Print completions for a shell
#[derive(Args)]
pub(super) struct Completions {
    /// The shell
    shell: clap_complete::Shell,
}

impl Verb for Completions {
    const NAME: &str = "completions";
    const EXAMPLES: &[&str] = &["bash"];

    fn run(self, context: &Context) -> Result<(), Failure> {
        let mut command = clap::Command::clone(&context.command);
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, context.command.get_name(), &mut script);
        Ok(context.console.stream(|out| out.write_all(&script))?)
    }
}
