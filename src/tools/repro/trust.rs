//! What `repro` and `run --failed` may take from a record. Anyone can write a record, so it must not choose the code
//! that is loaded.

use crate::record::{LoadedFile, TargetRecord, is_shell_name, run_file};
use crate::secret::HIDDEN;
use crate::vendor::{self, Profile, ProfileError};
use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// Placeholders, in printed commands, for files that the user has yet to name.
pub(super) const SOME_LIBRARY: &str = "LIBRARY";
const SOME_PROFILE: &str = "PROFILE";
/// A variable with one of these suffixes names a file, even if the value is one bare word.
const FILE_ENDINGS: [&str; 14] = [
    "PATH",
    "DIR",
    "DIRS",
    "FILE",
    "FILES",
    "FILENAME",
    "FILENAMES",
    "HOME",
    "ROOT",
    "PREFIX",
    "LIB",
    "LIBS",
    "LIBRARIES",
    "PRELOAD",
];

/// What the user's own command line says. It is trusted.
pub struct UserOverrides {
    pub profile: Option<PathBuf>,
    pub library: Option<PathBuf>,
    pub env: Vec<(String, String)>,
    /// The library may have been edited since the run, so its hash is not compared.
    pub may_be_rebuilt: bool,
}

/// Why a file that the record names is not used.
#[derive(Debug, thiserror::Error)]
pub enum Distrust {
    #[error("is not on this machine")]
    Absent,
    #[error("is not the file that the run loaded: its hash differs")]
    Changed,
    #[error("has no hash in the record")]
    Unhashed,
    #[error("is not named by a path that is the same for every process")]
    Relative,
    #[error("is in the run's folder, so it may have come with the record")]
    InTheRun,
    #[error("belongs to another user, as the record does")]
    AnotherUsers,
    #[error("names further files to load")]
    LoadsMore,
}

#[derive(Debug, thiserror::Error)]
pub enum Obstacle {
    #[error("the profile {0} {1}; to use it or another, name it with --profile")]
    Profile(String, Distrust),
    #[error(transparent)]
    BadProfile(#[from] ProfileError),
    #[error("{} {}; to load it or another, name it with --library", .0.display(), .1)]
    Library(PathBuf, Distrust),
    #[error("the record names no library file; name one with --library")]
    NoLibrary,
}

/// A recorded target, without all that the user has not vouched for. Commands made from it are safe to run.
pub struct Vetted {
    pub record: TargetRecord,
    pub profile: Result<Profile, Obstacle>,
    /// Why the record's library must not be loaded.
    pub obstacle: Option<Obstacle>,
    /// The recorded variables that the worker will not have.
    pub left_out: BTreeMap<String, String>,
}

impl Vetted {
    /// Fails only if the user's own profile is bad.
    pub fn new(mut record: TargetRecord, run: &Path, given: UserOverrides) -> Result<Self, ProfileError> {
        let profile = match given.profile {
            Some(file) => {
                record.profile = std::path::absolute(&file).unwrap_or(file).display().to_string();
                Ok(vendor::load(&record.profile)?)
            }
            None => recorded_profile(&record.profile, run).inspect_err(|_| record.profile = SOME_PROFILE.into()),
        };
        let left_out = vet_variables(&mut record, given.env, profile.as_ref().is_ok_and(Profile::is_interpreted));
        let obstacle = match given.library {
            Some(file) => {
                record.library = Some(file);
                None
            }
            None if profile.as_ref().is_ok_and(Profile::has_no_file) => {
                record.library = None;
                None
            }
            None => vet_library(&mut record, run, given.may_be_rebuilt).err(),
        };
        Ok(Self { record, profile, obstacle, left_out })
    }

