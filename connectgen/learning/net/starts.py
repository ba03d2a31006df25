"""Where the games of a round of self-play begin."""

from math import isqrt

import numpy as np

from connectgen.core.batch import offsets_of
from connectgen.core.stop import Stop
from connectgen.games.playing.positions import Positions
from connectgen.games.spec import Rules
from connectgen.jit import rng
from connectgen.players.registry import make_player
from connectgen.players.skill import RANDOM
from connectgen.selfplay.given_openings import Openings


def draw_starts(rules: Rules, count: int, random: np.random.Generator) -> Openings:
    """Return `count` random openings of random lengths, none of which ends the game.

    They show the network unusual positions, such as those that it will be asked to label. Some are
    empty, so that it meets the starting position too, even on a size of board that gets few games.
    """
    # The lesser of two draws favours short lines.
    wanted = random.integers(2 + isqrt(rules.cells), size=(2, count)).min(axis=0)
    positions = Positions(rules, count)
    records = positions.records
    lanes = np.arange(count)
    positions.reset(lanes)
    player = make_player(RANDOM, rules, Stop())
    streams = rng.streams_for(int(random.integers(2**32)), rng.OPENING, lanes)
    for ply in range(wanted.max()):
        live = lanes[(wanted > ply) & (records["end"] == 0)]
        positions.play(live, player.choose(positions, live, streams))

    lengths = records["ply"] - (records["end"] > 0)  # a move that ended the game is taken back
    is_played = np.arange(records["moves"].shape[1]) < lengths[:, None]
    cells = records["moves"][is_played].astype(np.int64)
    return Openings(digest="", cells=cells, offsets=offsets_of(lengths))
