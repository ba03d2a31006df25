"""Random games, one in each of eight SIMD lanes. They equal those of `random_move`.

The bitboard functions of the rules work on a `Wide` as they do on one word, so finding the moves
and flipping the discs is shared. Only drawing a move is done game by game. The eight start together
and stay in step: a game that has ended passes until all have, and those passes are then cut off.
"""

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.interface import Position
from connectgen.games.othello.rules import Othello, enclosed, ends, finish, random_choice
from connectgen.games.outcomes import WholeGames, keep_draft
from connectgen.games.spec import PASS_HASH
from connectgen.jit.decorators import inlined, kernel
from connectgen.jit.methods import Pins, pinned, pins_of
from connectgen.jit.records import allocate
from connectgen.jit.scalar import unaliased, unsigned
from connectgen.jit.simd.wide import WIDTH, load_wide, store_wide


def play(game: Othello, records: Array, games: WholeGames) -> int:
    own_at, other_at, bits = allocate(np.int64, 3 * WIDTH).reshape(3, -1)
    return _play(game, pins_of(game), own_at, other_at, bits, records[0], games)


@kernel
def _play(
    game: Othello,
    pins: Pins,
    own_at: Array,
    other_at: Array,
    bits: Array,
    pos: Position,
    games: WholeGames,
) -> int:
    unaliased()
    game, played = pinned(game, pins), 0
    for first in range(0, len(games.outcomes.plies), WIDTH):
        for lane in range(WIDTH):
            own_at[lane], other_at[lane] = game.start.own, game.start.other
        own, other = load_wide(own_at, 0), load_wide(other_at, 0)

        # A finished game goes on passing, until all eight have passed twice in a row.
        ply = all_passed = 0
        while all_passed < 2:
            store_wide(bits, 0, _moves_of(game, own, other))
            any_moved = 0
            for lane in range(WIDTH):
                choices = bits[lane]
                move = random_choice(game, choices, games.streams[unsigned(first + lane)])
                games.drafts[lane, unsigned(ply)] = games.hash_of[unsigned(move)]
                bits[lane] = choices & 1 << (move & 63)
                any_moved |= choices
            own, other = _after(game, own, other, load_wide(bits, 0))
            ply, all_passed = ply + 1, 0 if any_moved else all_passed + 1

        store_wide(own_at, 0, other if ply & 1 else own)
        store_wide(other_at, 0, own if ply & 1 else other)
        for lane in range(min(WIDTH, len(games.outcomes.plies) - first)):
            pos.ply = ply
            while games.drafts[lane, unsigned(pos.ply - 1)] == PASS_HASH:
                pos.ply -= 1
            finish(game, pos, own_at[lane], other_at[lane])
            played = keep_draft(games, pos, first, lane, played)
    return played


# The rules spend their lanes on the four directions. Here lanes are games, so directions take
# turns.


@inlined
def _moves_of(game: Othello, own: int, other: int) -> int:
    inner, row = other & game.inner_columns, game.columns
    found = ends(own, other, row) | ends(own, inner, 1)
    found = found | ends(own, inner, row - 1) | ends(own, inner, row + 1)
    return found & ~(own | other) & game.all_cells


@inlined
def _after(game: Othello, own: int, other: int, move: int) -> tuple[int, int]:
    inner, row = other & game.inner_columns, game.columns
    flips = enclosed(move, own, other, row) | enclosed(move, own, inner, 1)
    flips = flips | enclosed(move, own, inner, row - 1) | enclosed(move, own, inner, row + 1)
    return other ^ flips, own | flips | move
