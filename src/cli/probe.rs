//! `gemm-cts probe`

use super::flags::TimeoutFlag;
use super::target::TargetArguments;
use super::{Exit, Failure, complain, say, stop_on_signals, target_line};
use crate::gemm::Signature;
use crate::harness::Halt;
use crate::tools::probe::{self, Probe, Standing};

const EXIT_CODES: &str = "\
Exit codes:
  0  nothing measured is weaker than the profile declares
  1  something is weaker, or a call crashed, hung or was refused
  2  bad usage
  3  the library is absent, or no call could be made
  4  interrupted";

#[derive(clap::Args)]
#[command(after_help = EXIT_CODES)]
pub struct Arguments {
    /// The types to measure, such as f32 or f16-to-f32 [default: all that the library has]
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',')]
    types: Vec<Signature>,
    /// Print one line of JSON for each target
    #[arg(long)]
    json: bool,
    /// Also fail if subnormals are flushed to zero, which otherwise only warns
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    timeout: TimeoutFlag,
    #[command(flatten)]
    target: TargetArguments,
}

impl Arguments {
    pub fn execute(self) -> Result<Exit, Failure> {
        let stop = stop_on_signals();
        let worst = if self.strict { Standing::Warning } else { Standing::Weaker };
        let (mut shortfalls, mut measured, mut halted_exit) = (0, false, None);
        for target in self.target.require(&stop)? {
            let name = &target.record.name;
            let types = match self.types.is_empty() {
                true => target.capabilities.signatures().collect(),
                false => self.types.clone(),
            };
            let probe = match probe::probe(&target, &types, self.timeout.limit, &stop) {
                Ok(probe) => probe,
                Err(halt) => {
                    let Failure { exit, message } = halted(name, halt);
                    complain(&message);
                    halted_exit.get_or_insert(exit);
                    continue;
                }
            };
            if self.json {
                say(serde_json::to_string(&probe).expect("plain data serialises"));
            } else {
                say(format!("{}\n{}\n", target_line(&target), probe::table(&probe)));
            }
            for line in probe.shortfalls(worst) {
                complain(&format!("{name}: {line}"));
                shortfalls += 1;
            }
            measured |= has_readings(&probe);
        }
        match halted_exit {
            _ if shortfalls > 0 => Ok(Exit::Findings),
            Some(exit) => Ok(exit),
            None if !measured => Err(Exit::Environment.because("nothing was measured: no call could be made")),
            None if self.json => Ok(Exit::Success),
            None => {
                say("nothing measured is weaker than declared");
                Ok(Exit::Success)
            }
        }
    }
}

fn has_readings(probe: &Probe) -> bool {
    probe.types.iter().any(|of_type| !of_type.readings.is_empty())
}

pub fn halted(target: &str, halt: Halt) -> Failure {
    let exit = if matches!(halt, Halt::Stopped) { Exit::Incomplete } else { Exit::Environment };
    exit.because(format!("{target}: {halt}"))
}
