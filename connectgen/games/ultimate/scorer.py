"""Ultimate's hand-made judgement, for skills 2 to 5, `alphabeta` and the playouts of MCTS.

A side's *chance* on a small board is how often it would get the first line there, if the empty
slots went to either side at random. A line of three boards is worth the product of its three
chances. A side's *stake* in a board is how fast the worth of all its lines grows with its chance
there. Under the tie-break each board also counts for itself, which adds to every stake.

A move sends the opponent to the board that has its slot's number, or anywhere if that one is
closed. Sets of slots and of boards are masks of nine bits, as in `rules.py`.
"""

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.interface import FORCED, LOSING, WINNING, Position, stone_of
from connectgen.games.kit.nested import (
    ALL_SLOTS,
    BITS,
    BOARD_OF,
    CELL_OF,
    FINISHING,
    HAS_LINE,
    POWERS,
    SLOT_OF,
    code_of,
    every_board,
    target_boards,
)
from connectgen.games.kit.nested_spec import ANYWHERE, LINE_SLOTS
from connectgen.games.kit.scores import clear_scores
from connectgen.games.ultimate.rules import Ultimate, completes_line, play, random_move
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.records import Record, layout, on_stack
from connectgen.jit.rng import Stream
from connectgen.jit.scalar import as_int, count_bits, trailing_zeros

CERTAIN = 128  # a chance of one
SCALE = 11  # the bits to drop from a product of three chances, so that a won line is worth 1,024
MIDDLE = FORCED // 2  # the score of a move that gains as much as the best reply to it
BOARD_STAKE = 1024  # under the tie-break, so that a won board is worth 64; tuned by matches
ALL_BOARDS = -1  # a mask with every bit set
TRIPLES = np.array(LINE_SLOTS)  # the three boards of each of the eight lines

# `game.tables`: by a small board's `code_of(mine, theirs)`, the chance of the side that has `mine`.
TABLES = layout(chance=(np.int16, 3**9))

# Gives jitted code the scratch record `weights`, whose fields are by side and board.
_new_weights = on_stack(layout(chance=(np.int64, (2, 9)), stake=(np.int64, (2, 9))))


def chance_table() -> Array:
    """Return a side's chance, from 0 to CERTAIN, for every way to fill a small board."""
    slots = every_board()  # by code and slot: 0 if empty, 1 for this side, 2 for the other
    empty = slots == 0
    chance = HAS_LINE[(slots == 1) @ BITS].astype(float)
    undecided = (chance == 0) & ~HAS_LINE[(slots == 2) @ BITS]
    # An undecided board's chance is the mean over each empty slot going to each side. The fullest
    # boards come first, so that those chances are known.
    for count in range(1, 10):
        codes = np.flatnonzero(undecided & (empty.sum(axis=1) == count))
        steps = empty[codes] * POWERS  # what this side's mark on each slot adds to the code
        after = chance[codes[:, None] + steps] + chance[codes[:, None] + 2 * steps]
        chance[codes] = (after * empty[codes]).sum(axis=1) / (2 * count)
    # Halves are rounded up, with a margin, so that no floating-point error can change the table.
    rounded: Array = np.floor(CERTAIN * chance + 0.501)
    return rounded


@jitted
def _weigh(game: Ultimate, pos: Position, weights: Record) -> int:
    """Fill `weights` with the chances and stakes, and return the worth of X's lines less O's."""
    lead = 0
    for side in range(2):
        chance = weights.chance[side]
        stake = weights.stake[side]
        for board in range(9):
            code = code_of(pos.marks[side, board], pos.marks[1 - side, board])
            chance[board] = game.tables.chance[code]
            stake[board] = game.board_stake
            lead += stone_of(side) * ((chance[board] * game.board_stake) >> SCALE)
        for a, b, c in TRIPLES:
            stake[a] += chance[b] * chance[c]
            stake[b] += chance[a] * chance[c]
            stake[c] += chance[a] * chance[b]
            lead += stone_of(side) * ((chance[a] * chance[b] * chance[c]) >> SCALE)
    return lead


@inlined
def evaluate(game: Ultimate, pos: Position) -> int:
    """Return the worth of the mover's lines, less that of the opponent's."""
    lead = _weigh(game, pos, _new_weights())
    return -lead if pos.ply & 1 else lead


@inlined
def _gain(game: Ultimate, pos: Position, weights: Record, side: int, board: int, slot: int) -> int:
    """Return what a side's mark on this slot adds to its own lines and takes from the other's."""
    mine = pos.marks[side, board] | (1 << slot)
    theirs = pos.marks[1 - side, board]
    raised = game.tables.chance[code_of(mine, theirs)] - weights.chance[side, board]
    lowered = weights.chance[1 - side, board] - game.tables.chance[code_of(theirs, mine)]
    gain = raised * weights.stake[side, board] + lowered * weights.stake[1 - side, board]
    return as_int(gain) >> SCALE


