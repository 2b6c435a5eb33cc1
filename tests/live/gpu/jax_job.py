"""Trains three wide layers in JAX, under the profiler or the recorder: jax_job.py CASE."""

import json
import sys
import time
from pathlib import Path
from typing import Any

import badput_recorder as recorder
import jax
import jax.numpy as jnp
import numpy
from gpu_cases import STEPS

WIDTH, ROWS = 8192, 8192


def loss_of(weights: list[Any], tokens: Any) -> Any:
    x = jnp.sin(tokens[:, None] + jnp.arange(WIDTH)).astype(jnp.bfloat16)
    for index, layer in enumerate(weights):
        with jax.named_scope(f"layer{index}"):
            x = jax.nn.relu(x @ layer)
    return x.astype(jnp.float32).mean()


def update(weights: list[Any], tokens: Any) -> tuple[list[Any], Any]:
    loss, gradients = jax.value_and_grad(loss_of)(weights, tokens)
    return [layer - 1e-4 * gradient for layer, gradient in zip(weights, gradients)], loss


def main() -> None:
    name, compiled = sys.argv[1], jax.jit(update)
    weights = [jax.random.normal(jax.random.key(seed), (WIDTH, WIDTH), jnp.bfloat16) / 64 for seed in range(3)]
    batch = numpy.arange(ROWS, dtype=numpy.float32)

    def step() -> Any:
        nonlocal weights
        if name == "jax-input":
            time.sleep(0.06)
        weights, loss = compiled(weights, jax.device_put(batch))
        return loss

    ends = []
    for number in range(1, (STEPS if name == "jax" else 8) + 1):
        with recorder.step(number) as current:
            current.loss = float(step())
        ends.append(time.perf_counter())
    seconds = dict(enumerate((end - start for start, end in zip(ends, ends[1:])), 2))
    Path("truth.json").write_text(json.dumps({"step_seconds": seconds if name == "jax" else seconds[8]}))
    if name != "jax":
        with jax.profiler.trace("logs"):
            for number in range(4):
                with jax.profiler.StepTraceAnnotation("train", step_num=number):
                    loss = step()
            loss.block_until_ready()


if __name__ == "__main__":
    main()
