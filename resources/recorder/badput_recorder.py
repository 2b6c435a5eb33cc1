"""Records a training process as Badput events. It needs Python 3.8 and nothing else.

`badput record -o logs -- COMMAND` loads this file into every Python process of a job. To use it by hand:

    import badput_recorder
    badput_recorder.start("logs")

That is all for PyTorch. Other loops mark their parts with step(), data(), waiting() and phase().

The file has four layers. Hooks in the frameworks tell the _Recorder what the process is doing. The _Clock
finds out when the CPU or GPU got to each of those points. The _Ledger adds the times up, and the _Log writes them.
"""

from __future__ import annotations

import atexit
import builtins
import contextlib
import functools
import importlib.util
import io
import json
import numbers
import os
import re
import select
import signal
import socket
import sys
import threading
import time
import traceback
import weakref
from collections import deque
from collections.abc import Mapping
from typing import Any, Callable, ContextManager, Iterator, Sequence, TypeVar, cast

__all__ = ["Step", "data", "describe", "phase", "start", "step", "waiting"]

_WORK, _DATA, _COMM, _PHASE = "compute", "data", "comm", "phase"
_SAVE, _LOAD, _EVAL = "checkpoint_save", "checkpoint_load", "eval"

_MEMORY_EVERY_SECONDS = 10
_SAME_SAVE_SECONDS = 10  # The longest gap between two files of one checkpoint.
_STALL_STEPS, _STALL_SECONDS = 10, 30
_STALL_SECONDS_WITHOUT_STEPS = 300  # Start-up, saves and evaluation have no usual pace.
# A rank that is being stopped has no later chance to say where it stood, so less is enough.
_LAST_STALL_STEPS, _LAST_STALL_SECONDS = 3, 2
_SURVIVED_STEPS = 10  # A signal after which this many steps ran did not end the job.
_BACKLOG_BYTES = 1 << 20
_MESSAGE_BYTES = 15000  # Badput keeps the first 16,000, and a traceback's point is at its end.
_FRAMES = 64

_STATUS_AFTER_SIGNAL: dict[int, str] = {
    signal.SIGHUP: "cancelled",
    signal.SIGINT: "cancelled",
    signal.SIGTERM: "cancelled",
    # Slurm is commonly told to send one of these before it takes the nodes away.
    signal.SIGUSR1: "preempted",
    signal.SIGUSR2: "preempted",
}

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Wrap = Callable[[Callable[..., Any]], Callable[..., Any]]

# ---------------------------------------------------------------------------------------------------------------------
# The public interface. Until the recorder is started, none of it does anything.


class Step:
    """What `with step() as current:` gives. Its fields may be set in the block."""

    def __init__(self, tokens: int | None = None) -> None:
        self.tokens = tokens
        self.loss: Any = None  # A Python number or a torch tensor. A JAX array could not be read without waiting.


def start(folder: str | os.PathLike[str] = "logs") -> None:
    """Records this process into the folder. Later calls do nothing, and neither does one under `badput record`."""
    _install(folder)


def describe(**settings: Any) -> None:
    """Adds Badput settings, such as params=8e9 or tp=8. They override what the recorder finds."""
    _recorder.describe(settings)


@contextlib.contextmanager
def step(number: int | None = None, tokens: int | None = None) -> Iterator[Step]:
    """One training step. It ends with the block, and includes the time since the step or phase before."""
    current = Step(tokens)
    _recorder.begin_marked_step()
    yield current
    _recorder.end_marked_step(number, current)


def data() -> ContextManager[None]:
    """Time spent waiting for a batch."""
    return _inside(_Span(_DATA))


def waiting(operation: str | None = None) -> ContextManager[None]:
    """Time spent in a collective, or otherwise waiting for other ranks."""
    return _inside(_Span(_COMM, operation))


def phase(name: str, step: int | None = None) -> ContextManager[None]:
    """Time that is no part of a step: "checkpoint_save", "checkpoint_load", "eval" or any other name."""
    return _inside(_Span(_PHASE, name, step))


@contextlib.contextmanager
def _inside(span: _Span) -> Iterator[None]:
    depth = _recorder.enter(span)
    try:
        yield
    except BaseException:
        span.ok = False
        raise
    finally:
        _recorder.leave(depth)


# ---------------------------------------------------------------------------------------------------------------------
# Writing

_warned: set[str] = set()


def _warn(text: str, error: BaseException) -> None:
    if text not in _warned:
        _warned.add(text)
        with contextlib.suppress(Exception):  # stderr may be on the same full disk.
            sys.stderr.write(f"badput: {text} ({type(error).__name__}: {error}); the job goes on\n")


