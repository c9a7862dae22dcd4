"""Faithful int8 matrix products on x86 processors.

A few channels of a transformer's activations are far larger than the rest, and rounding to their scale ruins the
others. So inputs and weights are both turned by the same orthogonal (Hadamard) matrix, which leaves their product
unchanged and spreads each outlier over a whole block. That needs no calibration text.
"""

import math
import platform
from functools import cache

import torch

LARGEST_BLOCK = 128
_ZERO = 128  # activations are unsigned bytes
# Without VNNI, the processor adds neighbouring products in 16 bits and clips. Weights whose neighbours sum to at
# most this stay clear of that for all but extreme activations.
_LARGEST_PAIR = 160


def is_supported() -> bool:
    return platform.machine().lower() in ("x86_64", "amd64") and bool(torch.cpu.get_capabilities().get("avx2"))


@cache
def _has_vnni() -> bool:
    found = torch.cpu.get_capabilities()
    return bool(found.get("avx512_vnni") or found.get("avx_vnni"))


@cache
def _rotation(width: int) -> torch.Tensor:
    size = math.gcd(width, LARGEST_BLOCK)
    matrix = torch.ones(1, 1)
    while len(matrix) < size:
        matrix = torch.kron(matrix, torch.tensor([[1.0, 1.0], [1.0, -1.0]]))
    return matrix / math.sqrt(size)


def _rotate(rows: torch.Tensor) -> torch.Tensor:
    rotation = _rotation(rows.shape[1])
    return (rows.reshape(-1, len(rotation)) @ rotation).view(rows.shape)


def quantize(weight: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Return a weight matrix as rotated int8, and the scale of each row."""
    rotated = _rotate(weight.float())
    pairs = rotated[:, 0::2] + rotated[:, 1::2]
    scale = torch.maximum(rotated.abs().amax(1) / 127, pairs.abs().amax(1) / _LARGEST_PAIR).clamp_min(1e-12)
    return rotated.div_(scale[:, None]).round_().to(torch.int8), scale


class Int8Linear:
    """oneDNN's matrix product is fast only with VNNI; elsewhere its 1x1 convolution does the same job faster."""

    def __init__(self, weight: torch.Tensor, scale: torch.Tensor) -> None:
        self._scale = scale
        self._zero_points = torch.zeros(len(scale), dtype=torch.long)
        self._as_product = _has_vnni()
        width = weight.shape[1]
        if self._as_product:
            self._packed = torch.ops.onednn.qlinear_prepack(weight, None)
        else:
            self._packed = torch.ops.onednn.qconv_prepack(
                weight[:, :, None, None], scale, 1.0, _ZERO, [1, 1], [0, 0], [1, 1], 1, [1, width, 1, 8]
            )

    def __call__(self, rows: torch.Tensor) -> torch.Tensor:
        rotated = _rotate(rows)
        scale = rotated.abs().amax(1, keepdim=True).div_(127).clamp_min_(1e-12)  # one a token
        data = rotated.div_(scale).add_(_ZERO + 0.5).to(torch.uint8)
        operands = (1.0, _ZERO, self._packed, self._scale, self._zero_points, None)
        output: tuple[object, ...] = (1.0, 0, torch.float32, "none", [], "")
        product: torch.Tensor
        if self._as_product:
            product = torch.ops.onednn.qlinear_pointwise(data, *operands, *output)
        else:
            image = data.view(1, 1, *data.shape).permute(0, 3, 1, 2)
            product = torch.ops.onednn.qconv_pointwise(image, *operands, [1, 1], [0, 0], [1, 1], 1, *output)
            product = product.permute(0, 2, 3, 1).reshape(len(rows), -1)
        return torch.mul(product, scale, out=product)
