//! The options that choose what is tested, which several commands share.

mod failed;

pub use failed::differences_from_earlier_run;

use super::values::{name, variable};
use super::{Exit, Failure};
use crate::harness::{Absence, Loading, Selection, Stop, Target, Wrapper};
use crate::record::{NotAVersion, VersionRange};
use crate::text::path_word;
use crate::vendor::{self, Search, python};
use std::num::NonZeroUsize;
use std::path::PathBuf;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Target")]
pub struct TargetArguments {
    /// The library to test: a name from `gemm-cts vendors`, a profile file, or `gpu` for whichever GPU libraries are
    /// installed. It may be repeated [default: every library found]
    #[arg(long, value_name = "NAME|PROFILE.yaml|gpu")]
    pub vendor: Vec<String>,
    /// The shared library to load. Without --vendor, it must be a CBLAS or a gemm-cts plugin
    #[arg(long, value_name = "PATH", conflicts_with = "root", value_parser = recordable_path)]
    library: Option<PathBuf>,
    /// Test the functions in this Python file that are decorated with gemm_cts.kernel
    #[arg(long, value_name = "FILE.py", conflicts_with_all = ["library", "root"], value_parser = python_file)]
    python: Option<PathBuf>,
    /// The Python interpreter for --python, or for a framework such as --vendor torch [default: the active
    /// environment's]
    #[arg(long, value_name = "PATH", value_parser = interpreter)]
    interpreter: Option<(String, String)>,
    /// Look for libraries only in this installation folder, or conda or Python environment
    #[arg(long, value_name = "DIR", value_parser = recordable_path)]
    root: Option<PathBuf>,
    /// Set an environment variable in the worker process, which loads the library. It may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = variable)]
    env: Vec<(String, String)>,
    /// The GPU to use, counting the visible ones from 0, or `all` for every GPU at once. A Python target also takes a
    /// framework's device, such as cpu, cuda:1 or xpu [default: 0]
    #[arg(long, value_name = "N|all|NAME", value_parser = device)]
    device: Option<Device>,
    /// Only `run` has a flag for it.
    #[arg(skip)]
    pub wrapper: Option<Wrapper>,
    /// Exit 3 unless the model name of each device contains this text, such as H100. With no device, the CPU's name is
    /// checked
    #[arg(long, value_name = "TEXT", value_parser = name)]
    require_model: Option<String>,
    /// Exit 3 unless exactly this many devices are visible
    #[arg(long, value_name = "N")]
    require_devices: Option<NonZeroUsize>,
    /// Exit 3 unless the version of each library, or only of VENDOR's, is in this range, such as 13.1 or ">=12.6,
    /// <13.4"
    #[arg(long, value_name = "[VENDOR=]RANGE", value_parser = version)]
    require_version: Vec<(Option<String>, VersionRange)>,
}

#[derive(Clone)]
struct Device {
    /// A Python framework's name for the kind of device.
    kind: Option<String>,
    /// `None` for all.
    ordinal: Option<usize>,
}

fn device(text: &str) -> Result<Device, &'static str> {
    let text = text.to_ascii_lowercase();
    let is_kind =
        |word: &str| word != "all" && word.starts_with(char::is_alphabetic) && word.chars().all(char::is_alphanumeric);
    let (kind, ordinal) = match text.split_once(':') {
        Some((kind, ordinal)) if is_kind(kind) => (Some(kind), ordinal),
        None if is_kind(&text) => (Some(text.as_str()), "0"),
        _ => (None, text.as_str()),
    };
    let ordinal = (ordinal != "all").then(|| ordinal.parse()).transpose();
    let ordinal = ordinal.map_err(|_| "expected a number from 0, `all`, or a framework's device such as cuda:1")?;
    Ok(Device { kind: kind.map(String::from), ordinal })
}

fn python_file(text: &str) -> Result<PathBuf, &'static str> {
    recordable_path(text).and_then(|file| if file.is_file() { Ok(file) } else { Err("there is no such file") })
}

/// Turns `--interpreter` into an environment variable of the worker, so that the record and its rerun commands have it.
/// A symbolic link is not followed, since that would lead out of a virtual environment.
pub fn interpreter(text: &str) -> Result<(String, String), &'static str> {
    Ok((python::INTERPRETER_VARIABLE.into(), library_path(recordable_path(text)?).display().to_string()))
}

/// What to tell a user whose record names an interpreter, since a record must not choose the code that is loaded.
pub fn ask_for_interpreter(recorded: &str) -> String {
    let path = path_word(recorded.as_ref());
    format!("the interpreter is not taken from a record; if you trust the run, give `--interpreter {path}` again")
}

/// clap refuses an argument that is not UTF-8, but a relative one may lie in a folder that is not.
pub fn recordable_path(text: &str) -> Result<PathBuf, &'static str> {
    let whole = std::path::absolute(text).map_err(|_| "expected a path")?;
    whole.to_str().map(|_| text.into()).ok_or("its full path is not UTF-8, so a record could not hold it")
}

fn version(text: &str) -> Result<(Option<String>, VersionRange), NotAVersion> {
    let named = text
        .split_once('=')
        .filter(|(vendor, _)| vendor.starts_with(char::is_alphabetic) && !vendor.ends_with(['<', '>']));
    let (vendor, range) = named.map_or((None, text), |(vendor, range)| (Some(vendor.into()), range));
    Ok((vendor, range.to_string().try_into()?))
}

