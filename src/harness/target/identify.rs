//! The digests by which a record tells one stack from another.

use super::Target;
use crate::record::{LoadedFile, TargetRecord};
use rayon::prelude::*;
use std::path::Path;

impl Target {
    /// Does nothing for a target that has its digests. Files that the one before had are not read again.
    pub fn identify(targets: &mut [Self]) {
        let mut previous: Option<&TargetRecord> = None;
        for target in targets {
            if target.record.profile_digest.is_none() {
                let known = |file: &LoadedFile| previous?.files.iter().find(|other| other.path == file.path).cloned();
                match target.record.files.iter().map(known).collect() {
                    Some(files) => target.record.files = files,
                    None => target.hash_files(),
                }
                let profile = serde_json::to_vec(&target.capabilities.profile).expect("plain data serialises");
                target.record.profile_digest = Some(blake3::hash(&profile).to_string());
                target.record.library_digest = library_digest(&target.record);
            }
            previous = Some(&target.record);
        }
    }

    /// Some files are gigabytes long, so they are hashed only when a run is to be recorded.
    fn hash_files(&mut self) {
        let hash = |path: &Path| {
            blake3::Hasher::new().update_mmap_rayon(path).ok().map(|hasher| hasher.finalize().to_string())
        };
        self.record.files.par_iter_mut().for_each(|file| file.blake3 = hash(&file.path));
    }
}

fn library_digest(target: &TargetRecord) -> Option<String> {
    let library = target.library.as_ref()?;
    let is_it = |file: &&LoadedFile| match library.canonicalize() {
        Ok(path) => path == file.path,
        // A bare name, which the loader found.
        Err(_) => {
            file.path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(&*library.to_string_lossy()))
        }
    };
    target.files.iter().find(is_it)?.blake3.clone()
}
