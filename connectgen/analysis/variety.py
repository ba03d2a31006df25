"""How varied games are. Distinct games can still pass through the same few positions."""

import math

import numpy as np

from connectgen.analysis.fingerprints import position_fingerprints
from connectgen.core.batch import Array, Batch
from connectgen.games.playing.replay import boards_after, replay, sides_at
from connectgen.games.playing.states import states_at
from connectgen.games.spec import Rules

SAMPLE_GAMES = 10_000  # variety falls as games are added, so only this many first ones are used


def variety(rules: Rules, games: Batch) -> float:
    """Return the share of distinct positions at half the mean length, with mirror images merged.

    A game whose opening goes on past that ply counts where its opening ends, since the positions
    before that are none of the players'.
    """
    halfway = len(games.moves) // (2 * len(games))
    plies = np.maximum(games.opening_plies, np.int32(halfway))
    boards = boards_after(rules, games, plies)
    if rules.alternates and not rules.state_planes:
        return distinct_share(position_fingerprints(rules, boards, symmetric=True))
    # Here the stones do not say all, so the side to move and the hidden state count too.
    rows = np.arange(len(games))
    plies = np.minimum(plies, replay(rules, games).plies, dtype=np.int64)  # as far as is legal
    states = states_at(rules, games, rows, plies)
    fingerprints = position_fingerprints(rules, boards, symmetric=True, states=states)
    return distinct_share(fingerprints ^ sides_at(rules, games, rows, plies))


def distinct_share(fingerprints: Array) -> float:
    """Return the number of distinct fingerprints, as a share of them all."""
    changes = np.count_nonzero(np.diff(np.sort(fingerprints)))
    return (1 + int(changes)) / len(fingerprints)


def percent(share: float) -> str:
    """Spell a share, rounded down so that only 1 gives 100%. Only 0 gives 0%."""
    tenths = math.floor(share * 1000 + 1e-9)  # the 1e-9 makes up for floating point
    return "<0.1%" if share and not tenths else f"{tenths / 10}%"
