"""The rules of Breakthrough, on bitboards.

A piece steps one row *forward*, straight or diagonally, and captures only diagonally. X goes up the
board, toward the lower cells, and O goes down. An even ply picks a piece that can move, and the odd
ply after it gives the target. A side with a piece always has a move, since nothing of its own can
block its foremost piece.

A *bitboard* is a set of cells, with a bit for each in two 64-bit *words*. `own` is the bitboard of
one side's pieces, `side` is that side (0 for X and 1 for O), and `other` is its opponent's.
"""

from typing import NamedTuple

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.breakthrough.spec import ELIMINATED, LONGEST_SIDE, REACHED, BreakthroughRules
from connectgen.games.interface import (
    Game,
    Position,
    Traits,
    copy_common,
    log_move,
    log_step,
    position_layout,
    stone_of,
)
from connectgen.games.kit.scores import nth_bit
from connectgen.jit.bitboards import (
    Bitboard,
    count_cells,
    first_cell,
    from_words,
    has_cells,
    high_word,
    load_bitboard,
    low_word,
    store_bitboard,
    to_higher,
    to_lower,
    without_first,
)
from connectgen.jit.decorators import inlined
from connectgen.jit.rng import Stream, below, mix
from connectgen.jit.scalar import as_int, count_bits, plus, select, unlikely, unsigned
from connectgen.jit.simd.blocks import BLOCK, copy_blocks

# A position stores three bitboards: X's pieces at 0, O's at 1, and the legal cells at CHOICES.
CHOICES = 2
WORD = 64  # the cells in one word

# Every board has the layout of the largest, so that all share their compiled code.
_LARGEST = BreakthroughRules(LONGEST_SIDE, LONGEST_SIDE)
POSITION = position_layout(_LARGEST.cells, _LARGEST.max_plies, bitboards=(np.int64, 3 * 2))


class BreakthroughFields(NamedTuple):
    """The constants of one board. The first four are those that every game has."""

    cells: int
    max_plies: int
    start: Position
    traits: Traits
    columns: int
    rows: int
    # The two words of the left edge's bitboard.
    left_edge_low: int
    left_edge_high: int


class Breakthrough(Game, BreakthroughFields):
    """The type of `game` in these functions. `engine.py` makes them its methods."""


# Parts of the board.


@inlined
def _cells_before(cell: int) -> Bitboard:
    """Return all the cells that are lower than this one."""
    return ~to_higher(from_words(-1, -1), cell)


@inlined
def only(game: Breakthrough, cell: int) -> Bitboard:
    """Return the bitboard of one cell."""
    if game.cells <= WORD:
        return from_words(1 << cell, 0)
    return to_higher(from_words(1, 0), cell)


@inlined
def far_rows(game: Breakthrough, side: int, count: int) -> Bitboard:
    """Return the last `count` rows on a side's way. The very last is the opponent's home row."""
    top = _cells_before(count * game.columns)
    return to_higher(top, game.cells - count * game.columns) if side else top


@inlined
def forward(game: Breakthrough, cells: Bitboard, side: int) -> Bitboard:
    """Return the cells straight ahead of these, in a side's direction."""
    if side:
        return to_higher(cells, game.columns) & _cells_before(game.cells)
    return to_lower(cells, game.columns)


@inlined
def sideways(game: Breakthrough, cells: Bitboard) -> tuple[Bitboard, Bitboard]:
    """Return the cells just to the left of these, and those just to the right."""
    left_edge = from_words(game.left_edge_low, game.left_edge_high)
    right_edge = to_higher(left_edge, game.columns - 1)
    return to_lower(cells & ~left_edge, 1), to_higher(cells & ~right_edge, 1)


@inlined
def attacks(game: Breakthrough, cells: Bitboard, side: int) -> Bitboard:
    """Return the cells diagonally ahead of these, in a side's direction."""
    left, right = sideways(game, forward(game, cells, side))
    return left | right


# Moves.


@inlined
def targets(
    game: Breakthrough, pieces: Bitboard, own: Bitboard, other: Bitboard, side: int
) -> Bitboard:
    """Return the cells that some of a side's pieces can move to."""
    return (attacks(game, pieces, side) | (forward(game, pieces, side) & ~other)) & ~own


@inlined
def _movable(game: Breakthrough, own: Bitboard, other: Bitboard, side: int) -> Bitboard:
    """Return the pieces that have a move, by stepping back from every cell that is open to them."""
    not_own = _cells_before(game.cells) & ~own
    back = side ^ 1
    return own & (attacks(game, not_own, back) | forward(game, not_own & ~other, back))


# The position.


@inlined
def stored(game: Breakthrough, pos: Position, which: int) -> Bitboard:
    """Return a position's bitboard: a side's pieces, or the legal cells if `which` is CHOICES."""
    # The mask changes nothing, but shows LLVM that a small board has no high word.
    return load_bitboard(pos.bitboards, 2 * which) & _cells_before(game.cells)


