"""Trains under the recorder, and times the same steps by itself: recorded_job.py CASE."""

import atexit
import contextlib
import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import badput_recorder as recorder
import gpu_models as models
import torch
import torch.distributed as dist
from gpu_cases import FAULT_STEP, SLOW_SECONDS, SLOW_STEPS, STEPS
from gpu_models import Layers, adam, graphed, loader, sharded, tokens, train, transformer

RANK = int(os.environ.get("RANK", 0))
truth: dict[str, Any] = {}


class Stopwatch:
    """Notes when the GPU ends each step: by waiting for it, or else with events that are read at the end."""

    def __init__(self, waits: bool = False) -> None:
        self._waits = waits
        self._ends: list[Any] = []

    def step_ended(self) -> None:
        if self._waits:
            torch.cuda.synchronize()
            self._ends.append(time.perf_counter())
        else:
            self._ends.append(torch.cuda.Event(enable_timing=True))
            self._ends[-1].record()

    def finish(self) -> None:
        torch.cuda.synchronize()
        pairs = zip(self._ends, self._ends[1:])
        seconds = [end - start if self._waits else start.elapsed_time(end) / 1000 for start, end in pairs]
        truth["step_seconds"] = dict(enumerate(seconds, 2))


def loop(model: Any, batches: Any = None, before: Callable[[int], Any] = lambda _: None, waits: bool = False) -> None:
    optimizer, watch = adam(model.parameters()), Stopwatch(waits)
    for number, batch in enumerate(batches or loader(count=STEPS), 1):
        before(number)
        loss = train(model, optimizer, batch.cuda(non_blocking=True))
        watch.step_ended()
        if number % 20 == 0 and RANK == 0:
            print(f"{time.strftime('%F %T')} step {number}/{STEPS} loss {loss.item():.4f}", flush=True)
    watch.finish()


def marked(step: Callable[[], Any]) -> None:
    watch = Stopwatch()
    losses = []
    for number in range(1, STEPS + 1):
        with recorder.step(number, tokens=models.BATCH * models.LENGTH) as current:
            current.loss = step()
            losses.append(current.loss.clone())
        watch.step_ended()
    watch.finish()
    truth["losses"] = dict(enumerate(map(float, losses), 1))


def whole_step() -> Callable[[], Any]:
    model, batch = transformer(), tokens()
    optimizer = adam(model.parameters(), capturable=True)
    return lambda: train(model, optimizer, batch)


def replayed() -> None:
    """The optimizer is inside the graph, and the loop has no marks."""
    step = graphed(whole_step())
    for _ in range(STEPS - 3):
        step()
    torch.cuda.synchronize()


def slow(number: int) -> float:
    return SLOW_SECONDS if number in SLOW_STEPS else 0


def parallel(kind: str, backend: str = "nccl") -> None:
    dist.init_process_group(backend)
    loop(sharded(kind, transformer()))
    dist.destroy_process_group()


def slow_rank() -> None:
    """The model is small, so that the two ranks hardly compete for their one GPU."""
    dist.init_process_group("gloo")
    model = torch.nn.parallel.DistributedDataParallel(Layers(256, 2, torch.float32))
    batches = [torch.randn(64, 256)] * STEPS
    loop(model, batches, lambda number: time.sleep(0.03 + (slow(number) if RANK == 1 else 0)))
    dist.destroy_process_group()


def leak() -> None:
    kept, size = [], torch.cuda.get_device_properties(0).total_memory // 1500
    loop(transformer(), loader(), lambda _: kept.append(torch.empty(size, dtype=torch.uint8, device="cuda")))


def bad_token() -> None:
    batches = [tokens("cpu").pin_memory() for _ in range(STEPS)]
    batches[FAULT_STEP - 1][0, 0] = models.VOCABULARY
    loop(transformer(), batches)


def never_waits() -> None:
    """Queues seconds of work, and then times the host's steps behind it. A wait for the GPU would take as long."""
    model, batch = Layers(64, 1), torch.randn(16, 64, device="cuda", dtype=torch.bfloat16)
    optimizer = adam(model.parameters())
    batches = iter(torch.utils.data.DataLoader(range(100)))
    train(model, optimizer, batch)
    torch.cuda.synchronize()
    torch.cuda.set_sync_debug_mode("error")
    began = time.perf_counter()
    torch.cuda._sleep(6_000_000_000)
    for number in range(20):
        with recorder.step() if number >= 10 else contextlib.nullcontext(recorder.Step()) as current:
            next(batches)
            current.loss = train(model, optimizer, batch)
    truth["host_seconds"] = time.perf_counter() - began
    torch.cuda.set_sync_debug_mode("default")
    torch.cuda.synchronize()
    truth["gpu_seconds"] = time.perf_counter() - began


