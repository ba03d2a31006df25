"""The network: a residual tower of convolutions, which fits a board of any size.

Its value counts. It predicts each cell's final owner (Wu, 2019), and in a game that is counted, the
lead is the sum of those less O's bonus. So half a point matters to it, and any komi will do.

`graph` writes the same network as ONNX, with the tower in 8-bit integers.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from connectgen.engine.planes import X_TO_MOVE
from connectgen.players.net import LEAD_WEIGHT

CEILING = 8.0  # of every activation in the tower, so that bytes hold them with no calibration
HIDDEN = 64


class Outputs(NamedTuple):
    logits: Tensor
    value: Tensor
    owners: Tensor  # by cell, the mover's from -1 to 1, before the tanh


class Tower(nn.Module):
    def __init__(self, planes: int, width: int, blocks: int, counts: bool) -> None:
        super().__init__()
        self.counts = counts
        self.stem = nn.Conv2d(planes, width, 3, padding=1)
        # By layer, a matrix: by output, and then by row, column and input.
        # A block's second layer starts small, so that the tower needs no batch normalisation.
        sizes = math.sqrt(2 / (9 * width)) * torch.tensor([1, 0.1] * blocks)[:, None, None]
        self.kernels = nn.Parameter(sizes * torch.randn(2 * blocks, width, 9 * width))
        self.biases = nn.Parameter(torch.zeros(2 * blocks, width))
        self.by_cell = nn.Conv2d(width, 2, 1)  # a logit, and the owner
        self.hidden = nn.Conv2d(2 * width, HIDDEN, 1)
        self.by_board = nn.Conv2d(HIDDEN, 3, 1)  # the pass's logit, a value, and how sure a lead is

    def kernel(self, layer: int) -> Tensor:
        matrix = self.kernels[layer]
        return matrix.view(len(matrix), 3, 3, -1).permute(0, 3, 1, 2)

    def forward(self, planes: Tensor, bonus: Tensor) -> Outputs:
        def convolved(features: Tensor, layer: int) -> Tensor:
            return functional.conv2d(features, self.kernel(layer), self.biases[layer], padding=1)

        def bounded(features: Tensor) -> Tensor:
            return functional.hardtanh(features, 0, CEILING)

        features = bounded(self.stem(planes))
        for layer in range(0, len(self.kernels), 2):
            features = bounded(features + convolved(bounded(convolved(features, layer)), layer + 1))

        cells, owners = self.by_cell(features).float().flatten(2).unbind(1)
        board = features.shape[2:]
        pooled = [functional.avg_pool2d(features, board), functional.max_pool2d(features, board)]
        whole = self.by_board(self.hidden(torch.cat(pooled, 1)).relu())
        passing, value, certainty = whole.float().flatten(1).unbind(1)
        if self.counts:
            mover = 2 * planes[:, X_TO_MOVE, 0, 0] - 1
            lead = (owners.tanh().sum(1) - mover * bonus) / math.sqrt(board.numel())
            value = (value + lead * (1 + certainty).square()).tanh()
            value = (1 - LEAD_WEIGHT) * value + LEAD_WEIGHT * functional.softsign(lead)
        else:
            value = value.tanh()
        return Outputs(torch.cat([cells, passing[:, None]], 1), value, owners)
