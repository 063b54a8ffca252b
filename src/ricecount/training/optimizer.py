"""A recipe's optimizer."""

from collections import defaultdict
from functools import partial
from typing import Any

import torch
from timm.optim import muon
from torch import nn

from ricecount.networks.contract import Detector
from ricecount.training.device import has_bfloat16
from ricecount.training.recipe import Recipe


def build_optimizer(network: Detector, recipe: Recipe, device: torch.device) -> torch.optim.Optimizer:
    def is_hidden(weight: nn.Parameter) -> bool:
        """Not a bias or a norm, and not the thin first or last layers, which orthogonal updates do not suit."""
        return weight.ndim > 1 and weight.shape[0] > 4 and weight.shape[1] > 3

    shares, kinds = network.rate_shares(), defaultdict(list)
    for weight in network.parameters():
        kinds[is_hidden(weight), shares.get(weight, 1.0)].append(weight)
    groups: list[dict[str, Any]] = [
        {"params": weights, "weight_decay": recipe.weight_decay * hidden, "use_fallback": not hidden, "share": share}
        for (hidden, share), weights in kinds.items()
    ]
    if recipe.optimizer == "muon":
        # timm has no option for this, and in emulated bfloat16 it takes as long as the network does.
        dtype = torch.bfloat16 if has_bfloat16(device) else torch.float32
        muon.zeropower_via_newtonschulz = partial(muon.zeropower_via_newtonschulz, dtype=dtype)
        return muon.Muon(groups, recipe.learning_rate, momentum=recipe.momentum, nesterov=True)
    if recipe.optimizer == "adamw":
        return torch.optim.AdamW(groups, recipe.learning_rate, betas=(recipe.momentum, 0.999), fused=True)
    return torch.optim.SGD(groups, recipe.learning_rate, recipe.momentum, nesterov=recipe.momentum > 0)
