"""Reading ladders: chases in which every move of the attacker's is an atari.

The *prey* is a chain with one or two liberties. Each move of the attacker's must fill one. The
defender may only extend from the last one, or capture a neighbour that is itself in atari. So a
ladder has few branches, but it may cross the whole board, which is further than a network sees.

The reader is a depth-first search, in which the side that has no move left has lost. A position
cannot take a move back, so the reader plays its line again from the start instead.
"""

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.go.board import (
    NO_KO,
    Go,
    copy,
    empty_adjacent,
    head_beside,
    is_in_atari,
    last_liberty,
)
from connectgen.games.go.rules import may_fill, play
from connectgen.games.interface import Position, stone_of
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.records import Record, layout, on_stack, on_stack_like
from connectgen.jit.scalar import as_int, count_bits

SAFE_LIBERTIES = 3  # a prey with so many has escaped
MOST_TRIES = 8  # the moves that are tried in one position
# The prey counts as escaped if the reader reaches either of these limits.
LONGEST_LINE = 160  # in plies, which allows for a ladder that turns at an edge of 19x19
MOST_POSITIONS = 400

# For each ply of the line that is being read: the moves to try, and how many are left. The line
# now plays `moves[ply, left[ply] - 1]`.
_new_line = on_stack(
    layout(moves=(np.int16, (LONGEST_LINE + 1, MOST_TRIES)), left=(np.int16, LONGEST_LINE + 1))
)


@jitted
def is_captured_after(game: Go, pos: Position, prey: int, side: int, move: int) -> bool:
    """Return whether the stone on `prey` dies in a ladder, once `side` has played `move`.

    `side` need not be the side to move in `pos`. An illegal move loses the ladder for `side`.
    """
    defender = as_int(pos.board[prey] != stone_of(0))
    defender_begins = side == defender
    trial = on_stack_like(pos)
    line = _new_line()
    _replay(game, trial, pos, side, line, 0)
    if not may_fill(game, trial, move):
        return defender_begins
    line.moves[0, 0] = move
    line.left[0] = 1

    ply = 0
    for _ in range(MOST_POSITIONS):
        _play_next(game, trial, line, ply)
        ply += 1
        if trial.end or ply == LONGEST_LINE:
            break
        moves = line.moves[ply]
        if trial.side == defender:
            count = list_defences(game, trial, prey, moves)
        else:
            count = list_attacks(game, trial, prey, moves)
        line.left[ply] = _keep_legal(game, trial, moves, count)
        if line.left[ply]:
            continue
        # The side to move has lost, so it goes back to its latest move that has an alternative.
        while not line.left[ply]:
            if ply < 2:
                return bool(trial.side == defender)
            ply -= 2
            line.left[ply] -= 1
        _replay(game, trial, pos, side, line, ply)
    return False


@jitted
def list_attacks(game: Go, pos: Position, prey: int, moves: Array) -> int:
    """List the liberties of the prey that are worth taking, and return their number."""
    count = 0
    stone = prey
    for _ in range(pos.points[pos.points[prey].head].stones):
        for direction in range(4):
            point = as_int(game.tables.neighbours[stone, direction])
            if pos.board[point] == 0:
                count = _add(moves, count, point)
        if count >= SAFE_LIBERTIES:
            return 0
        stone = pos.points[stone].next
    if count == 2:
        first = as_int(moves[0])
        second = as_int(moves[1])
        count = 0
        if not _runs_free(game, pos, second, first):
            count = _add(moves, count, first)
        if not _runs_free(game, pos, first, second):
            count = _add(moves, count, second)
    return count


@jitted
def list_defences(game: Go, pos: Position, prey: int, moves: Array) -> int:
    """List the moves that might save a prey in atari, and return their number.

    The first is the extension. There are none once the prey has been captured.
    """
    if pos.board[prey] == 0:
        return 0
    chain = pos.points[pos.points[prey].head]
    count = _add(moves, 0, last_liberty(chain.liberties))
    stone = prey
    for _ in range(chain.stones):
        for direction in range(4):
            head = head_beside(game, pos, stone, direction)
            liberties = pos.points[head].liberties
            if pos.board[head] == -pos.board[prey] and is_in_atari(liberties):
                count = _add(moves, count, last_liberty(liberties))
        stone = pos.points[stone].next
    return count


@inlined
def _runs_free(game: Go, pos: Position, extension: int, atari: int) -> bool:
    """Return whether the prey would be safe at once by extending, after the attacker's atari."""
    liberties = count_bits(empty_adjacent(pos, extension))
    for direction in range(4):
        liberties -= game.tables.neighbours[extension, direction] == atari
    return liberties >= SAFE_LIBERTIES


@inlined
def _add(moves: Array, count: int, point: int) -> int:
    """Append a point to the first `count` moves if it is new and has room. Return their number."""
    for nth in range(count):
        if moves[nth] == point:
            return count
    if count == len(moves):
        return count
    moves[count] = point
    return count + 1


@inlined
def _keep_legal(game: Go, pos: Position, moves: Array, count: int) -> int:
    """Drop the illegal ones of the first `count` moves, and return how many are left."""
    kept = 0
    for nth in range(count):
        if may_fill(game, pos, as_int(moves[nth])):
            moves[kept] = moves[nth]
            kept += 1
    return kept


@jitted
def _replay(game: Go, trial: Position, pos: Position, side: int, line: Record, plies: int) -> None:
    """Make `trial` a copy of `pos` with `side` to move, and play the line's first plies."""
    copy(game, trial, pos)
    if side != pos.side:
        trial.ko = NO_KO
    # The game so far is forgotten, so that the ladder has room before the cap on plies.
    # It restarts at ply 0 or 1, whichever has `side` to move.
    trial.ply = trial.side = side
    trial.end = 0
    trial.history[side] = trial.zobrist
    for ply in range(plies):
        _play_next(game, trial, line, ply)


@jitted
def _play_next(game: Go, trial: Position, line: Record, ply: int) -> None:
    """Play the line's move at this ply."""
    play(game, trial, as_int(line.moves[ply, line.left[ply] - 1]))
