"""Skill 1's fast loop for Othello: eight random games at once, one in each lane of a SIMD vector.

The games are the same as those of `rules.random_move`. The bitboard functions of the rules work on
a vector as they do on one word, so the eight share the finding of moves and the flipping of discs.
Only the drawing of a move is done game by game.

The eight start together and stay in step. A game that has ended goes on passing until all have, and
those passes are then cut off.
"""

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.interface import Position
from connectgen.games.othello.rules import Othello, enclosed, finish, random_choice, run_ends
from connectgen.games.outcomes import WholeGames, keep_draft
from connectgen.games.spec import PASS_HASH
from connectgen.jit.decorators import inlined, kernel
from connectgen.jit.methods import Pins, pinned, pins_of
from connectgen.jit.records import allocate
from connectgen.jit.scalar import unaliased, unsigned
from connectgen.jit.simd.wide import WIDTH, load_wide, store_wide


def play(game: Othello, records: Array, games: WholeGames) -> int:
    """Play a game for each random stream of `games`, into `games`, and return the total of moves.

    `records` gives a position to use as scratch space.
    """
    x_discs, o_discs, bits = allocate(np.int64, 3 * WIDTH).reshape(3, -1)
    return _play(game, pins_of(game), x_discs, o_discs, bits, records[0], games)


@kernel
def _play(
    game: Othello,
    pins: Pins,
    x_discs: Array,
    o_discs: Array,
    bits: Array,
    pos: Position,
    games: WholeGames,
) -> int:
    """Do the work of `play`. The three arrays are scratch space, with a word for each lane."""
    unaliased()
    game = pinned(game, pins)  # compiles the board's size and masks in as constants
    played = 0
    for first in range(0, len(games.outcomes.plies), WIDTH):
        # 1. Start a game in every lane. `own` has the discs of the side to move.
        for lane in range(WIDTH):
            x_discs[lane] = game.start.own
            o_discs[lane] = game.start.other
        own = load_wide(x_discs, 0)
        other = load_wide(o_discs, 0)

        # 2. Play until all eight have passed twice in a row. `drafts` takes each lane's moves.
        ply = all_passed = 0
        while all_passed < 2:
            store_wide(bits, 0, _moves_of(game, own, other))
            any_moved = 0
            for lane in range(WIDTH):
                choices = bits[lane]
                move = random_choice(game, choices, games.streams[unsigned(first + lane)])
                games.drafts[lane, unsigned(ply)] = games.hash_of[unsigned(move)]
                bits[lane] = choices & (1 << (move & 63))  # the move's bit, or none for a pass
                any_moved |= choices
            own, other = _after(game, own, other, load_wide(bits, 0))
            ply += 1
            all_passed = 0 if any_moved else all_passed + 1

        # 3. Cut off each game's last passes, count it and keep it. Spare lanes are dropped.
        store_wide(x_discs, 0, other if ply & 1 else own)
        store_wide(o_discs, 0, own if ply & 1 else other)
        for lane in range(min(WIDTH, len(games.outcomes.plies) - first)):
            pos.ply = ply
            while games.drafts[lane, unsigned(pos.ply - 1)] == PASS_HASH:
                pos.ply -= 1
            finish(game, pos, x_discs[lane], o_discs[lane])
            played = keep_draft(games, pos, first, lane, played)
    return played


# The rules give their lanes to the four axes. Here the lanes are games, so the axes take turns:
# down, across, and the two diagonals. All but the first keep off the sides, so as not to wrap.


@inlined
def _moves_of(game: Othello, own: int, other: int) -> int:
    """Return the cells that `own` may play, in each lane."""
    inner = other & game.inner_columns
    row = game.columns
    ends = (
        run_ends(own, other, row)
        | run_ends(own, inner, 1)
        | run_ends(own, inner, row - 1)
        | run_ends(own, inner, row + 1)
    )
    return ends & ~(own | other) & game.all_cells


@inlined
def _after(game: Othello, own: int, other: int, move: int) -> tuple[int, int]:
    """Return the discs after each lane's move: first the opponent's, who is then to move."""
    inner = other & game.inner_columns
    row = game.columns
    flips = (
        enclosed(move, own, other, row)
        | enclosed(move, own, inner, 1)
        | enclosed(move, own, inner, row - 1)
        | enclosed(move, own, inner, row + 1)
    )
    return other ^ flips, own | flips | move
