"""Profiles three steps of a PyTorch job with a planted bottleneck: traced_job.py CASE."""

import gc
import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from gpu_models import Layers, Step, adam, graphed, loader, sharded, tokens, train, transformer, transformer_flops
from torch import nn

ACTIVE = 3


def steps_of(model: Any, batch: Any, **options: Any) -> Step:
    optimizer = adam(model.parameters(), **options)
    return lambda: train(model, optimizer, batch)


def rows(count: int, width: int, dtype: Any = torch.bfloat16) -> Any:
    return torch.randn(count, width, device="cuda", dtype=dtype)


def healthy() -> Step:
    return steps_of(transformer(), tokens())


def loading(seconds: float, workers: int) -> Step:
    batches = iter(loader(lambda _: seconds, workers=workers))
    model = transformer()
    optimizer = adam(model.parameters())
    return lambda: train(model, optimizer, next(batches).cuda(non_blocking=True))


def own_reader() -> Step:
    """Input that is slow, with no DataLoader to show it."""
    model, batch = transformer(), tokens("cpu")
    optimizer = adam(model.parameters())

    def step() -> None:
        time.sleep(0.08)
        train(model, optimizer, batch.cuda())

    return step


def copying(pinned: bool) -> Step:
    model = Layers(1024, 2)
    optimizer = adam(model.parameters())
    batch = torch.zeros(131072, 1024, dtype=torch.bfloat16, pin_memory=pinned)
    return lambda: train(model, optimizer, batch.cuda(non_blocking=True))


def reading_values() -> Step:
    model = Layers(2048, 12)
    for layer in model.layers:
        layer.register_forward_hook(lambda _layer, _inputs, output: print(output.max().item(), file=sys.stderr))
    train_step = steps_of(model, rows(2048, 2048))

    def step() -> None:
        train_step()
        print([each.grad.norm().item() for each in model.parameters()], file=sys.stderr)

    return step


def tiny() -> Step:
    return steps_of(Layers(64, 16), rows(16, 64), capturable=True)


def products(dtype: Any) -> Step:
    return steps_of(Layers(4096, 3, dtype), rows(8192, 4096, dtype))


class Attention(nn.Module):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        super().__init__()
        self.qkv, self._dtype = nn.Linear(1024, 3072, device="cuda", dtype=torch.bfloat16), dtype

    def forward(self, x: Any) -> Any:
        q, k, v = self.qkv(x).to(self._dtype).view(2, -1, 3, 8, 128).permute(2, 0, 3, 1, 4)
        return nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True).mean()


