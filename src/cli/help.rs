//! `gemm-cts --help`, with the commands grouped by job. clap has headings only for flags.

use clap::Command;
use std::fmt::Write;

const JOBS: [(&str, &[&str]); 6] = [
    ("Test a kernel or a library", &["run", "repro", "hunt", "expect", "list", "vendors", "adapter"]),
    ("Certify a library", &["certify", "verify"]),
    ("Compare vendors", &["probe", "bench", "report"]),
    ("Decide on a rollout", &["capture", "import", "diff", "history"]),
    ("Run a fleet", &["health", "soak", "merge"]),
    ("Write suites and profiles, and set up a shell", &["check", "schema", "completions"]),
];

const TERMS: &str = "\
Terms:
  point    One GEMM problem on one entry point of a library. Each has an id
  case     A sweep over sizes, types and layouts, which expands into points
  suite    A YAML file of cases. Some are built in, such as smoke and conformance
  profile  A YAML file that says how to find and call a vendor's library
  target   One library on one device";

pub fn by_job(program: Command) -> Command {
    let (heading, literal) = (program.get_styles().get_header(), program.get_styles().get_literal());
    let mut jobs = String::new();
    for (job, names) in JOBS {
        let _ = writeln!(jobs, "{heading}{job}:{heading:#}");
        for command in names.iter().filter_map(|name| program.find_subcommand(name)) {
            let about = command.get_about().cloned().unwrap_or_default();
            let _ = writeln!(jobs, "  {literal}{:12}{literal:#} {about}", command.get_name());
        }
    }
    let template = format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{jobs}\n`gemm-cts COMMAND --help` lists a command's flags, and `gemm-cts --version` prints the version.{{after-help}}\n\n{TERMS}"
    );
    program.help_template(template)
}
