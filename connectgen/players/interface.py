"""What every player offers: a move, or a full judgement, for many positions at once.

A player is given `Positions`, the *lanes* (indices) among them that it should look at, and a
*stream* of random numbers for each lane. It returns `Verdicts`, with a row for each of those lanes.
A new player needs only `think`.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import RunError
from connectgen.core.stop import Stop
from connectgen.games.interface import build_game
from connectgen.games.playing.positions import LANE, Positions
from connectgen.games.spec import Rules
from connectgen.jit.rng import STREAM
from connectgen.players.model_file import Header
from connectgen.players.spec import PlayerSpec

# The `detail`: how much a player is asked for, in rising order of cost. TARGETS adds the value and
# the policy, and must not change the game: the move and the random numbers used stay the same as
# for MOVE. POLICY is the same without that promise, and SCORES adds a true score for every legal
# move.
MOVE, TARGETS, POLICY, SCORES = range(4)

# How many random games `gives_any_value` tries a player in, and about how often in each.
TRIAL_GAMES = 6
TRIALS_A_GAME = 50


class Verdicts(NamedTuple):
    """What a player thinks, as columns with a row for each position.

    For a bare MOVE, only `move` is certain to be filled. A column that the detail does not need may
    have no rows.
    """

    move: Array  # a cell
    value: Array  # -1 to 1, for the side to move; NaN where the player has no opinion
    plies_left: Array  # to the end of the game, where a win or loss is proven, and otherwise 0
    scores: Array  # by cell, higher is better; NaN for a move not considered
    policy: Array  # by cell: the chance of each move
    plies_by_move: Array  # `plies_left` by cell, from an exact player that is asked for SCORES

    @classmethod
    def blank(cls, rules: Rules, rows: int, detail: int) -> "Verdicts":
        """Return verdicts that say nothing yet, with room for what this detail asks for."""
        moves = rules.cells + 1
        by_cell = (0 if detail == MOVE else rows, moves)
        return cls(
            np.zeros(rows, np.int64),
            np.zeros(rows, np.float32),
            np.zeros(rows, np.int64),
            np.full(by_cell, np.nan, np.float32),
            np.zeros(by_cell, np.float32),
            np.zeros((rows if detail == SCORES else 0, moves), np.int16),
        )

    def calibrated(
        self, header: Header, positions: Positions, lanes: Array, detail: int
    ) -> "Verdicts":
        """Turn `master`'s values and scores into expected results, in place, and return them.

        `header` is that of `master`'s model file. Nothing changes unless it holds a calibration.
        """
        if header.calibration and detail != MOVE:
            plies = positions.records["ply"][lanes]
            stage = plies / positions.rules.cells
            signs = np.where(positions.records["side"][lanes], -1, 1)
            if positions.rules.has_swap:  # either player may yet get the first move's advantage
                signs[plies < 2] = 0
            applied = header.calibration.applied
            self.value[:] = applied(self.value, stage, signs)
            if detail == SCORES:
                self.scores[:] = applied(self.scores, stage[:, None], signs[:, None])
        return self

    def put(self, rows: Array, others: "Verdicts") -> None:
        """Copy the others into these rows, in the columns that both have."""
        for column, other in zip(self, others, strict=True):
            if len(column) and len(other):
                column[rows] = other


class PositionError(RunError):
    """A player failed in one lane. A caller that knows the game there names it with `in_game`."""

    def __init__(self, what: str, position: str = "", lane: int = 0) -> None:
        super().__init__(f"{what} ({position})" if position else what)
        self.what = what
        self.position = position
        self.lane = lane

    def in_game(self, number: int) -> RunError:
        """Return the error for the user, with the number of the game that was in the lane."""
        return RunError(f"{self.what} (game {number} of {self.position})")


class Request(NamedTuple):
    """What a player's kernel is asked: `Player.think`'s arguments, and where its answers go."""

    records: Array
    lanes: Array
    streams: Array
    detail: int
    stop: Array
    verdicts: Verdicts


class Player(ABC):
    """The base of every player.

    A verdict depends only on the position and its stream, never on what was asked before. The
    static methods let a run be planned before any player is built.
    """

    searches = False  # so `--targets` records what it thinks
    has_scores = True  # it can score every move, and not only choose one
    scores_apart = False  # its move is not chosen by its scores, so the two can disagree
    scores_are_values = False  # with `scores_apart`: each is the value of its move, not a share
    is_exact = False  # its values are proven
    forfeits = False  # if set, a user's player that fails loses that game, and the run goes on

    def __init__(self, spec: PlayerSpec, rules: Rules, stop: Stop) -> None:
        self.spec = spec
        self.rules = rules
        self.stop = stop
        self.game = build_game(rules)

    @staticmethod
    def move_seconds(spec: PlayerSpec, rules: Rules) -> float:
        """Guess the seconds that a move takes, to within a factor of ten or so."""
        return 2e-6

    @staticmethod
    def games_at_once(spec: PlayerSpec) -> tuple[int, int]:
        """Return the fewest and the most games that it wants in flight, for full batches."""
        return 1, 1

    @staticmethod
    def memory(spec: PlayerSpec, rules: Rules) -> int:
        """Return the bytes that it needs, or 0 if no setting can make it too large."""
        return 0

    @abstractmethod
    def think(self, positions: Positions, lanes: Array, streams: Array, detail: int) -> Verdicts:
        """Judge the unfinished positions in `lanes`, drawing on `streams[lanes]`.

        The policy may be left as weights. Called with no lanes, this only compiles.
        """

    def request(self, positions: Positions, lanes: Array, streams: Array, detail: int) -> Request:
        """Bundle `think`'s arguments with blank verdicts, for a kernel to fill."""
        verdicts = Verdicts.blank(self.rules, len(lanes), detail)
        return Request(positions.records, lanes, streams, detail, self.stop.flag, verdicts)

    def take_turns(
        self, positions: Positions, lanes: Array, streams: Array, detail: int
    ) -> tuple[Array, Verdicts]:
        """Choose moves that will be played. Return the lanes that have one, and their verdicts.

        A player may leave some lanes for later. Those must be offered again.
        """
        return lanes, self.think(positions, lanes, streams, detail)

    def choose(self, positions: Positions, lanes: Array, streams: Array) -> Array:
        """Return a move that will be played, for each of the lanes."""
        return self.think(positions, lanes, streams, MOVE).move

    def judge(self, positions: Positions, lanes: Array, streams: Array, detail: int) -> Verdicts:
        """Return verdicts whose policies sum to 1, and leave the positions exactly as they were."""
        with positions.unchanged(lanes):
            verdicts = self.think(positions, lanes, streams, detail)
        totals = verdicts.policy.sum(axis=1, keepdims=True)
        np.divide(verdicts.policy, totals, out=verdicts.policy, where=totals > 0)
        return verdicts

    def has_opinion(self) -> bool:
        """Return whether it gives values. Finding out may start an engine or call a function."""
        return True

    def gives_any_value(self) -> bool:
        """Return whether it gives a value anywhere in a few random games.

        This is `has_opinion` for a user's player, which may give values in some positions only.
        """
        positions = Positions(self.rules)
        random = np.random.default_rng(0)
        for _ in range(TRIAL_GAMES):
            positions.reset(LANE)
            while not positions.records["end"][0]:
                verdicts = self.judge(positions, LANE, np.zeros(1, STREAM), POLICY)
                if not np.isnan(verdicts.value[0]):
                    return True
                for _ in range(1 + self.rules.max_plies // TRIALS_A_GAME):
                    legal = np.flatnonzero(positions.view(LANE).legal)
                    if legal.size:
                        positions.play(LANE, random.choice(legal, 1))
        return False

    def set_rules(self, rules: Rules) -> None:
        """Play on by rules that differ only in an option that varies by game, such as komi."""
        self.rules = rules
        self.game = build_game(rules)

    def skip_unsolved(self) -> None:
        """From now on, give a position that is too hard the value NaN, and not an error.

        Which ones are too hard then depends only on what is asked after this call.
        """
        return

    def close(self) -> None:
        """Release whatever lives outside this process."""
        return


def best_moves(scores: Array) -> Array:
    """Return a mask of the moves that share the top score of their row."""
    best: Array = scores == np.nanmax(scores, axis=1, keepdims=True, initial=-np.inf)
    return best


def tempered(weights: Array, temperature: float) -> Array:
    """Return each row's weights to the power of 1 / temperature, with the largest scaled to 1."""
    shares = weights.astype(float) / weights.max(axis=1, keepdims=True, initial=0)
    raised: Array = shares ** (1 / temperature)
    return raised
