"""Othello on bitboards, where bit n is cell n.

A disc must enclose a run of the opponent's against one's own, and flips every run that it does.
A side with no move passes, and the game ends as soon as neither side has one.

Runs lie down, across or along two diagonals. Each of those directions has a lane of one SIMD
vector.
"""

from typing import NamedTuple

import numpy as np

from connectgen.core.batch import BLOCKED, FULL, Array
from connectgen.games.interface import (
    Game,
    Position,
    Traits,
    log_move,
    position_layout,
    set_ply,
    stone_of,
)
from connectgen.games.kit.scores import nth_bit
from connectgen.jit.decorators import inlined
from connectgen.jit.rng import Stream, below, mix
from connectgen.jit.scalar import (
    count_bits,
    minus,
    plus,
    select,
    shift_down,
    trailing_zeros,
    unlikely,
    unsigned,
)
from connectgen.jit.simd.blocks import store_signs
from connectgen.jit.simd.wide import four, provided, union_of_four

POSITION = position_layout(
    64,
    128,
    own=np.int64,  # the discs of the side to move
    other=np.int64,
    choices=np.int64,  # the cells that it may play
)


class OthelloFields(NamedTuple):
    cells: int
    max_plies: int
    start: Position
    traits: Traits
    columns: int
    # Bitboards.
    all_cells: int
    inner_columns: int
    left_edge: int
    right_edge: int
    end_rows: int
    corners: int


class Othello(Game, OthelloFields):
    """`engine.py` makes the functions below, and the scorer's, its methods."""


@inlined
def _run_up(start: int, through: int, step: int) -> int:
    """The discs of `through` that follow on from `start`: up to six, by a Kogge-Stone fill."""
    run = through & start << step
    run = run | through & run << step
    pairs = through & through << step
    run = run | pairs & run << (step << 1)
    return run | pairs & run << (step << 1)


@inlined
def _run_down(start: int, through: int, step: int) -> int:
    run = through & shift_down(start, step)
    run = run | through & shift_down(run, step)
    pairs = through & shift_down(through, step)
    run = run | pairs & shift_down(run, step << 1)
    return run | pairs & shift_down(run, step << 1)


@inlined
def ends(own: int, through: int, step: int) -> int:
    return _run_up(own, through, step) << step | shift_down(_run_down(own, through, step), step)


@inlined
def enclosed(move: int, own: int, through: int, step: int) -> int:
    up, down = _run_up(move, through, step), _run_down(move, through, step)
    return provided(own & up << step, up) | provided(own & shift_down(down, step), down)


@inlined
def _ways(game: Othello, other: int) -> tuple[int, int]:
    """By direction: the discs that a run may cross without wrapping around, and its step."""
    inner, row = game.inner_columns, game.columns
    return four(-1, inner, inner, inner) & other, four(row, 1, row - 1, row + 1)


@inlined
def _each_way(bits: int) -> int:
    return four(bits, bits, bits, bits)


@inlined
def moves_of(game: Othello, own: int, other: int) -> int:
    """The cells that `own` may play."""
    through, steps = _ways(game, other)
    return union_of_four(ends(_each_way(own), through, steps)) & ~(own | other) & game.all_cells


@inlined
def after(game: Othello, own: int, other: int, move: int) -> tuple[int, int]:
    """The discs of the side that moves next, and of the side that made this move.

    The move is a single bit, or none for a pass.
    """
    through, steps = _ways(game, other)
    flips = union_of_four(enclosed(_each_way(move), _each_way(own), through, steps))
    return other ^ flips, own | flips | move


@inlined
def is_legal(game: Othello, pos: Position, move: int) -> bool:
    return bool(pos.choices == 0 if move == game.cells else pos.choices >> move & 1 != 0)


@inlined
def legal_moves(game: Othello, pos: Position, out: Array) -> int:
    choices, count = pos.choices, 0
    out[0] = game.cells
    while choices:
        out[unsigned(count)] = trailing_zeros(choices)
        choices, count = choices & minus(choices, 1), count + 1
    return max(count, 1)


@inlined
def mark_legal(game: Othello, pos: Position, scratch: Array, words: Array) -> None:
    words[0] = pos.choices


@inlined
def random_choice(game: Othello, choices: int, stream: Stream) -> int:
    """A uniform choice. A pass uses up a random number too, as it does in the SIMD shortcut."""
    nth = below(stream, count_bits(choices))
    return select(choices, nth_bit(select(choices, choices, 1), nth), game.cells)


@inlined
def random_move(game: Othello, pos: Position, stream: Stream) -> int:
    return random_choice(game, pos.choices, stream)


@inlined
def play(game: Othello, pos: Position, move: int) -> None:
    own, other = after(game, pos.own, pos.other, pos.choices & 1 << (move & 63))
    log_move(pos, move)
    _set_discs(game, pos, own, other)


@inlined
def set_board(game: Othello, pos: Position, board: Array, side: int) -> None:
    own = other = 0
    for cell in range(game.cells):
        own |= (board[cell] == stone_of(side)) << cell
        other |= (board[cell] == -stone_of(side)) << cell
    set_ply(pos, count_bits(own | other) - 4, side)
    _set_discs(game, pos, own, other)


@inlined
def _set_discs(game: Othello, pos: Position, own: int, other: int) -> None:
    pos.own, pos.other, pos.choices = own, other, moves_of(game, own, other)
    x, o = (other, own) if pos.ply & 1 else (own, other)
    store_signs(pos.board, 0, x, o)
    if unlikely(pos.choices == 0) and not moves_of(game, other, own):
        finish(game, pos, x, o)


@inlined
def finish(game: Othello, pos: Position, x: int, o: int) -> None:
    margin = count_bits(x) - count_bits(o)
    pos.end = FULL if x | o == game.all_cells else BLOCKED
    pos.margin, pos.result = margin, (margin > 0) - (margin < 0)


@inlined
def key(game: Othello, pos: Position) -> int:
    """With the ply, since passes can reach one board at two depths."""
    return mix(plus(mix(pos.own), pos.ply)) ^ mix(~pos.other)
