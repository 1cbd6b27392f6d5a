//! `gemm-cts repro`

use super::arrays::ArrayFiles;
use super::folder::new_folder;
use super::target::{ask_for_interpreter, interpreter, library_path};
use super::values::{duration, variable};
use super::{Exit, Failure, say, stop_on_signals};
use crate::harness::{Sampler, Stop, Target, Unopened};
use crate::oracle::GENERATOR_VERSION;
use crate::output::{Force, Kind, Output, OutputError, Syntax};
use crate::record::env_option;
use crate::secret::{HIDDEN, Secrets};
use crate::suite;
use crate::text::printable;
use crate::tools::repro::{self, Fault, NoArrays, Recorded, Shrinker, Shrunk, Subject, UserOverrides, Vetted};
use crate::vendor::{Capabilities, Profile, Search, python};
use std::fmt::Display;
use std::path::PathBuf;
use std::time::Duration;

const CASE: Kind = Kind::new("reproducer's case", Syntax::Hash);
const PROGRAM: Kind = Kind::new("reproducer's C program", Syntax::C);
const SCRIPT: Kind = Kind::new("reproducer's Python script", Syntax::Hash);

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder of the run that has the failure
    run: PathBuf,
    /// A point's id, or part of one. The first matching point that failed or warned is used
    #[arg(allow_hyphen_values = true)]
    id: String,
    /// The folder for case.yaml, and repro.c or repro.py [default: a new one under results/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    force: Force,
    /// Also write the inputs, the library's output and the expected output as NumPy files
    #[arg(long)]
    npy: bool,
    /// Which target's failure to use, if the run tested several
    #[arg(long, value_name = "NAME")]
    vendor: Option<String>,
    /// The library file to load [default: the one that the run loaded, if its hash is the recorded one]
    #[arg(long, value_name = "PATH")]
    library: Option<PathBuf>,
    /// The Python interpreter for a Python target [default: the active environment's]
    #[arg(long, value_name = "PATH", value_parser = interpreter)]
    interpreter: Option<(String, String)>,
    /// The profile file to use [default: the run's profile]
    #[arg(long, value_name = "PROFILE.yaml")]
    profile: Option<PathBuf>,
    /// Set an environment variable in the worker process. The run's variables are reused, except those that name files,
    /// such as LD_PRELOAD
    #[arg(long, value_name = "KEY=VALUE", value_parser = variable)]
    env: Vec<(String, String)>,
    /// The time limit for minimising the failure
    #[arg(long = "for", value_name = "TIME", default_value = "60s", value_parser = duration)]
    budget: Duration,
}

