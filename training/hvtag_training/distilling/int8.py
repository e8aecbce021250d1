"""Let a teacher multiply in int8 on a CPU. Its errors are small beside a student's."""

import warnings

import torch
from torch import nn
from torch.ao.quantization import per_channel_dynamic_qconfig, quantize_dynamic


def in_int8(encoder: nn.Module) -> None:
    for name, module in list(encoder.named_modules()):
        if isinstance(module, nn.Linear) and module.bias is not None:
            encoder.set_submodule(name, _ScaledByToken(module))


class _ScaledByToken(nn.Module):
    """torch has one scale for a batch, under which a few large tokens leave the rest no bits."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self._bias = linear.bias
        linear.register_parameter("bias", None)
        with warnings.catch_warnings(action="ignore"):  # that it will move to torchao
            self._product = quantize_dynamic(
                nn.Sequential(linear), {nn.Linear: per_channel_dynamic_qconfig}
            )

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        scales = states.abs().amax(-1, keepdim=True).clamp(min=1e-9)
        return torch.addcmul(self._bias, self._product(states / scales), scales)