@jitted
def _best_gain(game: Ultimate, pos: Position, weights: Record, side: int, board: int) -> int:
    """Return the most that a side can gain with one move in this board, or 0 if it is closed."""
    best = 0
    free = as_int(pos.free[board])
    while free:
        best = max(best, _gain(game, pos, weights, side, board, trailing_zeros(free)))
        free &= free - 1  # drop the lowest bit
    return best


@jitted
def score_moves(game: Ultimate, pos: Position, scores: Array) -> int:
    """Fill `scores` with a score for each legal move, and return the best.

    A move scores its gain, less the most that the opponent can gain where the move sends it.
    """
    clear_scores(game, scores)
    side = pos.ply & 1
    weights = _new_weights()
    _weigh(game, pos, weights)
    best = 0
    best_anywhere = -1  # the opponent's best gain on any board; negative until it is first needed
    for board in target_boards(pos):
        untried = as_int(pos.free[board])
        while untried:
            slot = trailing_zeros(untried)
            untried &= untried - 1  # drop the lowest bit

            # Find where the opponent may reply. The move itself may close that board.
            wins_board = HAS_LINE[pos.marks[side, board] | (1 << slot)]
            free_after = 0 if wins_board else pos.free[board] ^ (1 << slot)
            target_is_open = free_after if slot == board else pos.free[slot]
            if target_is_open:
                reply = _best_gain(game, pos, weights, 1 - side, slot)
                reply_boards = 1 << slot
            else:
                if best_anywhere < 0:
                    for other in range(9):
                        best_anywhere = max(
                            best_anywhere, _best_gain(game, pos, weights, 1 - side, other)
                        )
                reply = best_anywhere
                reply_boards = ALL_BOARDS

            score = MIDDLE + _gain(game, pos, weights, side, board, slot) - reply
            # Stay strictly between LOSING and FORCED, which a search takes as proofs.
            score = min(max(score, LOSING + 1), FORCED - 1)
            cell = CELL_OF[board, slot]
            if completes_line(game, pos, cell, side):
                score = WINNING
            elif can_win(pos, 1 - side, reply_boards, board, free_after):
                score = LOSING
            elif game.counts_boards and not free_after and pos.closed | (1 << board) == ALL_SLOTS:
                score = _last_move_score(pos, side, wins_board)
            scores[cell] = score
            best = max(best, score)
    return best


@inlined
def _last_move_score(pos: Position, side: int, wins_board: bool) -> int:
    """Return the score of a move that closes the last board, and leaves it to the tie-break."""
    lead = count_bits(pos.won[side]) + wins_board - count_bits(pos.won[1 - side])
    if lead == 0:
        return MIDDLE
    return WINNING if lead > 0 else LOSING


@inlined
def can_win(pos: Position, side: int, boards: int, changed: int, free_after: int) -> bool:
    """Return whether a side can win the game with one move in any of these `boards`.

    To ask what a move of its opponent's would allow, give that move's board as `changed`, and the
    slots that it leaves free there. Otherwise `changed` is -1.
    """
    boards &= FINISHING[pos.won[side]]  # only those that would complete a line of boards
    while boards:
        board = trailing_zeros(boards)
        boards &= boards - 1  # drop the lowest bit
        if FINISHING[pos.marks[side, board]] & (
            free_after if board == changed else pos.free[board]
        ):
            return True
    return False


@inlined
def play_quickly(game: Ultimate, pos: Position, stream: Stream) -> None:
    """Make one move of a playout: win the game if one move does, and otherwise play at random."""
    side = pos.ply & 1
    # The boards that would complete a line of boards, and that the mover may play in.
    boards = FINISHING[pos.won[side]] & (ALL_BOARDS if pos.target == ANYWHERE else 1 << pos.target)
    while boards:
        board = trailing_zeros(boards)
        boards &= boards - 1  # drop the lowest bit
        slots = FINISHING[pos.marks[side, board]] & pos.free[board]
        if slots:
            play(game, pos, CELL_OF[board, trailing_zeros(slots)])
            return
    play(game, pos, random_move(game, pos, stream))


@jitted
def cell_worth(game: Ultimate, pos: Position, cell: int, side: int) -> int:
    """Return what a side would gain by an empty cell, whoever is to move, and in any board."""
    if completes_line(game, pos, cell, side):
        return WINNING
    weights = _new_weights()
    _weigh(game, pos, weights)
    board = BOARD_OF[cell]
    return _gain(game, pos, weights, side, board, SLOT_OF[cell]) if pos.free[board] else 0
