//! What each page takes for granted, and what stands in for its hardware, its placeholders and its hours of work.

type Pairs = &'static [(&'static str, &'static str)];

/// On every page, after its own.
pub const STAND_INS: [(&str, &str); 4] = [
    ("--vendor cublas", "--vendor simulated-blas.yaml"),
    ("--vendor cublaslt", "--vendor simulated-lt.yaml"),
    ("conformance", "conformance/tiles --filter /misaligned-large/f32/"),
    ("workloads", "workloads --filter mixtral-router.mantissa/f32/n=1/"),
];

/// In every sandbox. The profiles count as proven, so that a faulty GPU is not blamed on them.
pub const FILES: [(&str, &str); 3] = [
    ("small.yaml", "cases: [{name: edges, type: f32, m: [16, 17], n: 16, k: 8}]"),
    ("simulated-blas.yaml", "{profile: 1, extends: hipblas, verified: hardware}"),
    ("simulated-lt.yaml", "{profile: 1, extends: hipblaslt, verified: hardware}"),
];

const FAULTY_GPU: Pairs = &[("SIMULATOR_FAULT", "flip")];
const TWO_RUNS: &str = "for run in old new; do gemm-cts bench small.yaml --vendor builtin --out $run; done";
const A_JOB: &str =
    r#"echo 'echo "rocblas-bench -f gemm -r f32_r -m 4 -n 4 -k 4" > "$ROCBLAS_LOG_BENCH_PATH"' > job.sh"#;

#[derive(Default)]
pub struct Scene {
    /// A script that makes the page's files.
    pub before: &'static str,
    pub variables: Pairs,
    /// Words that the page shows, and those that run in their place.
    pub stand_ins: Pairs,
    /// Parts of the commands that meet a fault here, and so exit 1.
    pub finding: &'static [&'static str],
}

pub fn of(page: &str) -> Scene {
    let bare = Scene::default();
    match page {
        "README.md" => Scene { variables: FAULTY_GPU, stand_ins: &[("conformance/thresholds", "smoke")], ..bare },
        "vendors.md" => Scene {
            before: r#"
                cp "$CHECKOUT/vendors/cubecl/strategies.yaml" .
                mkdir -p src/cutlass/include/cutlass/gemm/kernel
                echo '#error' > src/cutlass/include/cutlass/gemm/kernel/default_gemm_grouped.h"#,
            ..bare
        },
        "kernels.md" => {
            Scene { stand_ins: &[("run production", "run production --filter /ragged-experts/f16/")], ..bare }
        }
        "bug-reports.md" => Scene {
            variables: FAULTY_GPU,
            stand_ins: &[("hunt --for 60s", "hunt --for 600s --points 12")],
            finding: &["gemm-cts run", "gemm-cts hunt"],
            ..bare
        },
        "certification.md" => Scene {
            before: r#"
                mkdir .ssh
                ssh-keygen -q -t ed25519 -N '' -f .ssh/id_ed25519
                cp .ssh/id_ed25519.pub vendor.pub
                cp -p .ssh/id_ed25519 KEY
                echo "NAME $(cat vendor.pub)" > allowed_signers
                ln -s single/bundle.tar.gz ."#,
            stand_ins: &[
                ("--vendor mkl", r#"--vendor mkl --library "$MKL""#),
                // The page signs a folder that has no signature yet.
                ("ssh-keygen -Y sign", "rm single/manifest.json.sig; ssh-keygen -Y sign"),
            ],
            ..bare
        },
        "comparing.md" => Scene {
            stand_ins: &[
                ("--json --vendor cublas", "--json --vendor cublas --type f32"),
                ("numerics", "numerics --filter /k=16/"),
                ("1e-5,f16@f16=1e-2", "1e-1"),
            ],
            ..bare
        },
        "diff.md" => Scene {
            before: TWO_RUNS,
            stand_ins: &[
                ("OLD NEW", "old new"),
                ("[--fail-on CLASS,...]", "--fail-on newly-failing"),
                ("[--out diff.md] [--out diff.xml]", "--out diff.md --out diff.xml"),
            ],
            ..bare
        },
        "expectations.md" => Scene { variables: FAULTY_GPU, ..bare },
        "findings.md" => Scene {
            stand_ins: &[("VENDOR", r#"openblas --library "$FAULTY_OPENBLAS""#), ("/CASE/", "/complex-stride/")],
            finding: &["gemm-cts run"],
            ..bare
        },
        "fleet.md" => Scene {
            variables: &[("JOB", "42"), ("SIMULATOR_DEVICES", "8")],
            stand_ins: &[("conformance", "small.yaml"), ("H100", "simulated"), ("'gpu[01-64]'", "$(hostname)")],
            ..bare
        },
        "health.md" => Scene {
            // The built-in loads of `soak` are sized for a real GPU.
            stand_ins: &[("--within 30s", "--within 20s"), ("--for 10m", "small.yaml --for 1s")],
            ..bare
        },
        "reports.md" => Scene {
            before: "
                for run in run openblas blis mkl old new; do gemm-cts run small.yaml --vendor builtin --out $run; done
                gemm-cts history add old",
            stand_ins: &[("RUN...", "old new"), ("TEXT", "edges")],
            ..bare
        },
        "capture.md" => Scene {
            before: A_JOB,
            stand_ins: &[
                ("torchrun --nproc-per-node 8 train.py", "sh job.sh"),
                ("calls.log", r#""$CHECKOUT/tests/logs/cublaslt.log""#),
            ],
            ..bare
        },
        "rollout.md" => Scene {
            before: A_JOB,
            stand_ins: &[("conformance", "small.yaml"), ("python train.py", "sh job.sh")],
            ..bare
        },
        "running.md" => Scene {
            before: r#"cc -O2 -shared -fPIC "$CHECKOUT/tests/libs/planted.c" -o libmy.so"#,
            variables: &[("FAULTS", "d")],
            stand_ins: &[("conformance", "conformance/tiles --filter /every-k/f32/")],
            ..bare
        },
        _ => bare,
    }
}