class Elementwise(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.scale = nn.Parameter(torch.ones(4096, device="cuda"))

    def forward(self, x: Any) -> Any:
        for _ in range(4):
            x = (x * self.scale).tanh() + x
        return x.mean()


def convolutions() -> Step:
    layers = (nn.Conv2d(512, 512, 3, padding=1, bias=False) for _ in range(3))
    model = nn.Sequential(*layers).to("cuda", torch.bfloat16, memory_format=torch.channels_last)
    batch = rows(128 * 56 * 56, 512).view(128, 56, 56, 512).permute(0, 3, 1, 2)
    optimizer = adam(model.parameters())
    return lambda: train(lambda x: model(x)[:, 0].mean(), optimizer, batch)


def collecting() -> Step:
    train_step = healthy()
    kept: list[list[int]] = [[] for _ in range(2_000_000)]

    def step() -> int:
        gc.collect()
        train_step()
        return len(kept)

    return step


def two_optimizers() -> Step:
    model, batch = transformer(), tokens()
    first = adam(model.blocks.parameters())
    second = torch.optim.SGD([*model.embedding.parameters(), *model.head.parameters()], lr=1e-4)

    def step() -> None:
        second.zero_grad()
        train(model, first, batch)
        second.step()

    return step


def parallel(kind: str, backend: str = "nccl") -> Step:
    dist.init_process_group(backend)
    return steps_of(sharded(kind, transformer()), tokens())


SHAPES: dict[str, Any] = {"record_shapes": True}
EVERYTHING = {**SHAPES, "with_stack": True, "with_flops": True, "profile_memory": True}
JOBS: dict[str, tuple[Callable[[], Step], dict[str, Any]]] = {
    "healthy": (healthy, EVERYTHING),
    "healthy-bare": (healthy, {}),
    "compiled": (lambda: steps_of(torch.compile(transformer()), tokens()), SHAPES),
    "slow-loader": (lambda: loading(0.08, 0), {}),
    "slow-workers": (lambda: loading(0.16, 2), {}),
    "fast-workers": (lambda: loading(0.01, 2), {}),
    "own-reader": (own_reader, {}),
    "pageable": (lambda: copying(False), {}),
    "pinned": (lambda: copying(True), {}),
    "item": (reading_values, {}),
    "tiny": (tiny, {}),
    "tiny-graphed": (lambda: graphed(tiny()), {}),
    "fp32": (lambda: products(torch.float32), SHAPES),
    "bf16": (lambda: products(torch.bfloat16), SHAPES),
    "fp32-attention": (lambda: steps_of(Attention(torch.float32), rows(16384, 1024)), SHAPES),
    "bf16-attention": (lambda: steps_of(Attention(torch.bfloat16), rows(16384, 1024)), SHAPES),
    "elementwise": (lambda: steps_of(Elementwise(), rows(32768, 4096, torch.float32)), SHAPES),
    "elementwise-compiled": (lambda: steps_of(torch.compile(Elementwise()), rows(32768, 4096, torch.float32)), SHAPES),
    "convolutions": (convolutions, SHAPES),
    "gc": (collecting, {"with_stack": True}),
    "gc-bare": (collecting, {}),
    "two-optimizers": (two_optimizers, {}),
    "cycles": (healthy, {}),
    "ddp": (lambda: parallel("ddp"), {}),
    "fsdp": (lambda: parallel("fsdp"), {}),
    "fsdp2": (lambda: parallel("fsdp2"), {}),
    "ddp-gloo": (lambda: parallel("ddp", "gloo"), {}),
}


def synchronised_seconds(step: Step, count: int) -> float:
    torch.cuda.synchronize()
    began = time.perf_counter()
    for _ in range(count):
        step()
    torch.cuda.synchronize()
    return (time.perf_counter() - began) / count


def main() -> None:
    name, rank = sys.argv[1], int(os.environ.get("RANK", 0))
    make, options = JOBS[name]
    torch.manual_seed(0)
    step = make()
    synchronised_seconds(step, 3)
    truth: dict[str, Any] = {"step_seconds": synchronised_seconds(step, 6), "operators": {}}
    if name in ("healthy", "compiled"):
        truth["flops"] = transformer_flops()

    def save(profiler: Any) -> None:
        profiler.export_chrome_trace(f"logs/rank{rank}.{profiler.step_num}.json")
        for row in profiler.key_averages():
            if row.device_type == torch.autograd.DeviceType.CPU and row.self_device_time_total:
                truth["operators"][row.key] = truth["operators"].get(row.key, 0) + row.self_device_time_total / 1e6

    cycles = 3 if name == "cycles" else 1
    # Without a schedule there are no ProfilerStep ranges, so only the optimizers show the steps.
    scheduled = name != "two-optimizers"
    schedule = torch.profiler.schedule(wait=1, warmup=2, active=ACTIVE, repeat=cycles) if scheduled else None
    with torch.profiler.profile(schedule=schedule, on_trace_ready=save, **options) as profiler:
        for _ in range(cycles * (3 + ACTIVE) if scheduled else ACTIVE):
            step()
            profiler.step()
    if rank == 0:
        Path("truth.json").write_text(json.dumps(truth, indent=1))
    if dist.is_initialized():
        dist.destroy_process_group()


if __name__ == "__main__":
    main()
