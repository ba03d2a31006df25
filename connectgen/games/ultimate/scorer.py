"""Judging Ultimate tic-tac-toe by each side's chance of winning each small board.

That chance comes from a table: it is how often a side would get the first line, if the empty slots
went to either side at random. A line of boards is worth the product of its three chances.
"""

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.interface import FORCED, LOSING, WINNING, Position, mark_cell
from connectgen.games.kit.nested import (
    BITS,
    BOARD_OF,
    CELL_OF,
    CELLS,
    FINISHING,
    HAS_LINE,
    LINES,
    POWERS,
    SLOT_OF,
    boards_key,
    code_of,
    target_boards,
)
from connectgen.games.kit.nested_spec import ANYWHERE
from connectgen.games.kit.scores import clear_scores
from connectgen.games.ultimate.rules import Ultimate, completes_line, play, random_move
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.records import Record, layout, on_stack
from connectgen.jit.rng import Stream
from connectgen.jit.scalar import as_int, trailing_zeros

CERTAIN = 128  # a chance of one
SCALE = 11  # bits to drop from a product of three chances, so that a won line is 1,024
MIDDLE = FORCED // 2
TRIPLES = np.array([np.flatnonzero(line & BITS) for line in LINES])
TABLES = layout(chance=(np.int16, 3**9))  # by `code_of`, for the side that is named first

_weights = on_stack(layout(chance=(np.int64, (2, 9)), stake=(np.int64, (2, 9))))


def tables() -> dict[str, Array]:
    slots = np.arange(3**9)[:, None] // POWERS % 3
    chance = HAS_LINE[(slots == 1) @ BITS].astype(float)
    undecided, empty = (chance == 0) & ~HAS_LINE[(slots == 2) @ BITS], slots == 0
    for count in range(1, 10):  # the fullest boards first
        codes = np.flatnonzero(undecided & (empty.sum(axis=1) == count))
        steps = empty[codes] * POWERS
        after = chance[codes[:, None] + steps] + chance[codes[:, None] + 2 * steps]
        chance[codes] = (after * empty[codes]).sum(axis=1) / (2 * count)
    return {"chance": np.floor(CERTAIN * chance + 0.501)}


@jitted
def _weigh(game: Ultimate, pos: Position, weights: Record) -> int:
    """Fill in each side's chance on each board, and its stake: what its lines gain with the chance.

    Returns the worth of X's lines less that of O's.
    """
    lead = 0
    for side in range(2):
        chance, stake = weights.chance[side], weights.stake[side]
        for board in range(9):
            code = code_of(pos.marks[side, board], pos.marks[1 - side, board])
            chance[board], stake[board] = game.tables.chance[code], 0
        for a, b, c in TRIPLES:
            stake[a] += chance[b] * chance[c]
            stake[b] += chance[a] * chance[c]
            stake[c] += chance[a] * chance[b]
            lead += (1 - 2 * side) * (chance[a] * chance[b] * chance[c] >> SCALE)
    return lead


@inlined
def evaluate(game: Ultimate, pos: Position) -> int:
    lead = _weigh(game, pos, _weights())
    return -lead if pos.ply & 1 else lead


@inlined
def _gain(game: Ultimate, pos: Position, weights: Record, side: int, board: int, slot: int) -> int:
    mine, theirs = pos.marks[side, board] | 1 << slot, pos.marks[1 - side, board]
    raised = game.tables.chance[code_of(mine, theirs)] - weights.chance[side, board]
    lowered = weights.chance[1 - side, board] - game.tables.chance[code_of(theirs, mine)]
    return (
        as_int(raised * weights.stake[side, board] + lowered * weights.stake[1 - side, board])
        >> SCALE
    )


@jitted
def _best_gain(game: Ultimate, pos: Position, weights: Record, side: int, board: int) -> int:
    best, free = 0, as_int(pos.free[board])
    while free:
        best = max(best, _gain(game, pos, weights, side, board, trailing_zeros(free)))
        free &= free - 1
    return best


@jitted
def score_moves(game: Ultimate, pos: Position, scores: Array) -> int:
    """A move's gain, less the most that the opponent can gain where the move sends it."""
    clear_scores(game, scores)
    side, weights, best, anywhere = pos.ply & 1, _weights(), 0, -1
    _weigh(game, pos, weights)
    for board in target_boards(pos):
        free = as_int(pos.free[board])
        while free:
            slot, free = trailing_zeros(free), free & free - 1
            left = (
                0 if HAS_LINE[pos.marks[side, board] | 1 << slot] else pos.free[board] ^ 1 << slot
            )
            if left if slot == board else pos.free[slot]:
                reply, reach = _best_gain(game, pos, weights, 1 - side, slot), 1 << slot
            else:
                for other in range(9 if anywhere < 0 else 0):
                    anywhere = max(anywhere, _best_gain(game, pos, weights, 1 - side, other))
                reply, reach = anywhere, -1
            score = MIDDLE + _gain(game, pos, weights, side, board, slot) - reply
            score = min(max(score, LOSING + 1), FORCED - 1)
            if completes_line(game, pos, CELL_OF[board, slot], side):
                score = WINNING
            elif can_win(pos, 1 - side, reach, board, left):
                score = LOSING
            scores[CELL_OF[board, slot]], best = score, max(best, score)
    return best


@inlined
def can_win(pos: Position, side: int, boards: int, changed: int, left: int) -> bool:
    """With one move in these boards, once board `changed` has only the slots `left`."""
    boards &= FINISHING[pos.won[side]]
    while boards:
        board, boards = trailing_zeros(boards), boards & boards - 1
        if FINISHING[pos.marks[side, board]] & (left if board == changed else pos.free[board]):
            return True
    return False


@inlined
def play_quickly(game: Ultimate, pos: Position, stream: Stream) -> None:
    """Win the game if one move does, and otherwise play at random."""
    side = pos.ply & 1
    boards = FINISHING[pos.won[side]] & (-1 if pos.target == ANYWHERE else 1 << pos.target)
    while boards:
        board, boards = trailing_zeros(boards), boards & boards - 1
        slots = FINISHING[pos.marks[side, board]] & pos.free[board]
        if slots:
            play(game, pos, CELL_OF[board, trailing_zeros(slots)])
            return
    play(game, pos, random_move(game, pos, stream))


@inlined
def key(game: Ultimate, pos: Position) -> int:
    return boards_key(pos)


@jitted
def cell_worth(game: Ultimate, pos: Position, cell: int, side: int) -> int:
    if completes_line(game, pos, cell, side):
        return WINNING
    weights = _weights()
    _weigh(game, pos, weights)
    is_open = pos.free[BOARD_OF[cell]] != 0
    return _gain(game, pos, weights, side, BOARD_OF[cell], SLOT_OF[cell]) if is_open else 0


@inlined
def mark_planes(game: Ultimate, pos: Position, scratch: Array, planes: Array) -> None:
    for whose in range(2):
        for cell in range(CELLS):
            mark_cell(planes, whose, cell, pos.won[pos.ply & 1 ^ whose] >> BOARD_OF[cell] & 1 != 0)
