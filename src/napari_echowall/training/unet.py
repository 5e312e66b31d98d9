"""The network: a small residual U-Net (Ronneberger et al., 2015)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..core.evidence.network import REGIONS, TRAITS

_WIDTHS = (32, 64, 96, 128)
# The first layer folds this many pixels a side into channels, and the last unfolds
# two. Walls are smooth, so convolving at full resolution would only cost time.
_FOLD = 4


class _Convolution(nn.Module):
    def __init__(self, before: int, after: int, stride: int = 1) -> None:
        super().__init__()
        self.filter = nn.Conv2d(before, after, 3, stride, padding=1, bias=False)
        self.norm: nn.Module = nn.BatchNorm2d(after)

    def forward(self, features: Tensor) -> Tensor:
        return self.norm(self.filter(features))


class _Resolution(nn.Module):
    def __init__(self, before: int, after: int, stride: int) -> None:
        super().__init__()
        self.entry = _Convolution(before, after, stride)
        self.first, self.second = _Convolution(after, after), _Convolution(after, after)

    def forward(self, features: Tensor) -> Tensor:
        features = self.entry(features).relu()
        return (features + self.second(self.first(features).relu())).relu()


class UNet(nn.Module):
    """From (B, 1, 128, 128) grey windows to logits of `REGIONS` and of `TRAITS`."""

    def __init__(self) -> None:
        super().__init__()
        inputs = (2 * _FOLD**2, *_WIDTHS[:-1])
        self.down = nn.ModuleList(
            _Resolution(before, after, 2 if index else 1)
            for index, (before, after) in enumerate(zip(inputs, _WIDTHS, strict=True))
        )
        self.context = nn.Linear(_WIDTHS[-1], _WIDTHS[-1])
        self.narrow = nn.ModuleList(map(nn.Conv2d, _WIDTHS[1:], _WIDTHS, [1] * 3))
        self.up = nn.ModuleList(_Convolution(width, width) for width in _WIDTHS[:-1])
        self.regions = nn.Conv2d(_WIDTHS[0], 4 * len(REGIONS), 3, padding=1)
        self.traits = nn.Linear(_WIDTHS[-1], len(TRAITS))

    def forward(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        # Folded with the channels last, which is how both runtimes convolve.
        side = windows.shape[-1] // _FOLD
        folded = windows.view(-1, side, _FOLD, side, _FOLD).transpose(2, 3)
        folded = folded.reshape(len(windows), -1)
        # Gain is divided out. The logarithm shows the faint walls of a dark picture.
        grey = folded / (folded.mean(1, keepdim=True) + 1e-6)
        scales = [
            functional.layer_norm(each, each.shape[1:], eps=1e-4)
            for each in (grey, (grey + 0.1).log())
        ]
        features = torch.cat(
            [each.view(-1, side, side, _FOLD**2) for each in scales], 3
        )
        features = features.permute(0, 3, 1, 2)
        skips = []
        for level in self.down:
            features = level(features)
            skips.append(features)
        whole = self.context(features.mean((2, 3))).relu()
        features = features + whole[:, :, None, None]
        for index in reversed(range(len(self.up))):
            coarse = functional.interpolate(
                self.narrow[index](features), scale_factor=2
            )
            features = self.up[index](skips[index] + coarse).relu()
        return functional.pixel_shuffle(self.regions(features), 2), self.traits(whole)

    def fold_norms(self) -> "UNet":
        """Merge each batch normalisation into its convolution, as the file has it."""
        for layer in list(self.eval().modules()):
            if isinstance(layer, _Convolution) and isinstance(
                layer.norm, nn.BatchNorm2d
            ):
                layer.filter = nn.utils.fuse_conv_bn_eval(layer.filter, layer.norm)
                layer.norm = nn.Identity()
        return self