@inlined
def _store(pos: Position, which: int, cells: Bitboard) -> None:
    """Set a position's bitboard: a side's pieces, or the legal cells if `which` is CHOICES."""
    store_bitboard(pos.bitboards, 2 * which, cells)


@inlined
def has_picked(pos: Position) -> bool:
    """Return whether a piece awaits its target."""
    return bool(pos.ply & 1)


@inlined
def picked_cell(pos: Position) -> int:
    """Return the cell of the piece that awaits its target."""
    return as_int(pos.moves[unsigned(pos.ply - 1)])


@inlined
def _begin_turn(game: Breakthrough, pos: Position, own: Bitboard, other: Bitboard) -> None:
    """Store the pieces of the side to move and its opponent's. End the game if that side lost."""
    side = as_int(pos.side)
    _store(pos, side, own)
    _store(pos, side ^ 1, other)
    _store(pos, CHOICES, _movable(game, own, other, side))
    is_reached = has_cells(other & far_rows(game, side ^ 1, 1))
    if unlikely(is_reached or not has_cells(own)):
        pos.end = REACHED if is_reached else ELIMINATED
        pos.result = -stone_of(side)


# The methods of a `Game`.


@inlined
def is_legal(game: Breakthrough, pos: Position, move: int) -> bool:
    """Return whether a cell is a piece that can move, or a target of the piece that is picked."""
    return move < game.cells and has_cells(stored(game, pos, CHOICES) & only(game, move))


@inlined
def legal_moves(game: Breakthrough, pos: Position, out: Array) -> int:
    """List the legal cells in `out`, and return their number."""
    choices = stored(game, pos, CHOICES)
    count = 0
    while has_cells(choices):
        out[unsigned(count)] = first_cell(choices)
        choices = without_first(choices)
        count += 1
    return count


@inlined
def store_words(game: Breakthrough, words: Array, cells: Bitboard) -> None:
    """Write a bitboard as the one or two words that the board needs."""
    words[0] = low_word(cells)
    if game.cells > WORD:
        words[1] = high_word(cells)


@inlined
def mark_legal(game: Breakthrough, pos: Position, scratch: Array, words: Array) -> None:
    """Give each legal cell a bit in `words`."""
    store_words(game, words, from_words(0, 0) if pos.end else stored(game, pos, CHOICES))


@inlined
def random_cell(game: Breakthrough, cells: Bitboard, stream: Stream) -> int:
    """Return a uniform choice of a bitboard's cells. It must have one."""
    nth = below(stream, count_cells(cells))
    low = low_word(cells)
    is_high = game.cells > WORD and nth >= count_bits(low)
    word = select(is_high, high_word(cells), low)
    return select(is_high, WORD, 0) + nth_bit(word, select(is_high, nth - count_bits(low), nth))


@inlined
def random_move(game: Breakthrough, pos: Position, stream: Stream) -> int:
    """Return a uniform choice of the pieces that can move, or of the picked piece's targets."""
    return random_cell(game, stored(game, pos, CHOICES), stream)


@inlined
def play(game: Breakthrough, pos: Position, move: int) -> None:
    """Pick a piece, or move the one that is picked."""
    side = as_int(pos.side)
    own = stored(game, pos, side)
    other = stored(game, pos, side ^ 1)
    chosen = only(game, move)
    if not has_picked(pos):
        _store(pos, CHOICES, targets(game, chosen, own, other, side))
        log_step(pos, move)
        return
    origin = picked_cell(pos)
    pos.board[unsigned(origin)] = 0
    pos.board[unsigned(move)] = stone_of(side)
    log_move(pos, move)
    # The turn has passed, so the opponent's pieces come first, less any that was captured.
    _begin_turn(game, pos, other & ~chosen, own ^ only(game, origin) ^ chosen)


@inlined
def set_board(game: Breakthrough, pos: Position, board: Array, side: int) -> None:
    """Turn the start into this board, with `side` to pick a piece. The ply stays 0."""
    own = from_words(0, 0)
    other = from_words(0, 0)
    for cell in range(game.cells):
        pos.board[cell] = board[cell]
        if board[cell] == stone_of(side):
            own = own | only(game, cell)
        elif board[cell]:
            other = other | only(game, cell)
    pos.side = side
    _begin_turn(game, pos, own, other)


@inlined
def copy(game: Breakthrough, target: Position, source: Position) -> None:
    """Copy a position, without the unused part of its long history."""
    copy_common(game, target, source)
    copy_blocks(target.bitboards, source.bitboards, BLOCK)


@inlined
def key(game: Breakthrough, pos: Position) -> int:
    """Return a 64-bit hash of the pieces, and of which is picked."""
    hashed = mix(picked_cell(pos) if has_picked(pos) else game.cells)
    for word in range(2 * CHOICES):  # those of both sides' pieces
        hashed = mix(plus(hashed, pos.bitboards[word]))
    return hashed
