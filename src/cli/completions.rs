//! `gemm-cts completions`

use super::{Cli, Exit, Failure, say};
use clap::CommandFactory;

#[derive(clap::Args)]
pub struct Arguments {
    /// The shell that will load the script
    shell: clap_complete::Shell,
}

impl Arguments {
    pub fn execute(self) -> Result<Exit, Failure> {
        // The generator panics if it cannot write, as to a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "gemm-cts", &mut script);
        // For bash it spells a hyphen in the program's name in two ways, and then completes no flags.
        say(String::from_utf8_lossy(&script).replace("gemm__subcmd__cts", "gemm__cts").trim_end());
        Ok(Exit::Success)
    }
}