def _safely(function: _Function) -> _Function:
    """Guards each way into the recorder: a mistake of its own must never end the job."""

    @functools.wraps(function)
    def guarded(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except Exception as error:
            _warn(f"the recorder failed in {function.__name__}", error)
            return None

    return cast(_Function, guarded)


def _unix_time(moment: float) -> float:
    """Moments are kept on the monotonic clock, so that setting the system's clock changes no duration."""
    return round(moment + time.time() - time.monotonic(), 6)


def _plain(value: Any) -> Any:
    """For values that JSON does not know, such as NumPy's numbers."""
    if isinstance(value, numbers.Real):
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    return str(value)


class _Log:
    """This process's file. Lines are not buffered, since a killed process flushes nothing."""

    def __init__(self, folder: str, rank: int) -> None:
        self.rank = rank
        self.host = socket.gethostname()
        host = re.sub(r"[^\w.-]", "_", self.host)
        launch = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        # Random, because containers repeat host names and process ids. The job's own generators are not touched.
        self._path = os.path.join(folder, f"rank{rank}-{host}-{launch}-{os.urandom(3).hex()}.jsonl")
        self._file: int | None = None
        self._backlog = bytearray()
        self._encode = json.JSONEncoder(separators=(",", ":"), default=_plain).encode

    def write(self, kind: str, fields: dict[str, Any]) -> None:
        known = {key: value for key, value in fields.items() if value is not None}
        # What a full disk refuses is kept for the next try. Steps give way first, so that the end is still told.
        if len(self._backlog) < _BACKLOG_BYTES * (1 if kind in ("step", "metric") else 2):
            self._backlog += self._encode({"type": kind, **known}).encode() + b"\n"
        try:
            if self._file is None:
                os.makedirs(os.path.dirname(self._path), exist_ok=True)
                self._file = os.open(self._path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o666)
            while self._backlog:
                del self._backlog[:os.write(self._file, self._backlog)]
        except OSError as error:
            _warn(f"cannot write {self._path}", error)

    def write_own(self, kind: str, moment: float, **fields: Any) -> None:
        self.write(kind, {"ts": _unix_time(moment), "rank": self.rank, **fields})


# ---------------------------------------------------------------------------------------------------------------------
# Timing


class _Span:
    """Something other than the rank's own work: a wait for data or for other ranks, or a phase."""

    __slots__ = ("kind", "name", "step", "ok", "guessed", "mid_step", "upload")

    def __init__(self, kind: str, name: str | None = None, step: int | None = None, guessed: bool = False) -> None:
        self.kind = kind
        self.name = name  # Of the phase or the collective. A phase without one is not written.
        self.step = step
        self.ok = True
        self.guessed = guessed  # A file was written or read, and it is only assumed to be a checkpoint.
        self.mid_step = False
        self.upload: Any = None  # The future of a save that goes on in the background.


class _Clock:
    """Calls each mark's action, in order, with the moment at which the work got to that mark.

    On a CPU that is now. A GPU runs behind the Python code, so a mark is an event on the training stream, and its
    action is called once a later query() finds it passed. A wait thus counts only as far as it held the GPU up.
    """

    def __init__(self) -> None:
        self.stream: Any = None
        self.capturing = False
        self._marks: deque[tuple[float, Any, Callable[[float], None]]] = deque()
        self._spare_events: list[Any] = []
        self._last_event: Any = None
        self._last_moment = 0.0
        self._broken = False

    def follow(self, device: Any) -> None:
        """Marks go on the stream that is current. It can change: jobs with CUDA graphs warm up on another."""
        if self.capturing:
            return
        if self.stream is None:
            # Events only tell the time between them. An idle stream passes one at once, which ties them to ours.
            self.stream = _torch().cuda.Stream(device)
            self.mark(lambda _: None)
        self.stream = _torch().cuda.current_stream(device)

    def is_behind(self) -> bool:
        return bool(self._marks)

    def mark(self, action: Callable[[float], None]) -> None:
        if self._broken:
            return
        event = None
        now = time.monotonic()
        # While a CUDA graph is captured, recording an event would alter it and a query would spoil it.
        if self.stream is not None and not self.capturing:
            try:
                event = self._spare_events.pop() if self._spare_events else _torch().cuda.Event(enable_timing=True)
                event.record(self.stream)
            except RuntimeError as error:
                self._give_up(error)
                return
        self._marks.append((now, event, action))
        self.catch_up()

    def catch_up(self) -> None:
        while self._marks and not self.capturing:
            moment, event, action = self._marks[0]
            if event is not None:
                try:
                    if not event.query():
                        return
                    if self._last_event is not None:
                        reached = self._last_moment + self._last_event.elapsed_time(event) / 1000
                        # It lies between its recording and now, which keeps the GPU's clock from drifting away.
                        moment = min(max(reached, moment), time.monotonic())
                except RuntimeError as error:
                    self._give_up(error)
                    return
            self._marks.popleft()
            if self._last_event is not None:
                self._spare_events.append(self._last_event)
            self._last_event, self._last_moment = event, max(moment, self._last_moment)
            action(self._last_moment)

    def _give_up(self, error: RuntimeError) -> None:
        """After a CUDA error every call fails. The job meets it at its own next call, and that is recorded."""
        self._broken = True
        self._marks.clear()
        _warn("the GPU can no longer be timed", error)


class _Phase:
    def __init__(self, span: _Span, began: float, ended: float, step: int | None) -> None:
        self.name, self.ok, self.upload = span.name, span.ok, span.upload
        self.began, self.ended, self.step = began, ended, step


class _Ledger:
    """Gives each second to one kind of time, and writes the steps and phases."""

    def __init__(self, lock: ContextManager[Any]) -> None:
        self.log: _Log | None = None
        self.span: _Span | None = None
        self.last_step: int | None = None
        self._lock = lock
        self._pass_began = 0.0
        self._durations: deque[float] = deque(maxlen=21)
        # Phases wait here for the other files of a save, and those before the first step for its number.
        self._phases: deque[_Phase] = deque(maxlen=100)
        self.restart_step(time.monotonic())

    def usual_seconds(self) -> float | None:
        return sorted(self._durations)[len(self._durations) // 2] if self._durations else None

    def restart_step(self, moment: float) -> None:
        self._step_began = self._since = moment
        self._spent = dict.fromkeys((_WORK, _DATA, _COMM, _PHASE), 0.0)

    def _charge(self, moment: float) -> None:
        self._spent[self.span.kind if self.span else _WORK] += moment - self._since
        self._since = moment

    def switch(self, span: _Span | None, moment: float) -> None:
        ending, began = self.span, self._since
        self._charge(moment)
        self.span = span
        if ending and ending.kind == _PHASE:
            if ending.name:
                self._hold(_Phase(ending, began, moment, self.last_step if ending.step is None else ending.step))
            # In mid-step the work so far must be kept. Badput then carves the phase out of the step.
            if not ending.mid_step:
                self.restart_step(moment)
        elif span and span.kind == _DATA:
            self.settle()

    def end_step(self, number: Callable[[], int], tokens: int | None, losses: list[Any], moment: float) -> None:
        self._charge(moment)
        first, self.last_step = self.last_step is None, number()
        if first and self.last_step > 1:
            for held in self._phases:
                if held.name == _LOAD and held.step is None:
                    held.step = self.last_step - 1
        self.write_phases()
        began, spent = self._step_began, self._spent
        self.restart_step(moment)
        self._durations.append(moment - began)
        assert self.log
        self.log.write_own(
            "step",
            began,
            dur=round(moment - began, 6),
            step=self.last_step,
            compute=round(spent[_WORK], 6),
            data=round(spent[_DATA], 6),
            comm=round(spent[_COMM], 6),
            tokens=tokens,
            loss=sum(map(float, losses)) if losses else None,
        )

    def begin_pass(self, moment: float) -> None:
        self._pass_began = moment

    def end_pass(self, moment: float) -> None:
        self._hold(_Phase(_Span(_PHASE, _EVAL), self._pass_began, moment, self.last_step))
        self.restart_step(moment)

    def _hold(self, new: _Phase) -> None:
        last = self._phases[-1] if self._phases else None
        if (
            last
            and (last.name, last.step, last.upload) == (new.name, new.step, None)
            and new.began - last.ended < _SAME_SAVE_SECONDS
        ):
            last.ended, last.ok, last.upload = new.ended, last.ok and new.ok, new.upload
        else:
            self.settle()
            self._phases.append(new)
        if new.upload is not None or new.name not in (_SAVE, _LOAD):
            self.settle()

    def settle(self, _moment: float = 0) -> None:
        """No more files belong to the last save."""
        if self.last_step is not None:
            self.write_phases()

    def settle_if_old(self, now: float) -> None:
        if self._phases and self.span is None and now - self._phases[-1].ended > _SAME_SAVE_SECONDS:
            self.settle()

    def write_phases(self) -> None:
        while self._phases:
            held = self._phases.popleft()
            if held.upload is None:
                self._write_phase(held)
            else:
                # A save that never finishes is not written, or Badput would take it for a checkpoint.
                held.upload.add_done_callback(functools.partial(self._uploaded, held))

    @_safely
    def _uploaded(self, held: _Phase, future: Any) -> None:
        held.ok = not future.cancelled() and future.exception() is None
        with self._lock:
            self._write_phase(held, done=_unix_time(time.monotonic()) if held.ok else None)

    def _write_phase(self, held: _Phase, done: float | None = None) -> None:
        assert self.log
        seconds, ok = round(held.ended - held.began, 6), None if held.ok else False
        self.log.write_own("phase", held.began, dur=seconds, name=held.name, step=held.step, ok=ok, done=done)


# ---------------------------------------------------------------------------------------------------------------------
# What the process is, and what it trains


def _torch() -> Any:
    """The recorder never imports a framework. It only uses those that the job has imported."""
    return sys.modules.get("torch")


def _is_tensor(value: Any) -> bool:
    return _torch() is not None and isinstance(value, _torch().Tensor)


def _readable_later(value: Any) -> Any:
    """A number, or a copy of a tensor that holds its value by the time that the next mark has passed."""
    if isinstance(value, numbers.Real):
        return value
    # Subclasses are left alone: to read a DTensor can take a collective.
    if _is_tensor(value) and type(value) is _torch().Tensor and value.numel() == 1:
        if value.device.type == "cpu" or (value.is_cuda and _recorder.clock.stream is not None):
            return value.detach().to("cpu", non_blocking=True, copy=True)
    return None


def _optimizer_count(optimizer: Any) -> Any:
    """Adam and its kin count their steps for each parameter, and some fused optimizers for each group."""
    for state in (*getattr(optimizer, "state", {}).values(), *optimizer.param_groups):
        if isinstance(state, dict) and "step" in state:
            return _readable_later(state["step"])
    return None


def _process_start() -> float:
    with contextlib.suppress(OSError):  # Only Linux has /proc, and some sandboxes put 0 there.
        with open("/proc/self/stat") as file:
            ticks = int(file.read().rpartition(")")[2].split()[19])
        if ticks:
            return time.monotonic() - (time.clock_gettime(time.CLOCK_BOOTTIME) - ticks / os.sysconf("SC_CLK_TCK"))
    return time.monotonic()


def _torch_place() -> tuple[int, int] | None:
    """The global rank and the number of ranks."""
    torch = _torch()
    if torch and torch.distributed.is_available() and torch.distributed.is_initialized():
        return torch.distributed.get_rank(), torch.distributed.get_world_size()
    return None


def _launcher_place() -> tuple[int, int]:
    for rank, size in (
        ("RANK", "WORLD_SIZE"),
        ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
        ("PMI_RANK", "PMI_SIZE"),
        ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"),
    ):
        if os.environ.get(rank, "").isdecimal() and os.environ.get(size, "").isdecimal():
            return int(os.environ[rank]), int(os.environ[size])
    return 0, 1


def _running_jax() -> Any:
    """Asking JAX anything makes it take the GPUs, so it is asked only if it has done that already."""
    bridge = sys.modules.get("jax._src.xla_bridge")
    return sys.modules["jax"] if bridge and getattr(bridge, "_backends", None) else None


@_safely
def _gpu_place(device: Any) -> dict[str, Any]:
    # Telemetry and the kernel's log number all the host's GPUs, and not only those that the job may see.
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    index = visible.split(",")[device.index].strip() if visible else str(device.index)
    place: dict[str, Any] = {"gpu_index": int(index) if index.isdecimal() else None}
    gpu = _torch().cuda.get_device_properties(device)
    if hasattr(gpu, "pci_bus_id"):
        place["pci"] = f"{gpu.pci_domain_id:04x}:{gpu.pci_bus_id:02x}:{gpu.pci_device_id:02x}.0"
    return place


@_safely
def _hardware(device: Any, ranks: int) -> dict[str, Any]:
    versions = {"python": ".".join(map(str, sys.version_info[:3]))}
    for name in ("torch", "transformers", "accelerate", "lightning", "pytorch_lightning", "jax"):
        if hasattr(sys.modules.get(name), "__version__"):
            versions[name] = str(sys.modules[name].__version__)
    jax = _running_jax()
    if device is not None:
        if _torch().version.cuda:
            versions["cuda"] = _torch().version.cuda
        return {"gpus": ranks, "gpu": _torch().cuda.get_device_properties(device).name, "versions": versions}
    if jax and jax.default_backend() != "cpu":
        return {"gpus": jax.device_count(), "gpu": jax.local_devices()[0].device_kind, "versions": versions}
    return {"versions": versions}


def _count_parameters(model: Any) -> int:
    # The first FSDP leaves each rank a slice of a flat parameter, which remembers the original sizes.
    flats = {id(flat): flat for part in model.modules() for flat in [getattr(part, "_flat_param", None)]}
    flattened = sum(sum(flat._numels) for flat in flats.values() if flat is not None)
    # A DTensor's size is that of the whole. DeepSpeed empties a sharded parameter, and notes its size.
    return flattened + sum(
        getattr(parameter, "ds_numel", parameter.numel())
        for parameter in model.parameters()
        if not getattr(parameter, "_fsdp_flattened", False) and id(parameter) not in flats
    )


def _layout(model: Any) -> dict[str, int]:
    """The sizes of the parallel axes that the model shows. Any other axis is missing from their product."""
    for parameter in model.parameters():
        if hasattr(parameter, "device_mesh"):
            mesh, layout = parameter.device_mesh, {"dp": 1}
            for name, size in zip(mesh.mesh_dim_names or ["dp"] * mesh.ndim, mesh.shape):
                axis = name if name in ("tp", "cp") else "dp"
                layout[axis] = layout.get(axis, 1) * size
            return layout
    if hasattr(model, "process_group"):
        replicas = getattr(model, "_inter_node_pg", None)  # Hybrid sharding has a second group.
        return {"dp": model.process_group.size() * (replicas.size() if replicas else 1)}
    return {}


@_safely
def _model_settings(models: list[Any], optimizer: Any, ranks: int) -> dict[str, Any]:
    found = []
    for model in models:
        layout = _layout(model)
        # A model that does not span all ranks is a pipeline stage or a shard, and its size would mislead.
        if layout.get("dp", 1) * layout.get("tp", 1) * layout.get("cp", 1) == ranks:
            found.append({"params": _count_parameters(model), **(layout if ranks > 1 else {})})
    if not found and optimizer is not None and ranks == 1:
        found.append({"params": sum(each.numel() for group in optimizer.param_groups for each in group["params"])})
    return max(found, key=lambda settings: settings["params"], default={})


def _memory(device: Any) -> dict[str, float]:
    memory = {}
    with contextlib.suppress(OSError), open("/proc/self/statm") as file:
        memory["host_memory_gb"] = round(int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e9, 3)
    if device is not None:
        memory["gpu_memory_gb"] = round(_torch().cuda.memory_reserved(device) / 1e9, 3)
    return memory


def _frames(thread: int) -> list[str]:
    frames = []
    frame = sys._current_frames().get(thread)
    while frame:
        path = frame.f_code.co_filename
        if path != __file__:
            # A library's file is named from its package, and the job's own by its name alone.
            _, library, name = path.rpartition("-packages" + os.sep)
            frames.append(f"{name if library else os.path.basename(path)}:{frame.f_lineno} in {frame.f_code.co_name}")
        frame = frame.f_back
    # Both ends matter: where it waits, and the line of the training loop that led there.
    return frames if len(frames) <= _FRAMES else frames[:_FRAMES // 2] + frames[-_FRAMES // 2:]


# ---------------------------------------------------------------------------------------------------------------------
# The recorder


class _Recorder:
    """The state of one process. It opens its file at the first sign of training, or when a rank fails before that."""

    def __init__(self, folder: str | None) -> None:
        self.folder = folder  # None while nothing is to be recorded.
        self.lock = threading.RLock()
        self.clock = _Clock()
        self.ledger = _Ledger(self.lock)
        self.watcher: _Watcher | None = None
        self.started = _process_start() if folder else 0.0
        self.thread = threading.main_thread().ident or 0
        self.place: tuple[int, int] | None = None
        self.device: Any = None
        self.models: weakref.WeakSet[Any] = weakref.WeakSet()
        self.gradient_operation = "all_reduce"
        self.last_operation: str | None = None
        self._settings: dict[str, Any] = {}
        # Each open span, with the one that its time is charged to: the outermost, as a rule.
        self._spans: list[tuple[_Span, _Span]] = []
        self._active = time.monotonic()

        self.steps = 0
        self.counted_by = "optimizer"  # Or "framework", or "marks" once step() is used.
        self.optimizer_calls = 0
        self.checkpoint_count: int | None = None
        self.scales_gradients = False
        self._optimizer_count: Any = None
        self._in_optimizer = False
        self._lead: Callable[[], Any] = lambda: None
        self._followers: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()
        self._mid_step = False
        self._pass_after: int | None = None  # The steps done when a pass without gradients began.
        self._tokens: int | None = None
        self._losses: list[Any] = []

        self._stall_told = False
        self._memory_told = float("-inf")
        self._error: BaseException | None = None
        self._exit_failed = False
        self._signal: tuple[int, int] | None = None  # Its number, and the steps done by then.

    # Spans

    def is_training_thread(self) -> bool:
        if self.folder is None:
            return False
        if threading.get_ident() == self.thread:
            return True
        # On a GPU, backward() runs on a thread of its own while the training thread waits.
        # Any other thread, such as a prefetcher or a background save, does not hold training up.
        return self.device is not None and _torch()._C._current_graph_task_id() != -1

    @_safely
    def enter(self, span: _Span) -> int | None:
        """Returns what to pass to leave()."""
        return self.push(span) if self.is_training_thread() else None

    def push(self, span: _Span) -> int:
        with self.lock:
            self._active = time.monotonic()
            span.mid_step = self._mid_step
            if span.kind == _PHASE:
                self._pass_after = None
            outer = self._spans[-1][1] if self._spans else None
            # Lightning saves from within its validation loop.
            takes_over = outer is None or (span.kind == _PHASE and span.name != outer.name and not span.guessed)
            self._spans.append((span, span if takes_over or outer is None else outer))
            if takes_over:
                self.clock.mark(functools.partial(self.ledger.switch, span))
            return len(self._spans) - 1

    @_safely
    def leave(self, depth: int | None) -> None:
        if depth is None or depth >= len(self._spans) or self.folder is None:
            return
        with self.lock:
            self._active = time.monotonic()
            charged = self._spans[-1][1]
            del self._spans[depth:]
            outer = self._spans[-1][1] if self._spans else None
            if outer is not charged:
                self.clock.mark(functools.partial(self.ledger.switch, outer))

    def _in_phase(self) -> bool:
        return bool(self._spans) and self._spans[-1][1].kind == _PHASE

    # Steps

    def _begin_training(self, tensor: Any) -> None:
        self.thread = threading.get_ident()
        if self.device is None and tensor is not None and tensor.is_cuda:
            self.device = tensor.device
        self._open()
        self.watch()

    def _follow_stream(self) -> None:
        if self.device is not None:
            self.clock.follow(self.device)

    @_safely
    def still_setting_up(self) -> None:
        """Nothing announces the first step, so it is taken to begin after the last piece of set-up."""
        if self.folder and self.ledger.log is None:
            with self.lock:
                self.thread = threading.get_ident()
                if not self._spans:
                    self.clock.mark(self.ledger.restart_step)

    @_safely
    def loader_started(self) -> None:
        if not self.is_training_thread():
            return
        self.still_setting_up()
        if self.steps and not self._spans and not _torch().is_grad_enabled():
            with self.lock:
                self._pass_after = self.steps
                self.clock.mark(self.ledger.begin_pass)

    @_safely
    def loader_ended(self) -> None:
        """A whole pass over a loader without gradients, between two steps, can only be an evaluation."""
        if self._pass_after == self.steps and not self._mid_step and not self._spans and self.is_training_thread():
            with self.lock:
                self._pass_after = None
                self.clock.mark(self.ledger.end_pass)

    @_safely
    def begin_backward(self, loss: Any) -> int | None:
        """Returns what to pass to leave(), which ends the wait that may begin within backward()."""
        # Before the first optimizer exists, a gradient is no sign of training.
        if self.folder is None or self.clock.capturing or not (self.ledger.log or _optimizer_exists):
            return None
        with self.lock:
            if self.ledger.log is None:
                self._begin_training(loss)
            if not self.is_training_thread():
                return None
            self._active = time.monotonic()
            if not self._mid_step:
                self._mid_step = True
                self._follow_stream()
                self.clock.mark(self.ledger.settle)
            return len(self._spans)

    @_safely
    def before_optimizer(self, optimizer: Any, *_: Any) -> None:
        if self.folder is None or self.clock.capturing or self._in_phase():
            return
        with self.lock:
            self._in_optimizer = True
            if self.steps == 0:
                weights = (each for group in optimizer.param_groups for each in group["params"])
                self._begin_training(next(weights, None))
                self._follow_stream()
                self._optimizer_count = _optimizer_count(optimizer)

    @_safely
    def after_optimizer(self, optimizer: Any, *_: Any) -> None:
        # An optimizer that wraps another, or calls its base class, ends twice. The inner end counts.
        if not self._in_optimizer or not self.is_training_thread():
            return
        self._in_optimizer = False
        self.optimizer_calls += 1
        if self.counted_by != "optimizer":
            return
        self._mid_step = False
        # Of several optimizers the first one leads, until it is dropped or another steps twice without it.
        if self._lead() is None or self._followers.get(optimizer) == self.steps:
            self._lead = weakref.ref(optimizer)
            self._followers.pop(optimizer, None)
        if self._lead() is optimizer:
            self.end_step(None)
        else:
            self._followers[optimizer] = self.steps

    @_safely
    def optimizer_skipped(self, optimizer: Any) -> None:
        """The gradients overflowed. It is a step all the same, as it is to the loop that counts them."""
        if self.counted_by == "optimizer" and self._mid_step and optimizer not in self._followers:
            self.before_optimizer(optimizer)
            self._in_optimizer = False
            self.end_step(None)

    @_safely
    def begin_marked_step(self) -> None:
        if self.folder is None:
            return
        with self.lock:
            if self.counted_by != "marks":
                self.counted_by = "marks"
                torch = _torch()
                if torch and torch.cuda.is_initialized():
                    self.device = self.device or torch.device("cuda", torch.cuda.current_device())
                self._begin_training(None)
                self._follow_stream()
                self.clock.mark(self.ledger.restart_step)
            self._follow_stream()
            self._mid_step = True
            self.clock.mark(self.ledger.settle)

    @_safely
    def end_marked_step(self, number: int | None, marked: Step) -> None:
        if self.folder:
            self.add_batch(marked.tokens, marked.loss)
            self.end_step(number)

    @_safely
    def framework_began(self, model: Any) -> None:
        if self.folder and self.counted_by != "marks":
            with self.lock:
                self.counted_by = "framework"
                self.models.add(model)
                self._begin_training(next(model.parameters(), None))
                self._follow_stream()
                self.clock.mark(self.ledger.restart_step)

    def framework_ended(self) -> None:
        if self.counted_by == "framework":
            self.counted_by = "optimizer"

    def add_batch(self, tokens: int | None, loss: Any) -> None:
        if tokens is not None:
            self._tokens = (self._tokens or 0) + tokens
        loss = None if self.clock.capturing else _readable_later(loss)
        if loss is not None:
            self._losses.append(loss)

    def end_step(self, given: int | None) -> None:
        with self.lock:
            tokens, losses, self._tokens, self._losses = self._tokens, self._losses, None, []
            self._active = time.monotonic()
            self._mid_step = self._exit_failed = False
            self.steps += 1
            number = self._next_number if given is None else lambda: int(given or 0)
            self.clock.mark(functools.partial(self.ledger.end_step, number, tokens, losses))
            if self.steps == 1:
                self._write_run()

    def _next_number(self) -> int:
        """Called once the GPU has finished the step, as the optimizer's count may have been copied from there."""
        if self.ledger.last_step is not None:
            return self.ledger.last_step + 1
        saved = self.checkpoint_count or 0
        if self._optimizer_count is None:
            return saved + 1
        counted = int(self._optimizer_count)
        # The optimizer does not count skipped steps. A checkpoint's number that is twice as high counts batches.
        return (saved if self.scales_gradients and counted < saved < 2 * counted else counted) + 1

    # The file

    def _open(self) -> _Log:
        if self.ledger.log is None:
            assert self.folder
            self.place = _torch_place() or self.place
            jax = _running_jax()
            if self.place is None and jax and jax.process_count() > 1:
                self.place = jax.process_index(), jax.process_count()
            self.place = self.place or _launcher_place()
            log = self.ledger.log = _Log(self.folder, self.place[0])
            gpu = _gpu_place(self.device) if self.device is not None else None
            log.write_own("rank", self.started, host=log.host, **(gpu or {}))
            log.write_own("job", self.started, host=log.host, event="start", job_id=os.environ.get("SLURM_JOB_ID"))
        return self.ledger.log

    @_safely
    def describe(self, settings: dict[str, Any]) -> None:
        with self.lock:
            self._settings.update(settings)
            if self.folder and self.steps:
                self._write_run(time.monotonic())

    def _write_run(self, since: float | None = None) -> None:
        log = self._open()
        assert self.place
        if log.rank == 0:
            ranks = self.place[1]
            hardware = _hardware(self.device, ranks) or {}
            model = _model_settings(list(self.models), self._lead(), ranks) or {}
            if "gpus" not in hardware:
                # Badput would take the product of the layout for a number of GPUs.
                model = {"params": model.get("params")}
            log.write("run", {"ts": _unix_time(since or self.started), **hardware, **model, **self._settings})

    # Stalls and endings

    @_safely
    def watch(self) -> None:
        if self.folder and self.watcher is None:
            self.watcher = _Watcher(self)

    @_safely
    def tick(self) -> None:
        """The watcher calls this a few times a second."""
        with self.lock:
            if self.folder is None:
                return
            now = time.monotonic()
            self._catch_up()
            self.ledger.settle_if_old(now)
            stalled = now - self._active > self._stall_seconds(_STALL_STEPS, _STALL_SECONDS)
            if stalled and not self._stall_told:
                self._write_stack()
            self._stall_told = stalled
            if self.ledger.log and now - self._memory_told >= _MEMORY_EVERY_SECONDS:
                self._memory_told = now
                self.ledger.log.write_own("metric", now, **_memory(self.device))

    def _catch_up(self) -> None:
        if self.clock.is_behind() and not self.clock.capturing:
            if threading.get_ident() != self.thread:
                # A new thread starts on GPU 0, where its first query would take memory for a context.
                with contextlib.suppress(RuntimeError):  # The query reports a broken GPU.
                    _torch().cuda.set_device(self.device)
            self.clock.catch_up()

    def _stall_seconds(self, steps: int, at_least: float) -> float:
        if _stall_setting:
            return _stall_setting
        usual = self.ledger.usual_seconds()
        if usual is None or self._in_phase():
            at_least = _STALL_SECONDS_WITHOUT_STEPS
        return max(steps * (usual or 0), at_least)

    def _write_stack(self) -> None:
        # A GPU waits in a collective long after the Python code has left it.
        waits = [span for span, _ in self._spans] + [self.ledger.span]
        operation = next((span.name for span in reversed(waits) if span and span.kind == _COMM), None)
        log, frames = self._open(), _frames(self.thread)
        log.write_own(
            "stack", time.monotonic(), host=log.host, step=self.ledger.last_step, operation=operation, frames=frames
        )

    def _write_fault(self, message: str) -> None:
        log = self._open()
        self._catch_up()
        self.ledger.write_phases()
        message = message.encode(errors="replace")[-_MESSAGE_BYTES:].decode(errors="ignore")
        log.write_own("fault", time.monotonic(), host=log.host, message=message)

    @_safely
    def signalled(self, number: int) -> None:
        with self.lock:
            # A rank that has failed is often stopped before it can exit, which tells nothing new.
            if self.folder is None or self._error is not None:
                return
            self._signal = number, self.steps
            self._catch_up()
            if time.monotonic() - self._active > self._stall_seconds(_LAST_STALL_STEPS, _LAST_STALL_SECONDS):
                self._write_stack()
            self._write_fault(f"Signal {number} ({signal.Signals(number).name}) received by PID {os.getpid()}")

    @_safely
    def raised(self, error: BaseException) -> None:
        with self.lock:
            if self.folder and self.watcher and error is not self._error:
                self._error = error
                report = traceback.TracebackException.from_exception(error)
                report.stack[:] = [frame for frame in report.stack if frame.filename != __file__]
                self._write_fault("".join(report.format()).strip())

    @_safely
    def exiting(self, code: object, handling: BaseException | None) -> None:
        if threading.get_ident() in (self.thread, threading.main_thread().ident):
            self._exit_failed = code not in (None, 0)
            # torch.multiprocessing, Hydra and Lightning catch the job's exception, and then call sys.exit(1).
            if self._exit_failed and handling is not None and not isinstance(handling, SystemExit):
                self.raised(handling)

    def _status(self) -> str:
        if self._signal and self.steps - self._signal[1] < _SURVIVED_STEPS:
            return _STATUS_AFTER_SIGNAL[self._signal[0]]
        if isinstance(self._error, KeyboardInterrupt):
            return "cancelled"
        return "failed" if self._error is not None or self._exit_failed else "completed"

    @_safely
    def finish(self) -> None:
        with self.lock:
            log = self.ledger.log
            if self.folder is None or log is None:
                return
            status = self._status()
            # The last step may still be running on the GPU. The job is over, so this holds nothing up.
            deadline = time.monotonic() + (5 if status == "completed" else 0)
            self._catch_up()
            while self.clock.is_behind() and time.monotonic() < deadline:
                time.sleep(0.005)
                self._catch_up()
            self.ledger.write_phases()
            if self.steps == 0:
                self._write_run()
            log.write_own("job", time.monotonic(), host=log.host, event="end", status=status)
            self.folder = None


_recorder = _Recorder(None)
_installed = False
_optimizer_exists = False
_stall_setting: float | None = None

# ---------------------------------------------------------------------------------------------------------------------
# Signals, exceptions and exits

_get_handler, _set_handler = signal.getsignal, signal.signal


class _Watcher:
    """A thread that notices stalls and signals, also while the training thread is stuck in compiled code.

    Python runs a signal's handler only when the main thread comes back, but it writes the number to the
    wake-up pipe at once. So the job's own handlers are left as they are, and only the default action is replaced.
    """

    def __init__(self, recorder: _Recorder) -> None:
        self._recorder = recorder
        self._dying = threading.Lock()
        self._pipe, self._wakeup = os.pipe()
        os.set_blocking(self._pipe, False)
        os.set_blocking(self._wakeup, False)
        self._hears_signals = False
        if threading.current_thread() is threading.main_thread():
            self._take_signals()
        _watch_exits()
        threading.Thread(target=self._run, name="badput-recorder", daemon=True).start()

    @_safely
    def _take_signals(self) -> None:
        import ctypes

        # The signal module neither sees handlers that compiled code has set, nor sets any from another thread.
        handler, number = ctypes.c_void_p, ctypes.c_int
        get_native = ctypes.PYFUNCTYPE(handler, number)(("PyOS_getsig", ctypes.pythonapi))
        self._set_native = ctypes.PYFUNCTYPE(handler, number, handler)(("PyOS_setsig", ctypes.pythonapi))
        previous = signal.set_wakeup_fd(self._wakeup, warn_on_full_buffer=False)
        if previous != -1:  # There is only one, and an event loop has it.
            signal.set_wakeup_fd(previous)
            return
        self._hears_signals = True

        def hiding(original: Callable[..., Any]) -> Callable[..., Any]:
            # Lightning, for one, calls the handler that it replaces. It must find none, as it would without us.
            def wrapper(*args: Any, **kwargs: Any) -> Any:
                found = original(*args, **kwargs)
                return signal.SIG_DFL if found == self._die else found

            return wrapper

        _patch([signal], "signal", hiding)
        _patch([signal], "getsignal", hiding)
        for each in _STATUS_AFTER_SIGNAL:
            if not get_native(each):
                _set_handler(each, self._die)

    def leave_child_alone(self) -> None:
        """Without this, a forked worker's signals would be taken for the parent's."""
        if self._hears_signals:
            signal.set_wakeup_fd(-1)
            for number in _STATUS_AFTER_SIGNAL:
                if _get_handler(number) == self._die:
                    _set_handler(number, signal.SIG_DFL)

    def _run(self) -> None:
        # select() itself fails on the high descriptors of a job with many open files.
        poller = select.poll()
        poller.register(self._pipe, select.POLLIN)
        while True:
            if any(events != select.POLLIN for _, events in poller.poll(500)):
                return  # The job has closed our pipe.
            self.read_signals()
            self._recorder.tick()

    @_safely
    def read_signals(self) -> None:
        with contextlib.suppress(BlockingIOError):
            for number in os.read(self._pipe, 256):
                if number in _STATUS_AFTER_SIGNAL and _get_handler(number) == self._die:
                    self._die(number)
                elif number in _STATUS_AFTER_SIGNAL:
                    self._recorder.signalled(number)

    def _die(self, number: int, _frame: Any = None) -> None:
        """Records the end, and lets the signal do what it does by default. Either thread may get here first."""
        if not self._dying.acquire(blocking=False):
            # The watcher is at it. The job must not run on meanwhile, and the timer bounds the wait.
            time.sleep(5)
            return
        try:
            self._set_native(number, None)
            # A disk that hangs must not keep the process alive.
            threading.Timer(2, os.kill, (os.getpid(), number)).start()
            self._recorder.signalled(number)
            self._recorder.finish()
        finally:
            os.kill(os.getpid(), number)


def _watch_exits() -> None:
    previous_hook = sys.excepthook

    def excepthook(kind: type[BaseException], error: BaseException, trace: Any) -> None:
        _recorder.raised(error)
        previous_hook(kind, error, trace)

    def noting_code(original: Callable[..., Any]) -> Callable[..., Any]:
        # Python does not tell its exit handlers the exit code.
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            _recorder.exiting(args[0] if args else kwargs.get("code"), sys.exc_info()[1])
            return original(*args, **kwargs)

        return wrapper

    def printing_error(*_: Any, **__: Any) -> None:
        # multiprocessing catches a child's exception and prints it. In newer Pythons no exit handler sees it.
        _kind, error, trace = sys.exc_info()
        if error and trace and trace.tb_frame.f_globals.get("__name__") == "multiprocessing.process":
            _recorder.raised(error)

    sys.excepthook = excepthook
    _patch([sys], "exit", noting_code)
    if hasattr(builtins, "exit"):
        _patch([builtins], "exit", noting_code)
    processes = sys.modules.get("multiprocessing")
    if processes and processes.parent_process():
        _patch([traceback], "print_exc", _before(printing_error))
        # A forked rank skips the exit handlers. This runs instead, and in older Pythons sees the exception itself.
        importlib.import_module("multiprocessing.util").Finalize(None, _at_exit, exitpriority=-100)


@_safely
def _at_exit() -> None:
    if _recorder.folder and _recorder.watcher:
        _recorder.watcher.read_signals()
        # The job may have replaced our excepthook. At a prompt, the last error is not what ended the process.
        error = getattr(sys, "last_value", None) or sys.exc_info()[1]
        if error is not None and not isinstance(error, SystemExit) and not hasattr(sys, "ps1"):
            _recorder.raised(error)
        _recorder.finish()


_forking = threading.local()


def _before_fork() -> None:
    # A signal must not reach the child while it still has the parent's wake-up pipe.
    _forking.mask = signal.pthread_sigmask(signal.SIG_BLOCK, _STATUS_AFTER_SIGNAL)


def _after_fork() -> None:
    signal.pthread_sigmask(signal.SIG_SETMASK, _forking.mask)


@_safely
def _after_fork_in_child() -> None:
    global _recorder
    parent = _recorder
    try:
        # The child of a rank is a helper. The child of a launcher may become a rank.
        _recorder = _Recorder(None if parent.watcher else parent.folder)
        if parent.watcher:
            parent.watcher.leave_child_alone()
    finally:
        _after_fork()


# ---------------------------------------------------------------------------------------------------------------------
# Hooks


def _patch(owners: Sequence[Any], name: str, wrap: _Wrap) -> None:
    """The owners are all the modules that export one function. They must agree, or it could not be pickled."""
    try:
        original = getattr(owners[0], name)
        wrapper = functools.wraps(original)(wrap(original))
        for owner in owners:
            setattr(owner, name, wrapper)
    except (AttributeError, TypeError) as error:
        _warn(f"cannot record {name} in this version of {owners[0].__name__}", error)


def _timed(kind: str, name: str | None = None) -> _Wrap:
    def wrap(original: Callable[..., Any]) -> Callable[..., Any]:
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            span = _Span(kind, name)
            depth = _recorder.enter(span)
            try:
                return original(*args, **kwargs)
            except BaseException:
                span.ok = False
                raise
            finally:
                _recorder.leave(depth)

        return wrapper

    return wrap


def _before(action: Callable[..., None]) -> _Wrap:
    """The action gets the call's arguments."""
    guarded = _safely(action)

    def wrap(original: Callable[..., Any]) -> Callable[..., Any]:
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            guarded(*args, **kwargs)
            return original(*args, **kwargs)

        return wrapper

    return wrap


def _after(action: Callable[..., None]) -> _Wrap:
    """The action gets the call's result, and then its arguments."""
    guarded = _safely(action)

    def wrap(original: Callable[..., Any]) -> Callable[..., Any]:
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            result = original(*args, **kwargs)
            guarded(result, *args, **kwargs)
            return result

        return wrapper

    return wrap


def _fetching(original: Callable[..., Any]) -> Callable[..., Any]:
    def wrapper(self: Any) -> Any:
        depth = _recorder.enter(_Span(_DATA))
        try:
            try:
                return original(self)
            finally:
                _recorder.leave(depth)
        except StopIteration:
            _recorder.loader_ended()
            raise

    return wrapper


def _saving(original: Callable[..., Any]) -> Callable[..., Any]:
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        # Before any step it is a cache. A lone tensor is a dump, and pickle saves each tensor to memory.
        if not _recorder.steps or (args and _is_tensor(args[0])) or _in_memory(args, kwargs):
            return original(*args, **kwargs)
        with _inside(_Span(_PHASE, _SAVE, guessed=True)):
            return original(*args, **kwargs)

    return wrapper


def _saving_in_background(original: Callable[..., Any]) -> Callable[..., Any]:
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        span = _Span(_PHASE, _SAVE)
        with _inside(span):
            result = original(*args, **kwargs)
            span.upload = getattr(result, "upload_completion", result)
        return result

    return wrapper


def _loading(original: Callable[..., Any]) -> Callable[..., Any]:
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        # Once training runs, what is loaded is data.
        if _recorder.steps or _in_memory(args, kwargs):
            return original(*args, **kwargs)
        with _inside(_Span(_PHASE, _LOAD, guessed=True)):
            result = original(*args, **kwargs)
        # torch.distributed.checkpoint fills its argument.
        _note_checkpoint_count(args[0] if result is None and args else result)
        return result

    return wrapper


def _in_memory(args: Sequence[Any], kwargs: dict[str, Any]) -> bool:
    return any(isinstance(each, io.BytesIO) for each in (*args, *kwargs.values()))


@_safely
def _note_checkpoint_count(content: Any) -> None:
    """SGD counts no steps, and some jobs do not restore their optimizer."""
    if isinstance(content, dict) and _recorder.is_training_thread():
        for key in ("global_step", "step", "iteration", "iter_num"):
            if type(content.get(key)) is int:
                _recorder.checkpoint_count = content[key]
                return


def _backward(original: Callable[..., Any]) -> Callable[..., Any]:
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        loss = _first_tensor(args[0] if args else kwargs.get("tensors"))
        depth = _recorder.begin_backward(loss)
        hook = None if depth is None or loss is None else _time_gradient_wait(loss)
        try:
            return original(*args, **kwargs)
        finally:
            _recorder.leave(depth)
            if hook is not None:
                hook.remove()

    return wrapper


def _first_tensor(tensors: Any) -> Any:
    first = tensors[0] if isinstance(tensors, (list, tuple)) and tensors else tensors
    return first if _is_tensor(first) else None


@_safely
def _time_gradient_wait(loss: Any) -> Any:
    """DDP and FSDP wait for the other ranks' gradients in a callback that autograd runs after all its own work.

    Callbacks run in the order in which they were queued. Ours is queued by the very first gradient, so it runs
    just before theirs: from there to the end of backward(), the rank only waits.
    """
    if not _recorder.place or _recorder.place[1] == 1 or not loss.requires_grad:
        return None
    # Compiled autograd would trace the hook into its graph.
    if getattr(sys.modules.get("torch._dynamo.compiled_autograd"), "compiled_autograd_enabled", False):
        return None

    @_safely
    def begin_wait() -> None:
        _recorder.push(_Span(_COMM, _recorder.gradient_operation))

    @_safely
    def queue(_gradient: Any) -> None:
        _torch().autograd.Variable._execution_engine.queue_callback(begin_wait)

    return loss.register_hook(queue)


def _scaler_step(original: Callable[..., Any]) -> Callable[..., Any]:
    def wrapper(self: Any, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        calls, _recorder.scales_gradients = _recorder.optimizer_calls, True
        result = original(self, optimizer, *args, **kwargs)
        if _recorder.optimizer_calls == calls:
            _recorder.optimizer_skipped(optimizer)
        return result

    return wrapper


# The methods of a process group, which all of torch.distributed's functions call. The functions themselves must
# stay as they are, since torch.compile knows them by their identity.
_COLLECTIVES = {
    "all_reduce": ("allreduce", "allreduce_coalesced"),
    "all_gather": ("allgather", "_allgather_base", "allgather_coalesced", "allgather_into_tensor_coalesced"),
    "reduce_scatter": ("reduce_scatter", "_reduce_scatter_base", "reduce_scatter_tensor_coalesced"),
    "all_to_all": ("alltoall", "alltoall_base"),
    "barrier": ("barrier", "monitored_barrier"),
    "recv": ("recv", "recv_anysource"),
    **{name: (name,) for name in ("broadcast", "reduce", "gather", "scatter", "send")},
}


def _collective(method: str, operation: str | None) -> _Wrap:
    """Without an operation it is a wait, which is taken to be for the collective that was started last."""

    def wrap(original: Callable[..., Any]) -> Callable[..., Any]:
        def wrapper(self: Any, *args: Any, **kwargs: Any) -> Any:
            depth = _recorder.enter(_Span(_COMM, operation or _recorder.last_operation))
            if operation and depth is not None:
                _recorder.last_operation = operation
            try:
                return original(self, *args, **kwargs)
            finally:
                _recorder.leave(depth)

        # pybind11 tells by the calling frame's name that a Python subclass is calling its base, and else recurses.
        wrapper.__code__ = wrapper.__code__.replace(co_name=method)
        return wrapper

    return wrap


def _stream_wait(original: Callable[..., Any]) -> Callable[..., Any]:
    """FSDP runs its collectives on other streams. They cost time only where the training stream waits for them."""

    def wrapper(self: Any, *args: Any, **kwargs: Any) -> Any:
        caller = sys._getframe(1)
        if caller.f_code.co_name == "wait_stream" and caller.f_back:
            caller = caller.f_back
        stream = _recorder.clock.stream
        if stream is None or self != stream or ".fsdp." not in caller.f_globals.get("__name__", ""):
            return original(self, *args, **kwargs)
        depth = _recorder.enter(_Span(_COMM, _recorder.last_operation))
        try:
            return original(self, *args, **kwargs)
        finally:
            _recorder.leave(depth)

    return wrapper


def _hook_torch(torch: Any) -> None:
    def optimizer_made(*_: Any, **__: Any) -> None:
        global _optimizer_exists
        _optimizer_exists = True
        _recorder.still_setting_up()

    def set_capturing(value: bool) -> Callable[..., None]:
        def action(*_: Any, **__: Any) -> None:
            with _recorder.lock:
                _recorder.clock.capturing = value

        return action

    optimizers = sys.modules["torch.optim.optimizer"]
    optimizers.register_optimizer_step_pre_hook(lambda *args: _recorder.before_optimizer(*args))
    optimizers.register_optimizer_step_post_hook(lambda *args: _recorder.after_optimizer(*args))
    _patch([optimizers.Optimizer], "__init__", _after(optimizer_made))
    _patch([torch.autograd], "backward", _backward)
    # It moved in PyTorch 2.3.
    _patch([getattr(torch.amp, "GradScaler", None) or torch.cuda.amp.GradScaler], "step", _scaler_step)

    loaders = torch.utils.data.dataloader
    _patch([loaders._BaseDataLoaderIter], "__next__", _fetching)
    _patch([loaders.DataLoader], "__iter__", _timed(_DATA))  # Each epoch starts its workers anew.
    _patch([loaders.DataLoader], "__iter__", _before(lambda _: _recorder.loader_started()))

    _patch([torch.serialization, torch], "save", _saving)
    _patch([torch.serialization, torch], "load", _loading)
    _patch([torch.cuda.CUDAGraph], "capture_begin", _before(set_capturing(True)))
    _patch([torch.cuda.CUDAGraph], "capture_end", _after(set_capturing(False)))
    if torch.distributed.is_available():
        _hook_distributed(torch)


def _hook_distributed(torch: Any) -> None:
    def joining(*_: Any, **__: Any) -> None:
        # From here on a failure is a rank's, and worth a file. A daemon is a helper, such as a checkpoint writer.
        if not torch.multiprocessing.current_process().daemon:
            _recorder.watch()

    def joined(*_: Any, **__: Any) -> None:
        if _recorder.ledger.log is None:
            _recorder.place = _torch_place()

    distributed = torch.distributed
    _patch([distributed.distributed_c10d, distributed], "init_process_group", _before(joining))
    _patch([distributed.distributed_c10d, distributed], "init_process_group", _after(joined))
    for operation, methods in _COLLECTIVES.items():
        for method in methods:
            if hasattr(distributed.ProcessGroup, method):
                _patch([distributed.ProcessGroup], method, _collective(method, operation))
    _patch([distributed.distributed_c10d.Work], "wait", _collective("wait", None))
    _patch([torch.cuda.Stream], "wait_event", _stream_wait)

    parallel = torch.nn.parallel.DistributedDataParallel
    _patch([parallel], "__init__", _after(_model_wrapped))
    # A model with buffers meets the other ranks here first, at the start of forward().
    _patch([parallel], "_distributed_broadcast_coalesced", _timed(_COMM, "broadcast"))


def _model_wrapped(_result: Any, model: Any, /, *_: Any, **__: Any) -> None:
    _recorder.models.add(model)
    _recorder.still_setting_up()


def _model_sharded(_result: Any, model: Any, /, *_: Any, **__: Any) -> None:
    _recorder.gradient_operation = "reduce_scatter"
    _model_wrapped(None, model)


def _hook_fsdp(module: Any) -> None:
    _patch([module.FullyShardedDataParallel], "__init__", _after(_model_sharded))


def _hook_fully_shard(module: Any) -> None:
    def sharded(_result: Any, _state: Any, modules: Sequence[Any], *_: Any, **__: Any) -> None:
        _model_sharded(None, modules[0])

    _patch([module.FSDPState], "init", _after(sharded))


def _hook_dynamo(trace_rules: Any) -> None:
    # torch.compile must run the hooks as they are. They all sit on calls at which it leaves its graph anyway.
    trace_rules.add(__name__)


def _hook_distributed_checkpoint(package: Any) -> None:
    _patch([package.state_dict_saver, package], "save", _saving)
    _patch([package.state_dict_saver, package], "async_save", _saving_in_background)
    _patch([package.state_dict_loader, package], "load", _loading)


def _hook_state_dict(module: Any) -> None:
    # It steps the optimizer without gradients, only to make it create its state.
    _patch([module], "_init_optim_state", _timed(_PHASE))


def _hook_safetensors(module: Any) -> None:
    _patch([module], "save_file", _saving)
    _patch([module], "load_file", _loading)


def _count_tokens(batch: Any) -> int | None:
    tokens = batch.get("input_ids") if isinstance(batch, Mapping) else None
    return tokens.numel() if tokens is not None and _is_tensor(tokens) else None


def _hook_trainer(module: Any) -> None:
    def event(handler: Any, name: str, _arguments: Any, state: Any, *_: Any, **__: Any) -> None:
        if name == "on_train_begin":
            _recorder.framework_began(handler.model)
        elif name == "on_step_end" and _recorder.counted_by == "framework":
            _recorder.end_step(state.global_step)
        elif name == "on_train_end":
            _recorder.framework_ended()

    def batch_done(loss: Any, _trainer: Any, _model: Any, inputs: Any, *_: Any, **__: Any) -> None:
        if _recorder.counted_by == "framework":
            _recorder.add_batch(_count_tokens(inputs), loss)

    # Adding a callback would show in the job's own list of them, and in what it saves.
    _patch([module.CallbackHandler], "call_event", _before(event))
    _patch([module.Trainer], "training_step", _after(batch_done))
    for name, methods in (
        (_SAVE, ("_save_checkpoint", "save_model")),
        (_LOAD, ("_load_from_checkpoint", "_load_optimizer_and_scheduler")),
        (_EVAL, ("evaluate", "predict")),
    ):
        for method in methods:
            _patch([module.Trainer], method, _timed(_PHASE, name))


def _hook_lightning(package: Any) -> None:
    last_step = 0

    def event(trainer: Any, name: str, *args: Any, **_: Any) -> None:
        nonlocal last_step
        if name == "on_train_start":
            last_step = trainer.global_step
            _recorder.framework_began(trainer.lightning_module)
        elif name == "on_train_batch_end" and _recorder.counted_by == "framework":
            outputs, batch = args[:2]
            _recorder.add_batch(_count_tokens(batch), outputs.get("loss") if isinstance(outputs, Mapping) else None)
            if trainer.global_step != last_step:  # Otherwise it is accumulating gradients.
                last_step = trainer.global_step
                _recorder.end_step(last_step)
        elif name == "on_train_end":
            _recorder.framework_ended()

    _patch([package.trainer.call], "_call_callback_hooks", _before(event))
    _patch([package.Trainer], "save_checkpoint", _timed(_PHASE, _SAVE))
    _patch([package.loops.evaluation_loop._EvaluationLoop], "run", _timed(_PHASE, _EVAL))


_HOOKS: dict[str, Callable[[Any], None]] = {
    "torch": _hook_torch,
    "torch._dynamo.trace_rules": _hook_dynamo,
    "torch.distributed.checkpoint": _hook_distributed_checkpoint,
    "torch.distributed.checkpoint.state_dict": _hook_state_dict,
    "torch.distributed.fsdp.fully_sharded_data_parallel": _hook_fsdp,
    "torch.distributed.fsdp._fully_shard._fsdp_state": _hook_fully_shard,
    "safetensors.torch": _hook_safetensors,
    "transformers.trainer": _hook_trainer,
    "lightning.pytorch": _hook_lightning,
    "pytorch_lightning": _hook_lightning,
}


def _hook(name: str, module: Any) -> None:
    try:
        _HOOKS[name](module)
    except Exception as error:
        _warn(f"cannot record this version of {name}", error)


class _ImportWatcher:
    """Hooks each framework right after its import, before the job can take a reference to any function in it."""

    def __init__(self, names: set[str]) -> None:
        self._names = names
        self._searching: set[str] = set()

    def find_spec(self, name: str, path: object = None, target: object = None) -> Any:
        if name not in self._names or name in self._searching:
            return None
        self._searching.add(name)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._searching.discard(name)
        if spec is not None and spec.loader is not None:
            spec.loader = cast(Any, _HookingLoader(spec.loader, functools.partial(self._imported, name)))
        return spec

    def _imported(self, name: str, module: Any) -> None:
        if name in self._names:
            self._names.remove(name)
            _hook(name, module)


class _HookingLoader:
    def __init__(self, loader: Any, imported: Callable[[Any], None]) -> None:
        self._loader, self._imported = loader, imported

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        self._imported(module)


@_safely
def _read_stall_setting() -> float | None:
    return max(float(os.environ.get("BADPUT_STALL_SECONDS") or 0), 0) or None


@_safely
def _install(folder: str | os.PathLike[str]) -> None:
    global _installed, _optimizer_exists, _recorder, _stall_setting
    if _installed:
        return
    _recorder = _Recorder(os.path.abspath(folder))
    _installed, _stall_setting = True, _read_stall_setting()
    atexit.register(_at_exit)
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork_in_child)
    imported = [name for name in _HOOKS if sys.modules.get(name)]
    _optimizer_exists = "torch" in imported  # It may have been made before the hooks were.
    sys.meta_path.insert(0, _ImportWatcher(set(_HOOKS) - set(imported)))
    for name in imported:
        _hook(name, sys.modules[name])


if os.environ.get("BADPUT_RECORD"):
    start(os.environ["BADPUT_RECORD"])
