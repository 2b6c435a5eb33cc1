"""Runs the GPU jobs, and leaves a folder for each. It needs a CUDA GPU and the frameworks, but not Badput."""

import argparse
import contextlib
import fnmatch
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from gpu_cases import RECORDED, TRACED

HERE = Path(__file__).resolve().parent
RECORDER = HERE.parents[2] / "resources" / "recorder"
TELEMETRY = (
    "timestamp,index,pci.bus_id,name,utilization.gpu,memory.used,memory.total,temperature.gpu,power.draw,clocks.sm,"
    "clocks_throttle_reasons.active"
)
JOB_SECONDS = 100


@contextlib.contextmanager
def telemetry(logs: Path) -> Iterator[None]:
    command = ["nvidia-smi", f"--query-gpu={TELEMETRY}", "--format=csv", "--loop-ms=500"]
    with (logs / f"nvidia-smi-{socket.gethostname()}.csv").open("w") as file:
        with subprocess.Popen(command, stdout=file) as sampler:
            try:
                yield
            finally:
                sampler.terminate()


def run(kind: str, name: str, ranks: int, folder: Path) -> int:
    logs = folder / "logs"
    logs.mkdir(parents=True)
    recorded = kind == "recorded"
    # This is all that `badput record` does to a job's environment.
    environment = {**os.environ, "PYTHONPATH": str(RECORDER)}
    if recorded and name != "overhead":
        environment["BADPUT_RECORD"] = str(logs)
    launcher = ["-m", "torch.distributed.run", f"--nproc-per-node={ranks}", "--master-addr=127.0.0.1"] if ranks else []
    script = HERE / ("jax_job.py" if name.startswith("jax") else f"{kind}_job.py")
    command = ["timeout", "--kill-after=5", str(JOB_SECONDS), sys.executable, *launcher, str(script), name]
    with ((logs if recorded else folder) / "console.log").open("w") as console:
        with telemetry(logs) if recorded else contextlib.nullcontext():
            return subprocess.call(command, cwd=folder, env=environment, stdout=console, stderr=subprocess.STDOUT)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new folder for the results")
    parser.add_argument("cases", nargs="*", default=["*"], help="patterns such as traced-fp32 or 'recorded-*'")
    arguments = parser.parse_args()
    jobs = [("traced", name, case.ranks) for name, case in TRACED.items()]
    jobs += [("recorded", name, case.ranks) for name, case in RECORDED.items()]
    for kind, name, ranks in jobs:
        if any(fnmatch.fnmatch(f"{kind}-{name}", pattern) for pattern in arguments.cases):
            began = time.monotonic()
            status = run(kind, name, ranks, arguments.folder.resolve() / f"{kind}-{name}")
            print(f"{kind}-{name}: exit code {status} after {time.monotonic() - began:.0f} s", flush=True)


if __name__ == "__main__":
    main()
