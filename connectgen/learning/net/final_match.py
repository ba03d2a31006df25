"""The match that ends `train net`: is the network better than a player that needs no training?"""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from connectgen.analysis.fingerprints import game_fingerprints
from connectgen.analysis.statistics import interval
from connectgen.games.spec import Rules
from connectgen.learning.calibration import timed_self_play
from connectgen.players.spec import PlayerSpec, make_spec
from connectgen.selfplay.default_opening import varied_opening
from connectgen.selfplay.settings import make_settings

FEWEST_PAIRS = 4  # of games, with the colours swapped
MOST_PAIRS = 200
TRIALS = 2  # short matches, which find the simulations that take as long as the network
FIRST_SIMS = 100


class MatchResult(NamedTuple):
    """How `master` with the network did against `mcts`."""

    ours: PlayerSpec
    theirs: PlayerSpec
    games: int
    distinct: int  # of those games; a repeat is no new evidence
    score: float  # the network's share of the points
    our_seconds: float  # for a move
    their_seconds: float
    seconds: float  # of thinking, in the whole match

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval of the score."""
        return interval(self.score * self.distinct, self.distinct)

    def __str__(self) -> str:
        low, high = self.interval
        return (
            f"With {self.ours['nodes']} nodes it scores {self.score:.0%} against {self.theirs} "
            f"({low:.0%} to {high:.0%}, in {self.games} games). A move takes it "
            f"{1000 * self.our_seconds:.2g} ms, and mcts {1000 * self.their_seconds:.2g} ms."
        )


def match_mcts(rules: Rules, path: Path, seconds: float, seed: int, workers: int) -> MatchResult:
    """Play the network in `path`, at its default nodes, against `mcts` with as long for a move.

    It plays as many games as fit in about so many `seconds`, and a few at least.
    """
    ours = make_spec("master", {"path": str(path)}).for_rules(rules)
    sims = FIRST_SIMS
    pairs = FEWEST_PAIRS
    for _ in range(TRIALS):
        trial = _play(rules, ours, sims, pairs, seed + 1, workers)
        sims = max(round(sims * trial.our_seconds / trial.their_seconds), 1)
        # At equal time, a pair of games costs about four times the network's share of one.
        share = trial.our_seconds / (trial.our_seconds + trial.their_seconds)
        pair_seconds = 4 * share * trial.seconds / trial.games
        affordable = min(int(seconds * workers / pair_seconds), MOST_PAIRS)
        pairs = max(affordable // 4, FEWEST_PAIRS)
    return _play(rules, ours, sims, max(affordable, FEWEST_PAIRS), seed, workers)


def _play(
    rules: Rules, ours: PlayerSpec, sims: int, pairs: int, seed: int, workers: int
) -> MatchResult:
    """Play so many pairs of games against `mcts` with these simulations."""
    theirs = make_spec("mcts", {}).with_keys(sims=sims)
    opening = varied_opening(rules)
    settings = make_settings(rules, player_x=[ours], player_o=[theirs], opening=opening, seed=seed)
    settings = replace(settings, paired=True, redrawn=opening > 0)
    batch, thinking, turns = timed_self_play(settings, range(2 * pairs), workers)
    signs = 1 - 2 * (batch.game_id % 2)  # the network is X in the even games
    our_seconds, their_seconds = (
        thinking[str(seat)] / turns[str(seat)] / 1e9 for seat in settings.players
    )
    return MatchResult(
        ours,
        theirs,
        games=len(batch),
        distinct=len(set((game_fingerprints(batch) * signs).tolist())),
        score=float(1 + (batch.result * signs).mean()) / 2,
        our_seconds=our_seconds,
        their_seconds=their_seconds,
        seconds=thinking.total() / 1e9,
    )
