"""Compares Badput's report of each folder that capture.py left with what was planted there. It needs no GPU."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gpu_cases import RECORDED, TRACED, Recorded, Traced


def report_of(badput: str, logs: Path) -> Any:
    # The user's cache and mappings must neither help nor be changed.
    with tempfile.TemporaryDirectory() as scratch:
        private = {"XDG_CACHE_HOME": scratch, "XDG_CONFIG_HOME": scratch}
        command = [badput, "report", str(logs), "--format", "json"]
        return json.loads(subprocess.check_output(command, env=os.environ | private))


def trace_faults(case: Traced, truth: Any, report: Any) -> Iterator[str]:
    step = report["step"]
    if step["bound"] not in case.bounds:
        yield f"the verdict is {step['bound']}, and not {case.bounds[0]}"
    if case.word.lower() not in f"{step['finding']} {step['advice']}".lower():
        yield f"the verdict does not mention {case.word!r}"
    if report["steps"]["kept"] != case.steps:
        yield f"there are {report['steps']['kept']} steps, and not {case.steps}"
    for path in report["critical_path"]["steps"]:
        if sum(path["parts_ns"].values()) != path["ns"]:
            yield f"the critical path of step {path['step']} does not sum to its length"
    if case.ranks <= 1:
        yield from operator_faults(truth.get("operators", {}), report)
    if "flops" in truth:
        counted = (step["traced_flops"] or {}).get("per_gpu_second", 0) * report["window"]["seconds"] / case.steps
        if abs(counted / truth["flops"] - 1) > 0.001:
            yield f"a step has {counted:.4g} FLOPs, and not {truth['flops']:.4g}"


def operator_faults(seconds: dict[str, float], report: Any) -> Iterator[str]:
    """PyTorch's own totals hold an operator's copies too."""
    said = {row["name"]: (row["gpu_ns"] + row["copy_ns"]) / 1e9 for row in report["operators"]}
    for name, true in seconds.items():
        if name.startswith("aten::") and abs(said.get(name, 0) - true) > 0.001 * true + 1e-6:
            yield f"{name} took {said.get(name, 0):.6f} s, and PyTorch says {true:.6f} s"


def recording_faults(case: Recorded, truth: Any, report: Any, logs: Path) -> Iterator[str]:
    causes = [incident["category"] for incident in report["incidents"]]
    if causes != ([case.cause] if case.cause else []):
        yield f"the incidents are {causes}"
    findings = [found["cause"] for found in report["slowdowns"]]
    if findings != ([case.finding] if case.finding else []):
        yield f"the slowdowns are {findings}"
    if not case.cause and "badput: " in (logs / "console.log").read_text():
        yield "the recorder printed a warning"
    if truth.get("host_seconds", 0) > truth.get("gpu_seconds", 0) / 10:
        yield "the recorder made the host wait for the GPU"
    events = [json.loads(line) for file in logs.glob("rank0-*.jsonl") for line in file.read_text().splitlines()]
    steps = {str(event["step"]): event for event in events if event["type"] == "step"}
    if missing := truth.get("step_seconds", {}).keys() - steps.keys():
        yield f"{len(missing)} steps were not recorded"
    elif "step_seconds" in truth:
        error = statistics.median(abs(steps[step]["dur"] / true - 1) for step, true in truth["step_seconds"].items())
        if error > 0.01:
            yield f"the median error of a step's length is {error:.1%}"
    if any(steps.get(step, {}).get("loss") != loss for step, loss in truth.get("losses", {}).items()):
        yield "a loss differs from the job's own"


def faults_of(badput: str, folder: Path) -> list[str]:
    kind, name = folder.name.split("-", 1)
    if not (folder / "truth.json").exists():
        return ["the job did not finish; see its console.log"]
    truth, report = json.loads((folder / "truth.json").read_text()), report_of(badput, folder / "logs")
    if kind == "traced":
        return list(trace_faults(TRACED[name], truth, report))
    return list(recording_faults(RECORDED[name], truth, report, folder / "logs"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--badput", default="build/bin/badput", help="the program to test")
    arguments = parser.parse_args()
    folders, right = sorted(arguments.folder.glob("*-*/")), 0
    for folder in folders:
        faults = faults_of(arguments.badput, folder)
        right += not faults
        print(f"{'FAIL' if faults else 'ok':4}  {folder.name}", *faults, sep="\n        ", flush=True)
    print(f"{right} of {len(folders)} cases agree.")
    return 0 if folders and right == len(folders) else 1


if __name__ == "__main__":
    sys.exit(main())
