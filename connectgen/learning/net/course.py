"""The loop of `train net`: play a round of games, learn from the latest rounds, and save.

This is Gumbel AlphaZero (Danihelka and others, 2022), with very few simulations, since on a few
cores more games teach more than better ones do. A network that knows nothing learns slowly from its
own games, so the first rounds are played by the searches that every game has.
"""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
import torch

from connectgen.analysis.variety import varied_opening
from connectgen.core.batch import Batch, Regrouper
from connectgen.engine.planes import plane_shape
from connectgen.games.spec import Rules
from connectgen.learning.calibration import calibrate, self_play
from connectgen.learning.net.device import Device
from connectgen.learning.net.fitting import Student
from connectgen.learning.net.graph import from_onnx, to_onnx
from connectgen.learning.net.lessons import Lesson
from connectgen.learning.net.tower import Tower
from connectgen.learning.output import ModelOutput
from connectgen.learning.recorded import RecordedGames
from connectgen.players.model_file import Header, read_model
from connectgen.players.spec import PlayerSpec, make_spec, parse_player
from connectgen.selfplay.settings import default_player, make_settings

WIDTHS = {0: 16, 8: 24, 40: 32, 300: 48, 1500: 64}  # from so many minutes of all the cores
USES, RECORD_USES = 1.5, 4  # the times that a row is learned from
CALIBRATING_SHARE = 0.03  # of the time, at the end
REPORTS, TRIAL_GAMES = 10, 100


class Report(NamedTuple):
    seconds: float
    games: int
    loss: float
    score: float  # of the policy alone, against the game's default player


class Course:
    """`path` names the latest network, if there is one, for the players of the next round."""

    def __init__(
        self,
        header: Header,
        minutes: float,
        seed: int,
        workers: int,
        output: ModelOutput,
        init: Path | None,
        device: Device,
    ) -> None:
        self.header, self.rules, self.output, self.path = header, header.rules, output, init
        self.seed, self.random, self.workers = seed, np.random.default_rng(seed), workers
        self.seconds = 60 * minutes * (1 - CALIBRATING_SHARE)
        torch.set_num_threads(workers)
        torch.set_flush_denormal(True)
        torch.manual_seed(seed)
        if init:
            tower = from_onnx(read_model(init, ""), self.rules.has_margin)
        else:
            width = WIDTHS[max(least for least in WIDTHS if least <= minutes * workers)]
            tower = Tower(
                plane_shape(self.rules, True)[0], width, max(width // 8, 4), self.rules.has_margin
            )
        self.student, self.games = Student(tower, self.random, device), 0
        self.is_new, self.head_start = not init, bool(init)
        self.recorded_games = 0  # those that have been learned from
        self.began, self.read = time.monotonic(), 0.0

    def file(self) -> bytes:
        return to_onnx(cast(Tower, self.student.average.module), self.header)

    @property
    def progress(self) -> float:
        return max((time.monotonic() - self.began) / self.seconds, self.read)

    @property
    def maturity(self) -> float:
        """The progress, except that a network from `--init` skips what only beginners need."""
        return max(self.progress, self.head_start)

    def round_size(self, rules: Rules) -> int:
        """Longer runs can afford longer rounds, whose batches are fuller."""
        each = min(2.5 * self.seconds**0.5, 128) * min(81 / rules.cells, 2)
        return max(int(each), 8) * self.workers

    def rounds(self, recorded: RecordedGames, plays: bool) -> Iterator[Report | None]:
        """Yields after each round, and now and then with a report.

        If it also `plays`, the recorded games get at most half the time.
        """
        reported = 0
        for lesson, uses in self._lessons(recorded, plays):
            loss = self.student.study(lesson, uses, self.progress)
            self.output.save_checkpoint(self.file())
            self.path = self.output.checkpoint
            self.games += len(lesson.games)
            is_due = (due := int(self.progress * REPORTS)) > reported
            reported = max(reported, due)
            yield (
                Report(time.monotonic() - self.began, self.games, loss, self._score())
                if is_due
                else None
            )

    def _lessons(self, recorded: RecordedGames, plays: bool) -> Iterator[tuple[Lesson, float]]:
        for batch in Regrouper(self.round_size(self.rules)).regroup(recorded):
            self.recorded_games += len(batch)
            if not plays:  # so that the learning rate falls as the games run out
                self.read = self.recorded_games / recorded.count
            if not (lesson := Lesson.of(self.rules, batch)):  # its games are all opening
                continue
            self.is_new = False
            yield lesson, RECORD_USES
            if self.progress >= (0.5 if plays else 1):
                break
        while plays:
            choices = self.rules.practice(self.maturity)
            rules = choices[int(self.random.integers(len(choices)))]
            yield Lesson.of(rules, self._play(rules)), USES
            plays = self.progress < 1

    def _play(self, rules: Rules) -> Batch:
        if not self.path or (self.is_new and self.progress < min(0.25, 0.04 + 60 / self.seconds)):
            players = [parse_player("mcts:sims=50"), *[default_player(rules)] * rules.has_scorer]
        else:
            is_long = self.seconds * self.workers > 1000
            sims = (4 if self.maturity < 0.3 else 8) * (2 if is_long else 1)
            players = [self._player(sims=sims, noise=1.0)]
        # Random openings show it unusual positions, such as those that it will be asked to label.
        opening = int(1 + self.random.integers(1 + rules.cells**0.5, size=2).min())
        settings = make_settings(
            rules,
            players,
            opening=opening * (self.random.random() < 0.8),
            seed=self.seed,
            targets=True,
        )
        games = range(self.games, self.games + self.round_size(rules))
        return self_play(settings, games, self.workers)

    def _player(self, **keys: Any) -> PlayerSpec:
        return make_spec("net", {"path": str(self.path)}).with_keys(**keys)

    def _score(self) -> float:
        opening = varied_opening(self.rules)
        settings = make_settings(self.rules, None, self._player(sims=0), None, opening, seed=0)
        settings = replace(settings, paired=True, redrawn=opening > 0)
        batch = self_play(settings, range(TRIAL_GAMES), self.workers)
        return float(1 + np.mean(batch.result * (1 - 2 * (batch.game_id & 1)))) / 2

    def calibrate(self) -> None:
        nodes = self.rules.teaching.nodes * self.rules.cells**2  # a game's cost follows this
        games = int(CALIBRATING_SHARE * self.seconds * self.workers / (8e-7 * nodes))
        found = calibrate(
            self.rules,
            self.output.checkpoint,
            min(max(games, 16), 4000),
            self.seed + 1,
            self.workers,
        )
        self.header = self.header._replace(calibration=found)
