"""Gradient steps on a window of the latest lessons."""

from collections import defaultdict, deque

import numpy as np
import torch
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from connectgen.core.rows import Rows, count_rows, join_rows, take_rows
from connectgen.engine.planes import LEGAL
from connectgen.learning.net.device import Device
from connectgen.learning.net.lessons import Lesson
from connectgen.learning.net.tower import Tower

BATCH = 128
RATE, DECAY, MOMENTUM = 0.003, 0.1, 0.9
AVERAGED_STEPS = 50  # the network that plays is a running average, which is steadier
WINDOW_SHARE = 0.15  # of all the lessons so far
WINDOW_CELLS = 100_000_000  # at most, in all its rows
VALUE_WEIGHT, OWNER_WEIGHT = 2.0, 3.0  # beside the policy's loss; the second in counted games


class Student:
    def __init__(self, tower: Tower, random: np.random.Generator, device: Device) -> None:
        self.device, self.halves = device
        self.tower, self.random = tower.to(self.device), random
        self.average = AveragedModel(
            tower, multi_avg_fn=get_ema_multi_avg_fn(1 - 1 / AVERAGED_STEPS)
        )
        others = [each for name, each in tower.named_parameters() if not name.startswith("kernels")]
        self.adam = torch.optim.AdamW(others, RATE, weight_decay=DECAY / 10, fused=True)
        self.momentum = torch.zeros_like(tower.kernels)
        self.window, self.lessons = deque[Lesson](), 0

    def study(self, lesson: Lesson, uses: float, progress: float) -> float:
        """Take steps until rows are used so many times each, on average. Returns the mean loss."""
        self.window.append(lesson)
        self.lessons += 1
        while len(self.window) > 4 + WINDOW_SHARE * self.lessons or (
            self.window[0] is not lesson
            and sum(len(each) * each.rules.cells for each in self.window) > WINDOW_CELLS
        ):
            self.window.popleft()
        self.adam.param_groups[0]["lr"] = RATE * min(1, 1.5 - 1.45 * min(progress, 1))

        rate = uses * len(lesson) / max(sum(map(len, self.window)), 1)
        passes = int(rate) + 1
        losses = [self._step(rows) for _ in range(passes) for rows in self._batches(rate / passes)]
        return sum(losses) / max(len(losses), 1)

    def _batches(self, rate: float) -> list[Rows]:
        by_shape = defaultdict(list)
        for lesson in self.window:
            for rows in lesson.draw(rate, self.random):
                by_shape[rows["planes"].shape[1:]].append(rows)
        batches = [
            take_rows(rows, some)
            for rows in map(join_rows, by_shape.values())
            if (count := count_rows(rows))
            for some in np.array_split(self.random.permutation(count), -(-count // BATCH))
        ]
        return [batches[place] for place in self.random.permutation(len(batches))]

    @torch.no_grad()
    def _muon_step(self) -> None:
        """Muon (Jordan and others, 2024), which learns more from each row than Adam does.

        It steps along the momentum with all its singular values made about 1. PyTorch's own works
        in bfloat16, which on most processors would take a third of the time.
        """
        kernels, gradient = self.tower.kernels, self.tower.kernels.grad
        assert gradient is not None
        step = gradient.lerp(self.momentum.lerp_(gradient, 1 - MOMENTUM), MOMENTUM)
        step /= step.norm(dim=(1, 2), keepdim=True) + 1e-12
        for _ in range(5):  # Newton-Schulz iterations, with the authors' coefficients
            square = step @ step.mT
            step = 3.4445 * step + (2.0315 * square @ square - 4.775 * square) @ step
        size = 0.2 * kernels.shape[2] ** 0.5  # that of Adam's steps (Liu and others, 2025)
        rate = self.adam.param_groups[0]["lr"]
        kernels.mul_(1 - rate * DECAY).sub_(step, alpha=rate * size)

    def _step(self, rows: Rows) -> float:
        given = {name: torch.from_numpy(rows[name]).to(self.device).float() for name in rows}
        planes = given["planes"].contiguous(memory_format=torch.channels_last)
        with torch.autocast(self.device, torch.bfloat16, enabled=self.halves):
            logits, value, owners = self.tower(planes, given["bonus"])
        illegal = functional.pad(planes[:, LEGAL].flatten(1) == 0, (0, 1))
        of_owners = functional.binary_cross_entropy_with_logits(
            2 * owners, (1 + given["owners"]) / 2, given["is_played_out"][:, None]
        )
        loss = functional.cross_entropy(logits.masked_fill(illegal, -1e4), given["policy"])
        loss += VALUE_WEIGHT * functional.mse_loss(value, given["value"])
        loss += (OWNER_WEIGHT if self.tower.counts else 1) * of_owners
        self.tower.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(self.tower.parameters(), 2.0)
        self.adam.step()
        self._muon_step()
        self.average.update_parameters(self.tower)
        return loss.item()
