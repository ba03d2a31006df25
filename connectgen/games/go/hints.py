"""Go's hints: facts about ladders and liberties, which a small network would be slow to learn.

AlphaGo (Silver and others, 2016) and KataGo (Wu, 2019) show their networks much the same. A *plane*
has a bit for each point, and `board.py` explains a chain's *head*.
"""

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.go.board import Go, empty_adjacent, is_in_atari
from connectgen.games.go.ladders import MOST_TRIES, is_captured_after, list_attacks, list_defences
from connectgen.games.go.scorer import consequences
from connectgen.games.go.spec import HINTS, GoRules
from connectgen.games.interface import Position, mark_cell, stone_of
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.records import layout, on_stack
from connectgen.jit.scalar import as_int, count_bits

# The planes, in the order of `spec.HINTS`. They follow the game's own, and mark:
FIRST = len(GoRules.own_planes)
LADDERED = FIRST  # stones that cannot escape from atari, or that an atari would catch
CAPTURES = FIRST + 1  # the mover's ataris that catch a chain
ESCAPES = FIRST + 2  # the mover's moves that save a chain in atari
DEAD_RUNS = FIRST + 3  # the mover's moves that try to, and fail
THREE_LIBERTIES = FIRST + 4  # the stones of chains with exactly three liberties
FOUR_LIBERTIES = FIRST + 5
SELF_ATARIS = FIRST + 6  # two planes: the mover's self-ataris, and then the opponent's
PLANES_WITH_HINTS = FIRST + len(HINTS)

_new_tries = on_stack(layout(moves=(np.int16, MOST_TRIES)))


@jitted
def mark_hints(game: Go, pos: Position, liberties: Array, planes: Array) -> None:
    """Fill the zeroed planes of the hints. `liberties` has, for each stone, those of its chain."""
    for point in range(game.cells):
        if not pos.board[point]:
            _mark_self_ataris(game, pos, point, planes)
            continue
        mark_cell(planes, THREE_LIBERTIES, point, liberties[point] == 3)
        mark_cell(planes, FOUR_LIBERTIES, point, liberties[point] == 4)
        is_head = pos.points[point].head == point
        if is_head and liberties[point] <= 2 and _read_ladder(game, pos, point, planes):
            stone = point
            for _ in range(pos.points[point].stones):
                mark_cell(planes, LADDERED, stone, True)
                stone = pos.points[stone].next


@inlined
def _mark_self_ataris(game: Go, pos: Position, point: int, planes: Array) -> None:
    """Mark an empty point for each side whose stone there would be in atari without a capture."""
    if count_bits(empty_adjacent(pos, point)) > 1:
        return
    for whose in range(2):  # the mover, and then the opponent
        captured, _, _, _, liberties = consequences(game, pos, point, pos.side ^ whose)
        mark_cell(planes, SELF_ATARIS + whose, point, not captured and is_in_atari(liberties))


@inlined
def _read_ladder(game: Go, pos: Position, head: int, planes: Array) -> bool:
    """Return whether a chain dies in a ladder, and mark the mover's moves that decide it.

    A chain in atari is read with its owner to move, and one with two liberties with the attacker.
    """
    moves = _new_tries().moves
    owner = as_int(pos.board[head] != stone_of(0))
    if is_in_atari(pos.points[head].liberties):
        can_escape = False
        for nth in range(list_defences(game, pos, head, moves)):
            move = as_int(moves[nth])
            dies = is_captured_after(game, pos, head, owner, move)
            can_escape |= not dies
            mark_cell(planes, DEAD_RUNS if dies else ESCAPES, move, owner == pos.side)
        return not can_escape

    can_catch = False
    for nth in range(list_attacks(game, pos, head, moves)):
        move = as_int(moves[nth])
        dies = is_captured_after(game, pos, head, 1 - owner, move)
        can_catch |= dies
        mark_cell(planes, CAPTURES, move, dies and owner != pos.side)
    return can_catch
