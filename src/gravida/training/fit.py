"""The observer's training loop: seeded, resumable, and on a GPU where there is one."""

import copy
import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from gravida.errors import UsageError
from gravida.files import replacing
from gravida.training.losses import Batch, observer_loss
from gravida.training.network import Network
from gravida.training.samples import Sampler

# A batch is two shards, one a thread: a network this small splits badly inside an operator.
SHARDS, SHARD_SIZE = 2, 10
LEARNING_RATE = 1.6e-3
_WARM_UP = 150
_CHECKPOINT_EVERY = 250


def fit(
    network: Network,
    sampler: Sampler,
    *,
    steps: int,
    seed: int,
    checkpoint: Path,
    progress: Callable[[int, float], None],
) -> Network:
    """Train on from `checkpoint` if it exists, and return the weights' moving average.

    Each batch depends on the seed and the step alone, so a resumed run equals an unbroken one.
    """
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.995), use_buffers=True)  # type: ignore[no-untyped-call]
    optimiser = _optimiser(network)
    parts: dict[str, nn.Module | torch.optim.Optimizer] = {
        "network": network,
        "average": average,
        "optimiser": optimiser,
    }
    run = {"steps": steps, "seed": seed, "images": sampler.fingerprint}
    done = _resume(checkpoint, run, parts)

    weights = [weight for weight in network.parameters() if weight.requires_grad]
    shared = {id(weight): weight for weight in network.parameters()}
    replicas = [network, *(copy.deepcopy(network, dict(shared)) for _ in range(1, SHARDS))]

    def gradients(step: int, shard: int) -> tuple[float, tuple[Tensor, ...]]:
        rng = np.random.default_rng([seed, step, shard])
        samples = [sampler.draw(rng) for _ in range(SHARD_SIZE)]
        fields = zip(*samples, strict=True)
        batch = Batch(*(torch.from_numpy(np.stack(field)).to(device) for field in fields))
        with torch.autocast(device.type, torch.bfloat16, enabled=_has_bfloat16(device)):
            outputs = replicas[shard].train()(batch.grey[:, None].float())
        loss = observer_loss(outputs, batch) / SHARDS
        return loss.item(), torch.autograd.grad(loss, weights)

    with one_thread_an_operator(), ThreadPoolExecutor(SHARDS) as pool:
        for step in range(done, steps):
            losses, shards = zip(*pool.map(gradients, [step] * SHARDS, range(SHARDS)), strict=True)
            for weight, first, *others in zip(weights, *shards, strict=True):
                weight.grad = torch.empty_like(weight).copy_(sum(others, first))
            nn.utils.clip_grad_norm_(weights, 5.0, foreach=True)
            for group in optimiser.param_groups:
                group["lr"] = group["peak"] * _schedule(step, steps)
            optimiser.step()
            average.update_parameters(network)
            progress(step + 1, sum(losses))
            if (step + 1) % _CHECKPOINT_EVERY == 0 or step + 1 == steps:
                with replacing(checkpoint) as draft:
                    states = {name: part.state_dict() for name, part in parts.items()}
                    torch.save({"run": run, "step": step + 1, **states}, draft)
    network.load_state_dict(average.module.state_dict())
    return network.cpu().eval()


def _optimiser(network: Network) -> torch.optim.Optimizer:
    groups = [
        {
            "params": [
                weight
                for name, weight in network.named_parameters()
                if name.startswith("encoder") == pretrained and (weight.ndim > 1) == decays
            ],
            "peak": LEARNING_RATE * (0.6 if pretrained else 1),
            "weight_decay": 0.05 * decays,
        }
        for pretrained in (True, False)
        for decays in (True, False)
    ]
    return torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)


def _schedule(step: int, steps: int) -> float:
    return min(1, (step + 1) / _WARM_UP) * (0.505 + 0.495 * math.cos(math.pi * step / steps))


def _resume(
    checkpoint: Path, run: dict[str, int], parts: dict[str, nn.Module | torch.optim.Optimizer]
) -> int:
    if not checkpoint.is_file():
        return 0
    saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
    if saved["run"] != run:
        raise UsageError(
            f"{checkpoint} belongs to a run with {saved['run']}, not {run}. "
            "Repeat that run's options to resume it, or choose another output folder."
        )
    for name, part in parts.items():
        part.load_state_dict(saved[name])
    return int(saved["step"])


def _has_bfloat16(device: torch.device) -> bool:
    """Emulated bfloat16 is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu._is_avx512_bf16_supported())


@contextmanager
def one_thread_an_operator() -> Iterator[None]:
    before = torch.get_num_threads(), cv2.getNumThreads()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before[0])
        cv2.setNumThreads(before[1])
