//! The comment that a program begins with: what is wrong, with what, and how to see it.

use super::c_text::comment;
use crate::record::{TargetRecord, shell_assignment};
use crate::report::describe_target;
use crate::text::{path_word, shell_word};
use crate::tools::repro::fault::Fault;
use crate::tools::repro::subject::Subject;
use crate::tools::repro::trust::SOME_LIBRARY;
use crate::vendor::{Profile, Runtime};
use std::path::Path;

pub fn header(subject: &Subject, fault: &Fault, symbol: &str) -> String {
    let target = subject.record;
    let settings: String = target
        .defaults
        .iter()
        .chain(&target.rerun_variables())
        .map(|(name, value)| shell_assignment(name, value) + " ")
        .collect();
    let env = match settings.trim_start_matches('\'').chars().next() {
        None => "",
        Some('-') => "env -- ",
        Some(_) => "env ",
    };
    // No line of a record's own text can then pass for the command to build or to run.
    let indented = |text: &str| text.replace('\n', "\n    ");
    let library = target.banner.iter().fold(describe_target(target), |text, banner| text + "; " + banner);
    let lines = [
        format!("{symbol} breaks the clause `{}` of gemm-cts's contract:", fault.breach.clause),
        format!("    {}", indented(&fault.breach.message)),
        String::new(),
        format!("Library: {}", indented(&library)),
        format!("Case:    {}", fault.summary()),
        format!("Build:   {}", build_command(target, &subject.capabilities.profile)),
        format!("Run:     {env}{settings}./repro"),
        String::new(),
        "The call is in call(). The exit status is 1 while the fault is there, 0 once it is not,".into(),
        "and 2 if the program cannot set itself up.".into(),
    ];
    let notes = subject.caveat.into_iter().flat_map(|caveat| [String::new(), format!("Note: {}.", indented(caveat))]);
    comment(&lines.into_iter().chain(notes).collect::<Vec<_>>().join("\n"))
}

fn build_command(target: &TargetRecord, profile: &Profile) -> String {
    let library = target.library.as_deref().unwrap_or(Path::new(SOME_LIBRARY));
    let link = match library.parent().filter(|folder| !folder.as_os_str().is_empty()) {
        // `-Wl,` would split the folder at a comma.
        Some(folder) => format!("{} -Xlinker -rpath -Xlinker {}", path_word(library), path_word(folder)),
        None if library == Path::new(SOME_LIBRARY) => SOME_LIBRARY.into(),
        None => shell_word(&format!("-l:{}", library.display())),
    };
    let loaded = |start: &str| {
        let has_name =
            |file: &&Path| file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(start.as_bytes()));
        target.files.iter().map(|file| file.path.as_path()).find(has_name)
    };
    let driver = match profile.runtime() {
        Runtime::Host | Runtime::Opencl | Runtime::Framework => String::new(),
        // The library may leave it to its caller to load the runtime.
        Runtime::Cudart => (profile.runtime_files.iter().find_map(|name| loaded(name)))
            .map(|file| format!(" -Wl,--no-as-needed {}", path_word(file)))
            .unwrap_or_default(),
        // A machine without the toolkit has no libcuda.so, and a container keeps its driver apart.
        Runtime::Cuda => {
            let folder = loaded("libcuda.so").and_then(Path::parent);
            folder.map(|folder| format!(" -L {}", path_word(folder))).unwrap_or_default() + " -l:libcuda.so.1"
        }
    };
    // What the library needs in turn may be on a path that only the command to run it gives.
    format!("cc -O1 -pthread -o repro repro.c {link}{driver} -Wl,--allow-shlib-undefined -ldl -lm")
}