def overhead() -> None:
    """It starts the recorder by itself, after it has timed the same steps without it."""
    small, row = Layers(64, 1), torch.randn(16, 64, device="cuda", dtype=torch.bfloat16)
    optimizer, large = adam(small.parameters()), whole_step()
    batches = iter(torch.utils.data.DataLoader(range(10**6)))

    def empty() -> Any:
        next(batches)
        return train(small, optimizer, row)

    def seconds(step: Callable[[], Any], count: int, marks: bool) -> float:
        times = []
        for _ in range(9):
            torch.cuda.synchronize()
            began = time.perf_counter()
            for _ in range(count):
                with recorder.step() if marks else contextlib.nullcontext(recorder.Step()) as current:
                    current.loss = step()
            torch.cuda.synchronize()
            times.append((time.perf_counter() - began) / count)
        return statistics.median(times)

    seconds(large, 10, False)  # The GPU's clock settles as it warms up.
    for mode in ("unrecorded", "automatic", "marked"):
        if mode == "automatic":
            recorder.start("logs")
        marks = mode == "marked"
        truth[mode] = {"empty": seconds(empty, 300, marks), "transformer": seconds(large, 10, marks)}


def trainer() -> None:
    import transformers

    watch = Stopwatch()

    class Timing(transformers.TrainerCallback):  # type: ignore[misc]
        def on_step_end(self, *_: Any, **__: Any) -> None:
            watch.step_ended()

    config = transformers.LlamaConfig(
        vocab_size=models.VOCABULARY, hidden_size=1024, intermediate_size=4096, num_hidden_layers=2,
        num_attention_heads=8,
    )
    arguments = transformers.TrainingArguments(
        output_dir="output", bf16=True, max_steps=STEPS, per_device_train_batch_size=8, logging_steps=20,
        save_steps=STEPS // 2, report_to="none",
    )
    samples = [{"input_ids": row, "labels": row} for row in tokens("cpu")] * STEPS
    model = transformers.LlamaForCausalLM(config)
    transformers.Trainer(model=model, args=arguments, train_dataset=samples, callbacks=[Timing()]).train()
    watch.finish()


def lightning() -> None:
    import lightning.pytorch as framework

    watch = Stopwatch()

    class Module(framework.LightningModule):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.model = transformer(torch.float32)

        def training_step(self, batch: Any, _index: int) -> Any:
            return self.model(batch)

        def on_train_batch_end(self, *_: Any) -> None:
            watch.step_ended()

        def configure_optimizers(self) -> Any:
            return adam(self.parameters())

    fitter = framework.Trainer(max_epochs=1, precision="bf16-mixed", logger=False, suggest_integrations=False)
    fitter.fit(Module(), loader(count=STEPS))
    watch.finish()


JOBS: dict[str, Callable[[], None]] = {
    "plain": lambda: loop(transformer()),
    "synchronised": lambda: loop(transformer(), waits=True),
    "marked": lambda: marked(whole_step()),
    "marked-graph": lambda: marked(graphed(whole_step())),
    "unmarked-graph": replayed,
    "compiled": lambda: loop(torch.compile(transformer(), mode="reduce-overhead")),
    "slow-loader": lambda: loop(transformer(), loader(slow, STEPS)),
    "hidden-loader": lambda: loop(transformer(), loader(lambda _: 0.01, STEPS)),
    "ddp": lambda: parallel("ddp"),
    "fsdp": lambda: parallel("fsdp"),
    "fsdp2": lambda: parallel("fsdp2"),
    "slow-rank": slow_rank,
    "leak": leak,
    "assert": bad_token,
    "never-waits": never_waits,
    "overhead": overhead,
    "trainer": trainer,
    "lightning": lightning,
}

if __name__ == "__main__":
    torch.manual_seed(0)
    if RANK == 0:
        atexit.register(lambda: Path("truth.json").write_text(json.dumps(truth, indent=1)))
    JOBS[sys.argv[1]]()
