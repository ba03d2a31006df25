"""The network: a residual tower of convolutions, which fits a board of any size.

Beside a policy and a value, it predicts each cell's final owner (Wu, 2019). In a game that is
counted, such as Go, the value follows from the lead, which is the sum of the owners less O's bonus.
So half a point matters to it, and any komi will do.

`graph` writes the same network as ONNX, with the tower in 8-bit integers.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from connectgen.games.playing.planes import X_TO_MOVE
from connectgen.players.net import LEAD_WEIGHT

CEILING = 8.0  # of every activation in the tower, so that bytes hold them with no calibration
HIDDEN = 64  # units, in the head that sees the whole board


class Outputs(NamedTuple):
    """What the network says of each position, for the side to move."""

    logits: Tensor  # by cell, and then the pass
    value: Tensor  # from -1 to 1
    owners: Tensor  # by cell; its tanh runs from -1 to 1


class Tower(nn.Module):
    """A stem, `blocks` residual blocks of two 3x3 convolutions, and heads.

    With `counts`, the value is worked out from the owners.
    """

    def __init__(self, planes: int, width: int, blocks: int, counts: bool) -> None:
        super().__init__()
        self.counts = counts
        self.stem = nn.Conv2d(planes, width, 3, padding=1)
        # A block's second layer starts small, so that the tower needs no batch normalisation.
        spreads = math.sqrt(2 / (9 * width)) * torch.tensor([1, 0.1] * blocks)[:, None, None]
        # Muon works on matrices. Each layer's is by output, and then by row, column and input.
        self.kernels = nn.Parameter(spreads * torch.randn(2 * blocks, width, 9 * width))
        self.biases = nn.Parameter(torch.zeros(2 * blocks, width))
        self.by_cell = nn.Conv2d(width, 2, 1)  # a logit, and the owner
        self.hidden = nn.Conv2d(2 * width, HIDDEN, 1)
        self.by_board = nn.Conv2d(HIDDEN, 3, 1)  # the pass's logit, a value, and how sure a lead is

    def kernel(self, layer: int) -> Tensor:
        """Return a layer's weights in the shape that `conv2d` takes."""
        matrix = self.kernels[layer]
        return matrix.view(len(matrix), 3, 3, -1).permute(0, 3, 1, 2)

    def forward(self, planes: Tensor, bonus: Tensor) -> Outputs:
        """Evaluate a batch of positions. `bonus` is O's extra points in each, such as komi."""
        features = _clipped_relu(self.stem(planes))
        for layer in range(0, len(self.kernels), 2):
            inner = _clipped_relu(self._convolve(features, layer))
            features = _clipped_relu(features + self._convolve(inner, layer + 1))

        cell_logits, owners = self.by_cell(features).float().flatten(2).unbind(1)
        board = features.shape[2:]
        pooled = [functional.avg_pool2d(features, board), functional.max_pool2d(features, board)]
        whole = self.by_board(self.hidden(torch.cat(pooled, 1)).relu())
        pass_logit, value, certainty = whole.float().flatten(1).unbind(1)
        if self.counts:
            mover = 2 * planes[:, X_TO_MOVE, 0, 0] - 1  # +1 for X, and -1 for O
            lead = (owners.tanh().sum(1) - mover * bonus) / math.sqrt(board.numel())
            value = (value + lead * (1 + certainty).square()).tanh()
            value = (1 - LEAD_WEIGHT) * value + LEAD_WEIGHT * functional.softsign(lead)
        else:
            value = value.tanh()
        return Outputs(torch.cat([cell_logits, pass_logit[:, None]], 1), value, owners)

    def _convolve(self, features: Tensor, layer: int) -> Tensor:
        """Apply one layer of a block."""
        return functional.conv2d(features, self.kernel(layer), self.biases[layer], padding=1)


def _clipped_relu(features: Tensor) -> Tensor:
    """Hold activations between 0 and the ceiling."""
    return functional.hardtanh(features, 0, CEILING)