/// A bare file name is left to the loader, unless the file is here.
pub fn library_path(file: PathBuf) -> PathBuf {
    if file.exists() || file.components().count() > 1 { std::path::absolute(&file).unwrap_or(file) } else { file }
}

impl TargetArguments {
    /// The vendors and `--require-*` flags as one text, whose digest `--resume` compares. A profile counts by its file
    /// name, which is the same from any folder.
    pub fn demands(&self) -> String {
        let name = |vendor: &String| std::path::Path::new(&vendor.to_lowercase()).file_name().map(ToOwned::to_owned);
        let vendors: std::collections::BTreeSet<_> = self.vendors().iter().map(name).collect();
        let versions: Vec<_> =
            self.require_version.iter().map(|(vendor, range)| (vendor, String::from(range.clone()))).collect();
        format!("{:?}", (vendors, &self.require_model, self.require_devices, versions))
    }

    fn vendors(&self) -> Vec<String> {
        self.vendor
            .iter()
            .cloned()
            .chain((self.python.is_some() && self.vendor.is_empty()).then(|| "python".into()))
            .collect()
    }

    pub fn selection(self) -> Result<Selection, Failure> {
        let (vendors, kind) = (self.vendors(), self.device.as_ref().and_then(|device| device.kind.clone()));
        let is_python = |name: &String| vendor::load(name).is_ok_and(|profile| profile.is_interpreted());
        let for_python = [("--python", self.python.is_some()), ("--interpreter", self.interpreter.is_some())];
        let for_python = for_python.into_iter().chain([("a --device given by name", kind.is_some())]);
        if let Some((option, _)) = for_python.into_iter().find(|(_, is_given)| *is_given)
            && (vendors.is_empty() || !vendors.iter().all(is_python))
        {
            // A vendor that does not load has a better message of its own.
            vendors
                .iter()
                .filter(|name| !name.eq_ignore_ascii_case("gpu"))
                .try_for_each(|name| vendor::load(name).map(drop))?;
            return Err(
                Exit::BadInput.because(format!("{option} is only for Python: a file, or numpy, torch, jax or cupy"))
            );
        }
        if self.python.is_some()
            && vendors.iter().any(|name| vendor::load(name).is_ok_and(|profile| profile.has_no_file()))
        {
            return Err(Exit::BadInput.because(
                "--python tests a file's functions; a framework's built-in functions need a run of their own",
            ));
        }
        let variables = self.interpreter.into_iter().chain(kind.map(|kind| (python::DEVICE_VARIABLE.into(), kind)));
        Ok(Selection {
            vendors,
            search: Search::new(
                self.library.or(self.python).map(library_path),
                self.root,
                variables.chain(self.env).collect(),
            ),
            device: self.device.as_ref().and_then(|device| device.ordinal).unwrap_or(0),
            wrapper: self.wrapper,
            all_devices: self.device.is_some_and(|device| device.ordinal.is_none()),
            each_card_once: false,
            loading: Loading::default(),
            trusts_profiles: false,
            model: self.require_model,
            devices: self.require_devices.map(usize::from),
            versions: self.require_version,
        })
    }

    pub fn resolve(self, stop: &Stop) -> Result<(Vec<Target>, Vec<Absence>), Failure> {
        self.resolve_as(|selection| selection, stop)
    }

    /// Every card of the node, unless `--device` chooses one.
    pub fn resolve_node(mut self, loading: Loading, stop: &Stop) -> Result<(Vec<Target>, Vec<Absence>), Failure> {
        // With a device named, the CPU is no stand-in.
        if self.device.as_ref().is_some_and(|device| device.kind.is_none())
            && self.library.is_none()
            && self.vendors().is_empty()
        {
            self.vendor.push("gpu".into());
        }
        let all_devices = self.device.as_ref().is_none_or(|device| device.ordinal.is_none());
        self.resolve_as(|selection| Selection { all_devices, each_card_once: true, loading, ..selection }, stop)
    }

    /// A device that was asked for is required too, or its absence would pass on the CPU libraries.
    fn resolve_as(
        self,
        adjust: impl FnOnce(Selection) -> Selection,
        stop: &Stop,
    ) -> Result<(Vec<Target>, Vec<Absence>), Failure> {
        // A framework refuses by itself a kind of device that it lacks.
        let device = self.device.clone().filter(|device| device.kind.is_none());
        let (targets, mut absences) = adjust(self.selection()?).resolve(stop)?;
        let unmet = targets.iter().all(|target| target.record.device.is_none())
            && !absences.iter().any(|absence| absence.required);
        absences.extend(device.filter(|_| unmet).map(|device| Absence {
            vendor: device.ordinal.map_or("--device all".into(), |ordinal| format!("device {ordinal}")),
            reason: "no library that was chosen or found can run on it (`gemm-cts vendors` says why)".into(),
            required: true,
        }));
        Ok((targets, absences))
    }

    /// For commands that cannot go on without a vendor that was asked for.
    pub fn require(self, stop: &Stop) -> Result<Vec<Target>, Failure> {
        let (targets, absences) = self.resolve(stop)?;
        match absences.into_iter().find(|absence| absence.required) {
            Some(absence) => Err(Exit::Environment.because(format!("{}: {}", absence.vendor, absence.reason))),
            None => Ok(targets),
        }
    }
}
