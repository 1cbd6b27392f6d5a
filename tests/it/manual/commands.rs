//! Runs each page's commands that name `gemm-cts`, in order, in a sandbox of its own. The GPU is a simulator.

use super::scenes::{self, Scene};
use super::{Page, ROOT, pages};
use crate::simulators::Installation;
use crate::support::{Outcome, Sandbox, library};

/// The blocks that `plugin.rs`, `python/manual.rs` and `rollout.rs` follow.
const TESTED_ELSEWHERE: [(&str, &str); 4] =
    [("testing-a-kernel.md", "console"), ("python.md", "sh"), ("adding-a-vendor.md", "sh"), ("rollout.md", "console")];

/// The commands that cannot do their work here, each with the reason. They must get as far as exit 3.
const OUT_OF_REACH: [(&str, &str); 4] = [
    ("adapter cutlass", "it needs nvcc and CUTLASS's headers"),
    ("--vendor cutlass", "it needs that adapter, and an NVIDIA GPU"),
    ("--vendor cubecl-cuda", "it needs the CubeCL plugin, and an NVIDIA GPU"),
    ("--vendor cubecl-vulkan", "it needs the CubeCL plugin, which only `ci/test --full` builds"),
];

#[derive(Debug, PartialEq)]
struct Command {
    text: String,
    /// What its comment says, as in `# exits 1`.
    exit: Option<i32>,
}

fn commands_in(language: &str, block: &str) -> Vec<Command> {
    let is_shown = |line: &&str| match language {
        "sh" | "bash" | "shell" => line.split_whitespace().any(|word| word == "gemm-cts"),
        "console" => line.starts_with("$ ") && line.contains(" gemm-cts"),
        "" | "text" => line.starts_with("gemm-cts "),
        _ => false,
    };
    let command = |line: &str| {
        let (text, comment) = line.split_once(" # ").unwrap_or((line, ""));
        let exit = comment.strip_prefix("exits ").map(|rest| rest[..1].parse().unwrap());
        Command { text: text.trim_start_matches("$ ").split_whitespace().collect::<Vec<_>>().join(" "), exit }
    };
    let joined = block.replace("\\\n", " ");
    let lines = joined.lines().filter(|line| !line.starts_with('#') && !line.starts_with("cargo "));
    lines.filter(is_shown).map(command).collect()
}

impl Command {
    /// With stand-ins for whole words.
    fn to_run(&self, scene: &Scene) -> String {
        let replace =
            |line: String, (shown, run): &(&str, &str)| line.replace(&format!(" {shown} "), &format!(" {run} "));
        scene.stand_ins.iter().chain(&scenes::STAND_INS).fold(format!(" {} ", self.text), replace)
    }

    fn expected_exit(&self, scene: &Scene) -> i32 {
        if OUT_OF_REACH.iter().any(|(part, _)| self.text.contains(part)) {
            return 3;
        }
        self.exit.unwrap_or_else(|| scene.finding.iter().any(|part| self.text.contains(part)).into())
    }
}

fn shell(sandbox: &Sandbox, scene: &Scene, script: &str) -> Outcome {
    let mut shell = sandbox
        .shell(&format!("set -e\n{script}"))
        .env("ROCM_PATH", Installation::Rocm7.root())
        .env("CHECKOUT", ROOT)
        .env("FAULTY_OPENBLAS", library::OPENBLAS_CONDA.path())
        .env("MKL", library::MKL.path());
    shell.command.envs(scene.variables.iter().copied());
    shell.finish()
}

/// Returns how many commands ran, or the first that went wrong.
fn follow(page: &Page) -> Result<usize, String> {
    let blocks = page.blocks().filter(|(language, _)| !TESTED_ELSEWHERE.contains(&(page.name(), language)));
    let commands: Vec<_> = blocks.flat_map(|(language, block)| commands_in(language, block)).collect();
    let (sandbox, scene) = (Sandbox::new(), scenes::of(page.name()));
    for (name, text) in scenes::FILES {
        sandbox.write(name, text);
    }
    let steps = commands.iter().map(|command| (command.to_run(&scene), command.expected_exit(&scene)));
    for (script, exit) in [(scene.before.to_owned(), 0)].into_iter().chain(steps) {
        let outcome = shell(&sandbox, &scene, &script);
        if outcome.code != Some(exit) {
            return Err(format!("==== {}: expected exit {exit}\n{outcome}", page.name()));
        }
    }
    Ok(commands.len())
}

#[test]
fn every_command_that_a_page_shows_runs() {
    let outcomes: Vec<_> = pages().iter().map(follow).collect();
    let failures: Vec<_> = outcomes.iter().filter_map(|outcome| outcome.clone().err()).collect();
    assert!(failures.is_empty(), "{}\nA page's files and stand-ins are in scenes.rs.", failures.concat());
    assert!(outcomes.into_iter().flatten().sum::<usize>() >= 35, "too few commands were found");
}

#[test]
fn commands_are_found_in_every_kind_of_block() {
    let command = |text: &str, exit| Command { text: text.into(), exit };
    let script =
        "# gemm-cts runs\ncargo install gemm-cts\nA=1 gemm-cts run \\\n  smoke  # exits 1, and\ngemm-cts # all\n";
    assert_eq!(commands_in("sh", script), [command("A=1 gemm-cts run smoke", Some(1)), command("gemm-cts", None)]);
    assert_eq!(commands_in("console", "$ gemm-cts list\ngemm-cts printed\n"), [command("gemm-cts list", None)]);
    assert_eq!(commands_in("", "gemm-cts hunt\n  rerun: gemm-cts run\n"), [command("gemm-cts hunt", None)]);
    assert_eq!(commands_in("toml", "gemm-cts = \"1\"\n"), []);
}
