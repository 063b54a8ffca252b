"""A recipe's optimizer."""

from functools import partial
from typing import Any

import torch
from timm.optim import muon
from torch import nn

from ricecount.training.device import has_bfloat16
from ricecount.training.recipe import Recipe


def build_optimizer(network: nn.Module, recipe: Recipe, device: torch.device) -> torch.optim.Optimizer:
    def is_hidden(weight: nn.Parameter) -> bool:
        """Not a bias or a norm, and not the thin first or last layers, which orthogonal updates do not suit."""
        return weight.ndim > 1 and weight.shape[0] > 4 and weight.shape[1] > 3

    groups: list[dict[str, Any]] = [
        {"params": [p for p in network.parameters() if is_hidden(p)], "weight_decay": recipe.weight_decay},
        {"params": [p for p in network.parameters() if not is_hidden(p)], "weight_decay": 0.0, "use_fallback": True},
    ]
    if recipe.optimizer == "muon":
        # timm has no option for this, and in emulated bfloat16 it takes as long as the network does.
        dtype = torch.bfloat16 if has_bfloat16(device) else torch.float32
        muon.zeropower_via_newtonschulz = partial(muon.zeropower_via_newtonschulz, dtype=dtype)
        return muon.Muon(groups, recipe.learning_rate, momentum=recipe.momentum, nesterov=True)
    if recipe.optimizer == "adamw":
        return torch.optim.AdamW(groups, recipe.learning_rate, betas=(recipe.momentum, 0.999), fused=True)
    return torch.optim.SGD(groups, recipe.learning_rate, recipe.momentum, nesterov=recipe.momentum > 0)
