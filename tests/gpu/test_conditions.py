"""Each calling condition catches a fault that is planted in a plugin. It needs nvcc, and a GPU from Hopper on."""

import json
import os
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).with_name("conditions_plugin.cu")
# A fault, the points of conformance/device that must find it, and the clauses that they may give.
FAULTS = [
    ("stale-ticket", "context=graph", {"exact", "stateless"}),
    ("own-stream", "context=late-inputs", {"exact"}),
    ("no-wait", "context=late-inputs", {"exact"}),
    ("dirty-shared", "context=competing-kernel", {"exact", "stateless"}),
    ("all-resident", "device/fewer-sms/", {"exact"}),
    ("dirty-workspace", "device/workspace/", {"exact"}),
    ("past-workspace", "device/workspace/", {"completes"}),
    ("atomics", "device/no-atomics-again/", {"repeatable"}),
    ("few-bits", "device/emulated-mantissa/", {"precision"}),
]


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    library = tmp_path_factory.mktemp("plugin") / "libconditions.so"
    flags = ["-arch=native", "-shared", "-Xcompiler", "-fPIC"]
    subprocess.run(["nvcc", *flags, SOURCE, "-o", library], check=True)
    return library


@pytest.fixture
def run(plugin, tmp_path):
    def run(fault, *arguments):
        command = [os.environ["GEMM_CTS"], "run", *arguments, "--strict"]
        command += ["--vendor", "plugin", "--library", plugin, "--out", tmp_path]
        command += ["--env", f"PLUGIN_FAULT={fault}"]
        status = subprocess.run(command, check=False).returncode
        with (tmp_path / "run.jsonl").open() as lines:
            return status, [line for line in map(json.loads, lines) if "id" in line]

    return run


def test_the_correct_plugin_passes_under_every_condition(run):
    status, points = run("", "conformance/device")
    passed = [point["id"] for point in points if point["verdict"] == "pass"]
    assert status == 0
    assert all(any(where in each for each in passed) for _, where, _ in FAULTS)


@pytest.mark.parametrize("fault, where, clauses", FAULTS)
def test_a_fault_is_caught_and_reproduced(run, tmp_path, fault, where, clauses):
    status, points = run(fault, "conformance/device", "--filter", where, "--fail-fast")
    first = next(point for point in points if point["verdict"] == "fail")
    assert status == 1 and first["clause"] in clauses

    folder = tmp_path / "repro"
    command = [os.environ["GEMM_CTS"], "repro", tmp_path, first["id"], "--out", folder]
    subprocess.run(command, check=True)
    program = next(folder.rglob("repro.c"))
    lines = program.read_text().splitlines()
    build = next(line for line in lines if "Build:" in line).partition("Build:")[2]
    subprocess.run(build, shell=True, cwd=program.parent, check=True)
    for name, expected in (fault, 1), ("", 0):
        variables = os.environ | {"PLUGIN_FAULT": name}
        ended = subprocess.run([program.with_suffix("")], env=variables, check=False)
        assert ended.returncode == expected


def test_a_call_that_was_not_emulated_is_no_pass(run):
    _, points = run("native", "conformance/device", "--filter", "emulated/f64/")
    assert points and all("did not emulate" in point["reason"] for point in points)
