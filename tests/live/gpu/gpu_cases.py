"""What is planted in each GPU job, and so what Badput must say of it."""

from dataclasses import dataclass

STEPS, FAULT_STEP = 200, 150
SLOW_STEPS, SLOW_SECONDS = range(81, 121), 0.1


@dataclass(frozen=True)
class Traced:
    bounds: tuple[str, ...]  # The verdicts that are right.
    word: str = ""  # What the report must also mention.
    ranks: int = 0  # With 0 it runs without torchrun.
    steps: int = 3


@dataclass(frozen=True)
class Recorded:
    finding: str = ""
    cause: str = ""
    ranks: int = 0


MATRIX = ("matrix_kernels",)

TRACED = {
    "healthy": Traced(MATRIX),
    "healthy-bare": Traced(MATRIX),
    "slow-loader": Traced(("input",)),
    "slow-workers": Traced(("input",)),
    "fast-workers": Traced(MATRIX),
    "own-reader": Traced(("input",)),
    "pageable": Traced(("input",), "pin"),
    "pinned": Traced(("copies",)),
    "item": Traced(("launches",), "synchroni"),
    "tiny": Traced(("launches",)),
    # The GPU then runs tiny kernels back to back, which no single verdict describes.
    "tiny-graphed": Traced(("launches", "memory_bandwidth", "matrix_kernels")),
    "fp32": Traced(MATRIX, "FP32"),
    "bf16": Traced(MATRIX),
    "fp32-attention": Traced(MATRIX, "FP32"),
    "bf16-attention": Traced(MATRIX),
    "elementwise": Traced(("memory_bandwidth",)),
    "convolutions": Traced(MATRIX),
    "gc": Traced(("launches",), "garbage"),
    "gc-bare": Traced(("launches",)),
    "two-optimizers": Traced(MATRIX),
    "cycles": Traced(MATRIX, steps=9),
    "ddp": Traced(MATRIX, ranks=1),
    "fsdp": Traced(MATRIX, ranks=1),
    "fsdp2": Traced(MATRIX, ranks=1),
    "ddp-gloo": Traced(("communication",), ranks=2),
    "jax-healthy": Traced(MATRIX, steps=4),
    "jax-input": Traced(("input",), steps=4),
    "compiled": Traced(MATRIX),
    "elementwise-compiled": Traced(("memory_bandwidth",)),
}

RECORDED = {
    "plain": Recorded(),
    "synchronised": Recorded(),
    "marked": Recorded(),
    "marked-graph": Recorded(),
    "unmarked-graph": Recorded(),
    "slow-loader": Recorded(finding="data_stall"),
    "hidden-loader": Recorded(),
    "never-waits": Recorded(),
    "overhead": Recorded(),
    "ddp": Recorded(ranks=1),
    "fsdp": Recorded(ranks=1),
    "fsdp2": Recorded(ranks=1),
    "slow-rank": Recorded(finding="straggler", ranks=2),
    "trainer": Recorded(),
    "lightning": Recorded(),
    "jax": Recorded(),
    "compiled": Recorded(),
    "leak": Recorded(cause="oom"),
    "assert": Recorded(cause="software"),
}
