"""The loop of `train net`: play a round of games, learn from the latest rounds, and save.

This is Gumbel AlphaZero (Danihelka and others, 2022), with very few simulations, since on a few
cores more games teach more than better ones do. A network that knows nothing learns slowly from its
own games, so the first rounds are a warm-up, played by the searches that every game has.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
import torch

from connectgen.core.batch import Batch, Regrouper
from connectgen.core.errors import Argument, Progress, warn
from connectgen.games.playing.planes import plane_shape
from connectgen.games.spec import Rules
from connectgen.jit.decorators import seconds_compiling
from connectgen.learning.calibration import calibrate, self_play
from connectgen.learning.net.device import choose_device
from connectgen.learning.net.final_match import MatchResult, match_mcts
from connectgen.learning.net.graph import from_onnx, to_onnx
from connectgen.learning.net.learner import Learner
from connectgen.learning.net.replay import ReplayChunk
from connectgen.learning.net.starts import draw_starts
from connectgen.learning.net.tower import Tower
from connectgen.learning.output import ModelOutput
from connectgen.learning.recorded import RecordedGames
from connectgen.players.model_file import Header, read_model
from connectgen.players.spec import PlayerSpec, make_spec, parse_player
from connectgen.selfplay.default_opening import varied_opening
from connectgen.selfplay.settings import default_player, make_settings

WIDTHS = {0: 16, 8: 24, 36: 32, 300: 48, 1500: 64}  # of the tower, from so many core-minutes

# How many times a row is learned from, on average.
SELF_PLAY_REUSE = 1.5
RECORDED_REUSE = 4

# Shares of the time.
RECORDED_SHARE = 0.5  # at most, if self-play follows
LONGEST_WARM_UP = 0.25
FEW_SIMS_SHARE = 0.3  # a young network gains little from more search
CALIBRATING_SHARE = 0.03  # at the end
MATCH_SHARE = 0.01  # after the network is written, and so on top of the time

LONG_RUN = 1000  # core-seconds, beyond which the simulations are doubled
NODE_SECONDS = 8e-7  # what a node of search costs, for each cell of the board
REPORTS = 10
SCORING_GAMES = 100
FEWEST_CALIBRATING_GAMES = 16
MOST_CALIBRATING_GAMES = 4000


@dataclass(frozen=True)
class Plan:
    """What to train, and for how long."""

    rules: Rules
    minutes: float
    seed: int
    workers: int
    init: Path | None  # a network to go on from
    age: float  # the core-minutes for which that has trained
    recorded: RecordedGames
    self_play: bool
    device: str | None


class Report(NamedTuple):
    """A point on the learning curve."""

    seconds: float
    games: int
    loss: float
    score: float  # of the policy alone, against the game's default player


def _clock() -> float:
    """Return a time in seconds that stands still while code is compiled."""
    return time.monotonic() - seconds_compiling()


class Trainer:
    """Trains one network. Its time runs from when it is made, except while code is compiled."""

    def __init__(self, plan: Plan, header: Header, output: ModelOutput) -> None:
        self.plan = plan
        self.header = header
        self.output = output
        self.rules = plan.rules
        self.workers = plan.workers
        self.random = np.random.default_rng(plan.seed)
        torch.set_num_threads(plan.workers)
        torch.set_flush_denormal(True)
        torch.manual_seed(plan.seed)
        self.learner = Learner(self._first_tower(), self.random, choose_device(plan.device))
        self.latest = plan.init  # the file of the network that plays the next round
        self.needs_warm_up = not plan.init
        self.games = 0
        self.recorded_games = 0  # those that have been read
        self.seconds = 60 * plan.minutes * (1 - CALIBRATING_SHARE)
        self.began = _clock()

    def run(self, progress: Progress) -> Iterator[Report]:
        """Train, calibrate and write the network. A report is yielded at each tenth of the run."""
        reported = 0
        for chunk, reuse in self._rounds():
            loss = self.learner.learn(chunk, reuse, self.lifetime_progress)
            self.output.save_checkpoint(self._onnx())
            self.latest = self.output.checkpoint
            self.games += len(chunk.games)
            progress(min(int(100 * self.progress), 100), 100)
            due = int(self.progress * REPORTS)
            if due > reported:
                reported = due
                yield Report(_clock() - self.began, self.games, loss, self._score())
        total = self.plan.recorded.count
        if unread := total - self.recorded_games:
            warn(
                f"time ran out before {unread:,} of the {total:,} recorded games were read: raise ",
                Argument("minutes"),
            )
        self._calibrate()
        self.output.finish(self._onnx())

    def final_match(self) -> MatchResult:
        """Play the network that `run` wrote against `mcts`, and warn if it clearly loses."""
        seconds = MATCH_SHARE * (_clock() - self.began)
        seed = self.plan.seed
        result = match_mcts(self.rules, self.output.checkpoint, seconds, seed, self.workers)
        if result.interval[1] < 0.5:
            warn(
                "the network is weaker than mcts, which needs no training: go on from it with ",
                Argument("init"),
                ", and more ",
                Argument("minutes"),
            )
        return result

    @property
    def progress(self) -> float:
        """The share of the run that is done. Without self-play, it also ends with the games."""
        of_time = (_clock() - self.began) / self.seconds
        if self.plan.self_play:
            return of_time
        return max(of_time, self.recorded_games / self.plan.recorded.count)

    @property
    def lifetime_progress(self) -> float:
        """The progress through this run and those before it together, which sets the learning rate.

        A short run at the full rate would unlearn more of a long one than it could win back.
        """
        core_minutes = self.plan.minutes * self.workers
        return 1 - (1 - self.progress) * core_minutes / (core_minutes + self.plan.age)

    @property
    def maturity(self) -> float:
        """The progress, except that a network from `--init` skips what only beginners need."""
        return max(self.progress, 1) if self.plan.init else self.progress

    def _first_tower(self) -> Tower:
        """Load the network of `--init`, or make one that is as large as the run can afford."""
        planes = plane_shape(self.rules, True)[0]
        if self.plan.init:
            return from_onnx(read_model(self.plan.init, ""), planes, self.rules.has_margin)
        # A minute goes further on a board smaller than 9x9.
        cheapness = min(max(81 / self.rules.cells, 1), 2)
        core_minutes = self.plan.minutes * self.workers * cheapness
        width = max(WIDTHS[least] for least in WIDTHS if least <= core_minutes)
        blocks = max(width // 8, 4)
        return Tower(planes, width, blocks, self.rules.has_margin)

    def _onnx(self) -> bytes:
        """Return the file of the network that plays, which is the running average."""
        return to_onnx(cast(Tower, self.learner.average.module), self.header)

    def _rounds(self) -> Iterator[tuple[ReplayChunk, float]]:
        """Yield each round's rows and their reuse: first recorded games, and then self-play."""
        plays = self.plan.self_play
        for batch in Regrouper(self._round_size(self.rules)).regroup(self.plan.recorded):
            self.recorded_games += len(batch)
            chunk = ReplayChunk.of(self.rules, batch)
            if not chunk:  # its games are all opening
                continue
            self.needs_warm_up = False
            yield chunk, RECORDED_REUSE
            if self.progress >= (RECORDED_SHARE if plays else 1):
                break
        while plays:  # at least one round, however short the time
            variants = self.rules.practice(self.maturity)
            rules = variants[int(self.random.integers(len(variants)))]
            yield ReplayChunk.of(rules, self._play_round(rules)), SELF_PLAY_REUSE
            plays = self.progress < 1

    def _round_size(self, rules: Rules) -> int:
        """Return the games in a round: more on a small board, and more in a long run.

        A board other than the plan's gets fewer, the more it differs. Otherwise a larger one would
        take most of the time, and a smaller one most of the gradient steps.
        """
        on_9x9 = min(2.5 * self.seconds**0.5, 128)  # longer rounds have fuller batches
        likeness = min(rules.cells / self.rules.cells, self.rules.cells / rules.cells)
        for_each_worker = on_9x9 * min(81 / rules.cells, 2) * likeness
        return max(int(for_each_worker), 8) * self.workers

    def _play_round(self, rules: Rules) -> Batch:
        """Play a round of games, and keep what the searches found."""
        count = self._round_size(rules)
        settings = make_settings(rules, self._players(rules), seed=self.plan.seed, targets=True)
        starts = draw_starts(rules, count, self.random)
        games = range(self.games, self.games + count)
        return self_play(replace(settings, openings=starts), games, self.workers)

    def _players(self, rules: Rules) -> list[PlayerSpec]:
        """Return who plays a round: the built-in searches in the warm-up, and then the network."""
        warm_up = min(0.04 + 60 / self.seconds, LONGEST_WARM_UP)  # a minute, and 4% of the time
        if not self.latest or (self.needs_warm_up and self.progress < warm_up):
            mcts = parse_player("mcts:sims=50")
            return [mcts, default_player(rules)] if rules.has_scorer else [mcts]
        sims = 4 if self.maturity < FEW_SIMS_SHARE else 8
        if self.seconds * self.workers > LONG_RUN:
            sims *= 2
        return [self._network().with_keys(sims=sims, noise=1.0)]

    def _network(self) -> PlayerSpec:
        """Return the latest network, as a player."""
        return make_spec("net", {"path": str(self.latest)})

    def _score(self) -> float:
        """Return the share of the points that the bare policy takes from the default player."""
        opening = varied_opening(self.rules)
        policy = self._network().with_keys(sims=0)
        settings = make_settings(self.rules, player_x=policy, opening=opening, seed=0)
        settings = replace(settings, paired=True, redrawn=opening > 0)
        batch = self_play(settings, range(SCORING_GAMES), self.workers)
        is_o = batch.game_id % 2  # it is X in the even games
        own_results = np.where(is_o, -batch.result, batch.result)
        return float(1 + own_results.mean()) / 2

    def _calibrate(self) -> None:
        """Calibrate the last checkpoint, with as many games as its share of the time allows."""
        # A game has about as many moves as the board has cells.
        game_seconds = NODE_SECONDS * (self.rules.teaching.nodes * self.rules.cells**2)
        games = int(CALIBRATING_SHARE * self.seconds * self.workers / game_seconds)
        games = min(max(games, FEWEST_CALIBRATING_GAMES), MOST_CALIBRATING_GAMES)
        calibration = calibrate(
            self.rules, self.output.checkpoint, games, self.plan.seed + 1, self.workers
        )
        self.header = self.header._replace(calibration=calibration)
