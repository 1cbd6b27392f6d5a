"""Python targets on a real NVIDIA GPU. GEMM_CTS names the binary: GEMM_CTS=gemm-cts pytest tests/gpu"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

KERNELS = Path(__file__).with_name("triton_kernels.py")
EAGER = "mm,mm_widened,addmm,bmm,baddbmm,linear,int_mm,scaled_mm,grouped_mm"


@pytest.fixture
def run(tmp_path):
    def run(*arguments, functions=""):
        """The exit status, and the points that ran."""
        command = [os.environ["GEMM_CTS"], "run", *arguments, "--out", tmp_path]
        command += ["--interpreter", sys.executable]
        command += ["--env", f"GEMM_CTS_FUNCTIONS={functions}"]
        status = subprocess.run(command, check=False).returncode
        with (tmp_path / "run.jsonl").open() as lines:
            points = [line for line in map(json.loads, lines) if "verdict" in line]
        return status, [point for point in points if point["verdict"] != "skip"]

    return run


@pytest.mark.parametrize(
    "vendor, functions", [("torch", EAGER), ("jax", ""), ("cupy", "")]
)
def test_smoke_passes_on_a_framework(run, vendor, functions):
    status, points = run(
        "smoke", "--vendor", vendor, "--device", "cuda", functions=functions
    )
    assert status == 0 and len(points) > 250


@pytest.mark.parametrize(
    "suite",
    ["smoke", "conformance/limits", "conformance/layouts", "conformance/precision"],
)
def test_a_correct_triton_kernel_passes(run, suite):
    status, points = run(suite, "--python", KERNELS, functions="correct,declared_tf32")
    assert status == 0 and len(points) > 100
    assert any(point.get("kernels") == ["product"] for point in points)


@pytest.mark.parametrize(
    "function, suite, case, clauses",
    [
        ("no_mask_on_k", "smoke", "shapes/f16/layout=col,trans=NN", {"reads"}),
        ("no_mask_on_store", "smoke", "shapes/f16/layout=col,trans=NN", {"writes"}),
        ("undeclared_tf32", "conformance/precision", "mantissa-classes", {"precision"}),
        # An offset that has wrapped round may or may not be mapped.
        ("offsets_of_32_bits", "conformance", "huge-lda/", {"exact", "completes"}),
    ],
)
def test_a_mistake_breaks_its_clause(run, function, suite, case, clauses):
    status, points = run(
        suite, "--filter", case, "--fail-fast", "--python", KERNELS, functions=function
    )
    first = next(point for point in points if point["verdict"] == "fail")
    assert status == 1 and clauses & {first["clause"], *first.get("also", [])}


def test_mxfp4_passes_through_dot_scaled(run):
    status, points = run("conformance/scaled", "--python", KERNELS, functions="mxfp4")
    assert status == 0 and points


@pytest.mark.parametrize("scaling", ["row", "1x128+128x128"])
def test_pytorch_passes_with_scales_for_rows_and_blocks(run, scaling):
    arguments = ["conformance/scaled", "--vendor", "torch", "--device", "cuda"]
    arguments += ["--filter", f"shape=384x256x1024,scaling={scaling}/"]
    status, points = run(*arguments, functions="scaled_mm_by_row,scaled_mm_by_block")
    assert status == 0 and points


@pytest.mark.parametrize(
    "function, expected", [("experts", 0), ("experts_of_frozen_sizes", 1)]
)
def test_a_graph_is_replayed_with_new_sizes_of_its_groups(run, function, expected):
    status, points = run("conformance/device", "--python", KERNELS, functions=function)
    assert status == expected and any("context=graph" in each["id"] for each in points)