impl Arguments {
    pub fn execute(self) -> Result<Exit, Failure> {
        let Recorded { header, target: record, id, mut fault } =
            Recorded::find(&self.run, &self.id, self.vendor.as_deref()).map_err(|why| Exit::BadInput.because(why))?;
        let folder = self.out.unwrap_or_else(new_folder);
        let case_file = Output::claim(folder.join("case.yaml"), CASE, self.force)?;
        let env = self.interpreter.into_iter().chain(self.env).collect();
        let given = UserOverrides {
            profile: self.profile,
            library: self.library.map(library_path),
            env,
            may_be_rebuilt: false,
        };
        let mut vetted = Vetted::new(record, &self.run, given)?;
        let is_python = vetted.profile.as_ref().is_ok_and(Profile::is_interpreted);
        let (name, kind) = if is_python { ("repro.py", SCRIPT) } else { ("repro.c", PROGRAM) };
        let program_file = Output::claim(folder.join(name), kind, self.force)?;
        say(format!("{}: {id}\n  {}: {}", vetted.record.name, fault.breach.clause, fault.breach.message));
        if header.generator_version != GENERATOR_VERSION {
            say("note: the run's data came from another version of the generator");
        }

        let (stop, timeout) = (stop_on_signals(), header.timeout.and_then(|s| Duration::try_from_secs_f64(s).ok()));
        for (name, value) in &vetted.left_out {
            say(match value.as_str() {
                HIDDEN => format!("note: the run had the secret {name}; if the library needs it, set it or give --env"),
                _ if name == python::INTERPRETER_VARIABLE => format!("note: {}", ask_for_interpreter(value)),
                _ => format!(
                    "note: {name} is left out, since it could name a file to load or to write; if you trust the run, add {}",
                    env_option(name, value)
                ),
            });
        }
        let target = open(&vetted, &stop);
        let record = match &target {
            Ok(target) => target.record.clone(),
            Err(_) => {
                vetted.vet_loaded_files(&self.run);
                vetted.record.hide_secrets(&mut Secrets::default());
                vetted.record.clone()
            }
        };
        let caveat = match &target {
            Ok(target) => shrink(&Shrinker { target, timeout, stop: &stop }, &mut fault, self.budget),
            Err(why) => Some(format!("the library cannot run here, so the case is as it was recorded ({why})")),
        };
        caveat.iter().for_each(|caveat| say(format!("note: {caveat}")));

        let description = format!("{} breaks `{}`: {}", fault.entry, fault.breach.clause, fault.breach.message);
        let cases = [(fault.breach.clause.to_string(), fault.case())];
        case_file.write(suite::to_yaml("repro", Some(&printable(&description)), &cases))?;
        let case = case_file.path();
        say(format!("wrote {}\n  {}", case.display(), repro::run_command(case, &record, timeout, [&fault])));

        let write = |capabilities: &Capabilities, loaded| {
            let subject = Subject { record: &record, capabilities, loaded, timeout, caveat: caveat.as_deref() };
            if is_python { repro::script(&subject, &fault) } else { repro::program(&subject, &fault) }
        };
        match (&target, &vetted.profile) {
            (Ok(target), _) => write_program(&program_file, write(&target.capabilities, Some(&target.identity)))?,
            (Err(_), Ok(profile)) => {
                write_program(&program_file, write(&Capabilities::declared(profile.clone(), record.int_bits), None))?;
            }
            (Err(_), Err(distrust)) => write_program(&program_file, Err(distrust))?,
        }
        let files = ArrayFiles::clear(&folder, self.force)?;
        let arrays = self.npy.then(|| match (&target, &vetted.profile) {
            (Ok(target), _) => {
                let sampler = Sampler::new(&target.capabilities, target.supervisor(timeout, &stop));
                repro::arrays(&target.capabilities, Some(sampler), &fault).map_err(|why| why.to_string())
            }
            (Err(unopened), Ok(profile)) => {
                let declared = Capabilities::declared(profile.clone(), record.int_bits);
                repro::arrays(&declared, None, &fault).map_err(|why| match why {
                    // A Python file or a plugin has no entries until it is loaded.
                    NoArrays::NoEntry(_) => format!("the library could not be loaded ({unopened})"),
                    why => why.to_string(),
                })
            }
            (Err(_), Err(distrust)) => Err(distrust.to_string()),
        });
        match arrays {
            Some(Ok(arrays)) => files.write(arrays)?,
            Some(Err(why)) => return Err(Exit::Incomplete.because(format!("no arrays were written: {why}"))),
            None => {}
        }
        Ok(if stop.is_set() { Exit::Incomplete } else { Exit::Success })
    }
}

/// Returns a caveat if the case that is written may not reproduce the failure.
fn shrink(shrinker: &Shrinker, fault: &mut Fault, budget: Duration) -> Option<String> {
    let how = match shrinker.shrink(fault, budget) {
        Shrunk::Fully => "shrunk to",
        Shrunk::OutOfTime => "shrunk, until the time that --for gives ran out, to",
        Shrunk::Unreproduced => {
            return Some("the failure did not reproduce on its own, so the case is as it was recorded".into());
        }
        Shrunk::Halted(halt) => return Some(format!("shrinking ended early, and the case is unconfirmed: {halt}")),
    };
    say(format!("{how} {}\n  {}: {}", fault.summary(), fault.breach.clause, fault.breach.message));
    None
}

/// The recorded library on the recorded device.
fn open(Vetted { record, profile, obstacle, .. }: &Vetted, stop: &Stop) -> Result<Target, Unopened> {
    let profile = profile.as_ref().map_err(|distrust| Unopened::absent(distrust.to_string()))?;
    if let Some(obstacle) = obstacle {
        return Err(Unopened::absent(obstacle.to_string()));
    }
    let search = Search::new(record.library.clone(), None, record.env.clone());
    let device = record.device.as_ref().map_or(0, |device| device.ordinal);
    Target::open(record.profile.clone(), profile.clone(), &search, None, device, false, stop)
}

fn write_program(file: &Output, program: Result<String, impl Display>) -> Result<(), OutputError> {
    match program {
        Ok(source) => {
            file.write(source)?;
            say(format!("wrote {}, whose first lines say how to run it", file.path().display()));
        }
        Err(why) => {
            // An earlier one would pass for this case's.
            file.remove()?;
            let is_c = file.path().extension().is_some_and(|ending| ending == "c");
            say(format!("no {}: {why}", if is_c { "C program" } else { "script" }));
        }
    }
    Ok(())
}
