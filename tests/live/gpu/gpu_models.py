"""The small models and data that the GPU jobs train. All weights and samples are random."""

import time
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as functional
from torch import nn

VOCABULARY, WIDTH, LAYERS, HEADS, LENGTH, BATCH = 8192, 2048, 2, 16, 2048, 8

Step = Callable[[], Any]


class Block(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.qkv = nn.Linear(WIDTH, 3 * WIDTH, bias=False)
        self.out = nn.Linear(WIDTH, WIDTH, bias=False)
        self.up = nn.Linear(WIDTH, 4 * WIDTH, bias=False)
        self.down = nn.Linear(4 * WIDTH, WIDTH, bias=False)

    def forward(self, x: Any) -> Any:
        parts = self.qkv(self.norm1(x)).split(WIDTH, dim=-1)
        q, k, v = (part.unflatten(-1, (HEADS, -1)).transpose(1, 2) for part in parts)
        mixed = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.out(mixed.transpose(1, 2).flatten(2))
        return x + self.down(functional.gelu(self.up(self.norm2(x))))


class Transformer(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Embedding(VOCABULARY, WIDTH)
        self.blocks = nn.Sequential(*(Block() for _ in range(LAYERS)))
        self.head = nn.Linear(WIDTH, VOCABULARY, bias=False)

    def forward(self, tokens: Any) -> Any:
        logits = self.head(self.blocks(self.embedding(tokens)))
        return functional.cross_entropy(logits.flatten(0, 1), tokens.flatten())


def transformer_flops() -> int:
    """Of one step. Causal attention is half of full attention, and its backward pass 2.5 times its forward."""
    products = 6 * BATCH * LENGTH * (LAYERS * 12 * WIDTH * WIDTH + WIDTH * VOCABULARY)
    return products + LAYERS * 7 * BATCH * LENGTH * LENGTH * WIDTH


def transformer(dtype: Any = torch.bfloat16) -> Any:
    with torch.device("cuda"):
        return Transformer().to(dtype)


def tokens(device: str = "cuda") -> Any:
    return torch.randint(VOCABULARY, (BATCH, LENGTH), device=device)


class Layers(nn.Module):  # type: ignore[misc]
    def __init__(self, width: int, depth: int, dtype: Any = torch.bfloat16) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(width, width, device="cuda", dtype=dtype) for _ in range(depth))

    def forward(self, x: Any) -> Any:
        for layer in self.layers:
            x = layer(x).relu()
        return x.mean()


def adam(parameters: Any, **options: Any) -> Any:
    return torch.optim.AdamW(parameters, lr=1e-4, fused=True, **options)


def train(model: Any, optimizer: Any, batch: Any) -> Any:
    optimizer.zero_grad()
    loss = model(batch)
    loss.backward()
    optimizer.step()
    return loss.detach()


def graphed(step: Step) -> Step:
    """Captures a whole step as one CUDA graph, after the three warm-up steps that PyTorch asks for."""
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            step()
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        loss = step()

    def replay() -> Any:
        graph.replay()
        return loss

    return replay


class Batches(torch.utils.data.Dataset):  # type: ignore[misc]
    """Each item is a whole batch, which takes as long to read as the function says for its number."""

    def __init__(self, seconds: Callable[[int], float], count: int) -> None:
        self._seconds, self._count, self._batch = seconds, count, tokens("cpu")

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: int) -> Any:
        time.sleep(self._seconds(index + 1))
        return self._batch


def loader(seconds: Callable[[int], float] = lambda _: 0, count: int = 10000, workers: int = 0) -> Any:
    return torch.utils.data.DataLoader(Batches(seconds, count), batch_size=None, num_workers=workers, pin_memory=True)


def sharded(kind: str, model: Any) -> Any:
    """Wraps the transformer as "ddp", "fsdp" or "fsdp2"."""
    from torch.distributed import fsdp

    if kind == "ddp":
        return nn.parallel.DistributedDataParallel(model)
    if kind == "fsdp":
        policy = fsdp.wrap.ModuleWrapPolicy({Block})
        return fsdp.FullyShardedDataParallel(model, auto_wrap_policy=policy, device_id=0)
    mesh = torch.distributed.init_device_mesh("cuda", (torch.distributed.get_world_size(),))
    for block in model.blocks:
        fsdp.fully_shard(block, mesh=mesh)
    return fsdp.fully_shard(model, mesh=mesh)
