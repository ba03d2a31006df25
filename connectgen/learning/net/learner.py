"""Gradient steps on a replay window, which holds the rows of the latest rounds."""

from collections import defaultdict, deque

import numpy as np
import torch
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from connectgen.core.rows import Rows, count_rows, join_rows, take_rows
from connectgen.games.playing.planes import LEGAL
from connectgen.learning.net.device import Device
from connectgen.learning.net.replay import ReplayChunk
from connectgen.learning.net.tower import Tower

BATCH_SIZE = 128
LEARNING_RATE = 0.003
WEIGHT_DECAY = 0.1  # Muon's; Adam's is a tenth of it
MOMENTUM = 0.9
LARGEST_GRADIENT = 2.0  # as a norm
AVERAGE_DECAY = 0.98  # the network that plays is the mean of about 50 steps, which is steadier

# The window holds a few chunks, and this share of all the chunks so far.
WINDOW_CHUNKS = 4
WINDOW_SHARE = 0.15
WINDOW_CELLS = 100_000_000  # at most, in all its rows

# The weights of the losses, beside the policy's.
VALUE_WEIGHT = 2.0
OWNER_WEIGHT = 3.0  # in a game that is counted; elsewhere it is 1

ILLEGAL_LOGIT = -1e4


class Learner:
    """Fits a tower to rows. Muon moves the kernels of its blocks, and AdamW moves the rest."""

    def __init__(self, tower: Tower, random: np.random.Generator, device: Device) -> None:
        self.device = device
        self.tower = tower.to(device.name)
        self.random = random
        self.average = AveragedModel(tower, multi_avg_fn=get_ema_multi_avg_fn(AVERAGE_DECAY))
        others = [each for each in tower.parameters() if each is not tower.kernels]
        self.adam = torch.optim.AdamW(others, weight_decay=WEIGHT_DECAY / 10, fused=True)
        self.momentum = torch.zeros_like(tower.kernels)
        self.window = deque[ReplayChunk]()
        self.chunks_seen = 0

    def learn(self, chunk: ReplayChunk, reuse: float, progress: float) -> float:
        """Add a chunk to the window, train on the window, and return the mean loss.

        It draws about `reuse` times as many rows as the chunk has. The learning rate is steady for
        the first third of the `progress`, and then falls to a twentieth.
        """
        self._add_to_window(chunk)
        learning_rate = LEARNING_RATE * min(1, 1.5 - 1.45 * min(progress, 1))
        self.adam.param_groups[0]["lr"] = learning_rate

        draws_a_row = reuse * len(chunk) / max(sum(map(len, self.window)), 1)
        passes = int(draws_a_row) + 1
        losses = [
            self._step(rows, learning_rate)
            for _ in range(passes)
            for rows in self._batches(draws_a_row / passes)
        ]
        return sum(losses) / max(len(losses), 1)

    def _add_to_window(self, chunk: ReplayChunk) -> None:
        """Add a chunk, and drop the oldest of the others until the window is small enough."""
        self.window.append(chunk)
        self.chunks_seen += 1
        while len(self.window) > 1 and (
            len(self.window) > WINDOW_CHUNKS + WINDOW_SHARE * self.chunks_seen
            or sum(len(each) * each.rules.cells for each in self.window) > WINDOW_CELLS
        ):
            self.window.popleft()

    def _batches(self, chance: float) -> list[Rows]:
        """Sample the window's rows, as shuffled batches that each have one shape of board."""
        by_shape = defaultdict(list)
        for chunk in self.window:
            for rows in chunk.sample(chance, self.random):
                by_shape[rows["planes"].shape[1:]].append(rows)
        batches = []
        for rows in map(join_rows, by_shape.values()):
            if count := count_rows(rows):
                shuffled = self.random.permutation(count)
                for some in np.array_split(shuffled, -(-count // BATCH_SIZE)):
                    batches.append(take_rows(rows, some))
        self.random.shuffle(batches)
        return batches

    def _step(self, rows: Rows, learning_rate: float) -> float:
        """Take one gradient step on a batch, and return its loss."""
        loss = self._loss(rows)
        self.tower.zero_grad()
        (loss * count_rows(rows) / BATCH_SIZE).backward()  # a rare board's batch may be small
        torch.nn.utils.clip_grad_norm_(self.tower.parameters(), LARGEST_GRADIENT)
        self.adam.step()
        self._muon_step(learning_rate)
        self.average.update_parameters(self.tower)
        return loss.item()

    def _loss(self, rows: Rows) -> torch.Tensor:
        """Return the weighted sum of the losses of the policy, the value and the cells' owners."""
        given = {name: torch.from_numpy(rows[name]).to(self.device.name).float() for name in rows}
        planes = given["planes"].contiguous(memory_format=torch.channels_last)
        with torch.autocast(self.device.name, torch.bfloat16, enabled=self.device.has_bfloat16):
            logits, value, owners = self.tower(planes, given["bonus"])
        illegal = functional.pad(planes[:, LEGAL].flatten(1) == 0, (0, 1))  # never the pass
        # tanh(x) is 2 * sigmoid(2x) - 1. Only a game that was played out shows its owners.
        owner_loss = functional.binary_cross_entropy_with_logits(
            2 * owners, (1 + given["owners"]) / 2, weight=given["is_played_out"][:, None]
        )
        loss = functional.cross_entropy(logits.masked_fill(illegal, ILLEGAL_LOGIT), given["policy"])
        loss += VALUE_WEIGHT * functional.mse_loss(value, given["value"])
        loss += (OWNER_WEIGHT if self.tower.counts else 1) * owner_loss
        return loss

    @torch.no_grad()
    def _muon_step(self, learning_rate: float) -> None:
        """Move the kernels by Muon (Jordan and others, 2024), which needs fewer rows than Adam.

        It steps along the momentum with all its singular values made about 1. PyTorch's own works
        in bfloat16, which on most processors would take a third of the time.
        """
        kernels = self.tower.kernels
        assert kernels.grad is not None
        self.momentum.lerp_(kernels.grad, 1 - MOMENTUM)
        step = kernels.grad.lerp(self.momentum, MOMENTUM)  # Nesterov's look ahead
        step /= step.norm(dim=(1, 2), keepdim=True) + 1e-12
        for _ in range(5):  # Newton-Schulz iterations, with the authors' coefficients
            square = step @ step.mT
            step = 3.4445 * step + (2.0315 * square @ square - 4.775 * square) @ step
        size = 0.2 * kernels.shape[2] ** 0.5  # that of Adam's steps (Liu and others, 2025)
        kernels.mul_(1 - learning_rate * WEIGHT_DECAY).sub_(step, alpha=learning_rate * size)
