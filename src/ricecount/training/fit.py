"""The training loop. It is ours because Ultralytics' trainer leaves a CPU mostly idle and refuses bfloat16 there."""

import os
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import distributed, nn
from torch.multiprocessing.spawn import spawn

from ricecount.datasets.augment import Augmentation
from ricecount.errors import SettingError
from ricecount.labels.folder import LabelledPhoto
from ricecount.networks.catalogue import build_network
from ricecount.networks.contract import Detector
from ricecount.networks.loss import DetectionLoss, disagreement
from ricecount.training.batches import Batches
from ricecount.training.device import drawing_workers, has_bfloat16, prepare_device, usable_gpus
from ricecount.training.optimizer import build_optimizer
from ricecount.training.recipe import Recipe

WARM_UP, DECAY, FINAL = 0.03, 0.7, 0.15  # shares of the schedule
REPORTS = 40
CHECKPOINT_SECONDS = 30


@dataclass(frozen=True)
class Job:
    network: str
    options: Mapping[str, Any]
    recipe: Recipe
    augmentation: Augmentation
    tiles: Sequence[LabelledPhoto]
    steps: int
    checkpoint: Path  # training resumes from it, so its name must be particular to everything else
    start: Path | None = None  # safetensors weights to begin with


@dataclass(frozen=True)
class Progress:
    step: int
    done: float  # the share of the schedule
    seconds: float
    values: dict[str, float]  # mean losses since the last report, and the learning rate


Observer = Callable[[Progress, Detector], None]


def fit(job: Job, observe: Observer, processes: int | None = None) -> Detector:
    """Trains in `processes` processes, by default one a GPU, and returns the network on the CPU."""
    processes = processes or max(usable_gpus(), 1)
    if processes == 1:
        return _train(job, observe, 0, 1)
    for variable in ("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME") if sys.platform == "linux" else ():
        os.environ.setdefault(variable, "lo")
    with tempfile.TemporaryDirectory() as folder:
        meeting = Path(folder, "meeting").as_uri()
        helpers = spawn(_help, (job, meeting, processes), processes - 1, join=False)
        try:
            network = _train_together(job, observe, meeting, 0, processes)
            helpers.join()
        finally:  # as daemons they would end by themselves, but could start no workers
            for helper in helpers.processes:
                helper.kill()
    return network


def _help(index: int, job: Job, meeting: str, processes: int) -> None:
    _train_together(job, lambda *_: None, meeting, index + 1, processes)


def _train_together(job: Job, observe: Observer, meeting: str, rank: int, processes: int) -> Detector:
    backend = "nccl" if usable_gpus() and distributed.is_nccl_available() else "gloo"  # Windows has no NCCL
    distributed.init_process_group(backend, meeting, world_size=processes, rank=rank)
    try:
        return _train(job, observe, rank, processes)
    finally:
        distributed.destroy_process_group()


def _train(job: Job, observe: Observer, rank: int, processes: int) -> Detector:
    recipe = job.recipe
    device = prepare_device(rank, processes)
    torch.manual_seed(recipe.seed)
    network = build_network(job.network, job.options).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    if job.start:
        network.load_state_dict(load_file(job.start))
    _set_training(network, job)
    optimizer = build_optimizer(network, recipe, device)
    step, seconds, done = _resume(job.checkpoint, network, optimizer)
    forward = nn.parallel.DistributedDataParallel(network) if processes > 1 else network
    loss_of = DetectionLoss(
        network, recipe.box_loss, recipe.score_gain, recipe.softness, recipe.crowding, recipe.spread
    )
    batches = Batches(job.tiles, job.augmentation, recipe.cache_gb * 2**30 / processes)
    precision = torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device))

    started, saved = time.monotonic() - seconds, seconds
    losses_seen: dict[str, list[torch.Tensor]] = defaultdict(list)
    pair_zoom = recipe.pair_zoom if recipe.consistency else None
    workers, drawn_size = drawing_workers(device, processes), None
    while done < 1:
        rate = recipe.learning_rate * min((done + 1 / job.steps) / WARM_UP, 1, (1 - done) / DECAY)
        for group in optimizer.param_groups:
            group["lr"] = rate
        # Small samples teach most for their cost, but every cell in them is near a border. Large ones at the end
        # teach the network the inside of a counting window.
        size = recipe.size if done < 1 - FINAL else recipe.final_size
        if size != drawn_size:
            count = max(recipe.batch * recipe.size**2 // size**2 // processes, 1)
            stream, drawn_size = batches.stream(count, size, (recipe.seed, rank), pair_zoom, step, workers), size
        batch = next(stream)
        with precision:
            levels = forward(batch.images.to(device, non_blocking=True).permute(0, 3, 1, 2) / 255)
        losses = loss_of(levels, batch.boxes.to(device, non_blocking=True))
        if batch.zoom:
            losses["consistency"] = recipe.consistency * disagreement(levels, batch.zoom)
        optimizer.zero_grad()
        torch.stack(list(losses.values())).sum().backward()
        for part in network.backbone() if done < recipe.frozen else []:
            part.zero_grad()
        nn.utils.clip_grad_norm_(network.parameters(), 10.0, foreach=True)
        optimizer.step()

        step, seconds, before = step + 1, time.monotonic() - started, done
        done = min(max(step / job.steps, seconds / 60 / recipe.minutes if recipe.minutes else 0), 1)
        if processes > 1:  # clocks differ, and all must stop at the same step
            distributed.broadcast(shared := torch.tensor(done, dtype=torch.float64, device=device), 0)
            done = shared.item()
        for name, loss in losses.items():
            losses_seen[f"{name}_loss"].append(loss.detach())
        if int(done * REPORTS) > int(before * REPORTS):
            means = {name: torch.stack(seen).mean().item() for name, seen in losses_seen.items()}
            if not all(mean < float("inf") for mean in means.values()):
                raise SettingError(f"training diverged by step {step}: lower learning_rate from {recipe.learning_rate}")
            observe(Progress(step, done, seconds, means | {"learning_rate": rate}), network.eval())
            _set_training(network, job)
            losses_seen.clear()
        if rank == 0 and done < 1 and seconds - saved >= CHECKPOINT_SECONDS:
            _save(job.checkpoint, network, optimizer, (step, seconds, done))
            saved = seconds
    return _with_start(network.cpu().eval(), job)


def _set_training(network: Detector, job: Job) -> None:
    network.train()
    for module in network.modules() if job.start and job.recipe.frozen_norms else ():
        if isinstance(module, nn.BatchNorm2d):
            module.eval()


def _with_start(network: Detector, job: Job) -> Detector:
    """Part of the way back to the first weights, most of what was learnt stays, and less is forgotten (WiSE-FT)."""
    first = load_file(job.start) if job.start and job.recipe.keep else {}
    for name, weight in network.state_dict().items():
        if name in first and weight.is_floating_point():
            weight.lerp_(first[name].to(weight.dtype), job.recipe.keep)
    return network


def _save(path: Path, network: nn.Module, optimizer: torch.optim.Optimizer, place: tuple[int, float, float]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(".partial")
    torch.save({"network": network.state_dict(), "optimizer": optimizer.state_dict(), "place": place}, unfinished)
    unfinished.replace(path)


def _resume(path: Path, network: nn.Module, optimizer: torch.optim.Optimizer) -> tuple[int, float, float]:
    if not path.exists():
        return 0, 0.0, 0.0
    state = torch.load(path, map_location="cpu", weights_only=True)
    network.load_state_dict(state["network"])
    optimizer.load_state_dict(state["optimizer"])
    step, seconds, done = state["place"]
    return step, seconds, done
