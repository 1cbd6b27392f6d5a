//! Watches which libraries a job loads, to say why no call was seen.

use std::collections::BTreeSet;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

/// Substrings of the file names of BLAS libraries that cannot log their calls, and of those that can.
const WITHOUT_A_LOG: [&str; 6] = ["openblas", "libblis", "libatlas", "libnvpl", "libarmpl", "libblas.so"];
const WITH_A_LOG: [&str; 6] = ["libcublas", "librocblas", "libhipblas", "libmkl", "libdnnl", "libtorch"];

pub struct LoadedLibraries {
    libraries: BTreeSet<String>,
    next_scan: Instant,
    pause: Duration,
}

impl Default for LoadedLibraries {
    fn default() -> Self {
        Self { libraries: BTreeSet::new(), next_scan: Instant::now(), pause: Duration::from_millis(10) }
    }
}

impl LoadedLibraries {
    /// Reads the memory maps of the job's processes. It does so less and less often, since a job loads its libraries early.
    pub fn scan(&mut self, job: u32) {
        if Instant::now() < self.next_scan {
            return;
        }
        self.pause = self.pause.mul_f32(1.2).min(Duration::from_secs(60));
        self.next_scan = Instant::now() + self.pause;
        let mut processes = vec![job.to_string()];
        while let Some(process) = processes.pop() {
            let read = |file: &str| std::fs::read_to_string(format!("/proc/{process}/{file}")).unwrap_or_default();
            let maps = read("maps");
            let names = maps.lines().filter_map(|line| line.rsplit('/').next()).filter(|name| name.contains(".so"));
            let is_known = |name: &&str| WITHOUT_A_LOG.iter().chain(&WITH_A_LOG).any(|part| name.contains(part));
            self.libraries.extend(names.filter(is_known).map(String::from));
            processes.extend(read(&format!("task/{process}/children")).split_whitespace().map(String::from));
        }
    }

    fn loaded(&self, parts: [&str; 6]) -> Option<String> {
        let names = self.libraries.iter().filter(|name| parts.iter().any(|part| name.contains(part)));
        names.cloned().reduce(|list, next| format!("{list}, {next}"))
    }

    pub fn without_a_log(&self) -> Option<String> {
        self.loaded(WITHOUT_A_LOG)
    }

    /// `status` is `None` if the job is still running.
    pub fn advice(&self, status: Option<ExitStatus>) -> String {
        match (status, self.loaded(WITH_A_LOG), self.without_a_log()) {
            (None, ..) => "The job may not have begun to compute: give a longer --for".into(),
            (Some(status), ..) if !status.success() => format!("The job failed ({status}), perhaps before its first product"),
            (_, None, Some(names)) => format!(
                "The job loaded {names}, which has no log. Capture it once on MKL, as with conda's `libblas=*=*mkl` or \
                 LD_PRELOAD=libmkl_rt.so; the suite then runs on any library"
            ),
            (_, Some(names), _) => format!(
                "The job loaded {names}, but logged no product. Kernels of Triton, torch.compile, XLA or CUTLASS bypass \
                 these libraries: capture one run without compiling, or test those kernels with --python"
            ),
            (_, None, None) => "It was not seen to load a library that has a log: cuBLAS, cuBLASLt, rocBLAS, hipBLASLt, MKL or oneDNN. \
                If the command starts the job elsewhere, as docker, ssh, sbatch and srun do, run `gemm-cts capture` there"
                .into(),
        }
    }
}