    /// Keeps the loaded files that a program's build line may name, for when the library cannot be loaded to list
    /// them anew. A folder that is not here holds nothing to link with.
    pub fn vet_loaded_files(&mut self, run: &Path) {
        self.record.files.retain(|LoadedFile { path, blake3 }| match check_file(path, blake3.as_deref(), run) {
            Err(Distrust::Absent) => path.parent().is_some_and(|folder| !folder.exists()),
            checked => checked.is_ok(),
        });
    }
}

/// Leaves in `env` what the worker is to be given, and returns what is left out.
fn vet_variables(record: &mut TargetRecord, given: Vec<(String, String)>, is_python: bool) -> BTreeMap<String, String> {
    let is_plain_setting = |name: &str, value: &str| is_plain_setting(name, value, is_python);
    let (mut kept, mut left_out) = (BTreeMap::new(), BTreeMap::new());
    for (name, value) in record.rerun_variables() {
        // The worker inherits the user's own variables in any case.
        match std::env::var(&name).ok().filter(|own| value == HIDDEN || *own == value) {
            Some(own) => kept.insert(name, own),
            None if is_plain_setting(&name, &value) => kept.insert(name, value),
            None => left_out.insert(name, value),
        };
    }
    kept.extend(given);
    left_out.retain(|name, _| !kept.contains_key(name));
    record.defaults.retain(|name, value| is_plain_setting(name, value));
    (record.env, record.variables) = (kept.clone().into_iter().collect(), kept);
    left_out
}

/// Whether a variable only tunes, as `OMP_NUM_THREADS=4` does. Every vendor has variables of its own that name a
/// library to load, a command to run or a log to overwrite, so no list of those could be complete.
///
/// To Python and its frameworks a bare word can be a module to import or a compiler to run, so for them only the
/// variables of the built-in profile count.
fn is_plain_setting(name: &str, value: &str, is_python: bool) -> bool {
    let is_known = |python: Profile| python.variables.iter().chain(python.env.keys()).any(|known| known == name);
    if is_python && !vendor::load("python").is_ok_and(is_known) {
        return false;
    }
    let upper = name.to_ascii_uppercase();
    let is_for_loader = upper.starts_with("LD_") || FILE_ENDINGS.iter().any(|ending| upper.ends_with(ending));
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-+.,:=[]{}()".contains(c);
    let is_number = |word: &str| word.parse::<u64>().is_ok();
    let has_extension = |word: &str| word.split('.').skip(1).any(|part| part.starts_with(char::is_alphabetic));
    let is_file = |word: &str| has_extension(word) || (!is_number(word) && Path::new(word).exists());
    is_shell_name(name) && !is_for_loader && value.chars().all(is_plain) && !value.split([',', ':', '=']).any(is_file)
}

/// A profile can set variables and name files, so the record's word is not enough for one that does.
fn recorded_profile(name: &str, run: &Path) -> Result<Profile, Obstacle> {
    if vendor::is_built_in(name) {
        return Ok(vendor::load(name)?);
    }
    let distrusted = |why| Obstacle::Profile(name.into(), why);
    check_place(Path::new(name), run).map_err(distrusted)?;
    let profile = vendor::load(name)?;
    let is_plain = profile.env.iter().all(|(name, value)| is_plain_setting(name, value, profile.is_interpreted()))
        && profile.runtime_files.iter().all(|file| !file.contains('/'));
    if is_plain { Ok(profile) } else { Err(distrusted(Distrust::LoadsMore)) }
}

fn vet_library(record: &mut TargetRecord, run: &Path, may_be_rebuilt: bool) -> Result<(), Obstacle> {
    let named = record.library.replace(SOME_LIBRARY.into()).ok_or(Obstacle::NoLibrary)?;
    // The loader found a bare name, and the list of loaded files says where.
    let is_bare = named.components().count() == 1;
    let found =
        record.files.iter().find(|file| is_bare && file.blake3.is_some() && file.blake3 == record.library_digest);
    let path = found.map_or(named, |file| file.path.clone());
    let checked =
        if may_be_rebuilt { check_place(&path, run) } else { check_file(&path, record.library_digest.as_deref(), run) };
    // The commands for an absent library are for the machine that has it.
    if matches!(checked, Ok(()) | Err(Distrust::Absent)) {
        record.library = Some(path.clone());
    }
    checked.map_err(|why| Obstacle::Library(path, why))
}

fn check_file(path: &Path, digest: Option<&str>, run: &Path) -> Result<(), Distrust> {
    check_place(path, run)?;
    let digest = digest.ok_or(Distrust::Unhashed)?;
    let hash = blake3::Hasher::new().update_mmap_rayon(path).map_err(|_| Distrust::Absent)?.finalize();
    if hash.to_hex().as_str() == digest { Ok(()) } else { Err(Distrust::Changed) }
}

/// A matching hash shows nothing if whoever wrote the record also supplied the file.
fn check_place(path: &Path, run: &Path) -> Result<(), Distrust> {
    let through_process = path.iter().any(|part| part == "proc") && path.iter().any(|part| part == "cwd");
    if path.is_relative() || through_process {
        return Err(Distrust::Relative);
    }
    let real = path.canonicalize().ok().filter(|real| real.is_file()).ok_or(Distrust::Absent)?;
    let is_another_users = |path: &Path| {
        path.metadata().is_ok_and(|found| ![0, rustix::process::geteuid().as_raw()].contains(&found.uid()))
    };
    // The folder of a link counts too, since the library's dependencies are looked for there.
    for place in path.parent().and_then(|folder| folder.canonicalize().ok()).into_iter().chain([real]) {
        if run.canonicalize().is_ok_and(|run| place.starts_with(run)) {
            return Err(Distrust::InTheRun);
        } else if is_another_users(&place) && is_another_users(&run_file(run)) {
            return Err(Distrust::AnotherUsers);
        }
    }
    Ok(())
}
