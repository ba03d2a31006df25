"""A scorer that serves any game, since it judges moves only by playing them.

The skills use it for every engine that defines no `score_moves`. It takes three steps:

1. Find the moves that win within the mover's turn, and those that lose on the spot.
2. Rate the others by their results in *playouts*, which are quick games to the end. That is
   Abramson's expected outcome (1990). A playout also counts for each move that the same side made
   later on, as in Brügmann's "all moves as first" (1993), so a large board needs no more of them.
3. From the best move down, find those after which the opponent wins within its next turn.

The playouts' random numbers follow from the board, so a position always gets the same scores.
A call takes tens of microseconds, which is too slow for each node of a search.
"""

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.interface import ILLEGAL, LOSING, WINNING, Game, Position, stone_of
from connectgen.games.kit.scores import MOVE_BITS
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.records import Record, layout, on_stack, on_stack_like
from connectgen.jit.rng import STREAM, Stream, mix, shuffle
from connectgen.jit.scalar import plus

PLAYOUTS = 96  # for all the moves together
SAFE_MOVES = 8  # step 3 ends once it has found this many moves that give no win away
MOST_TRIES = 4096  # the moves that one search for a sure win may play
MOST_PLIES = 8  # and how far it may look

# The scores between LOSING and WINNING.
GIVES_A_WIN = 1  # the opponent can then force a win, but may miss it, so this is above LOSING
ORDINARY = 100  # a move that loses every playout
GRADES = 32  # steps from there to a move that wins them all. They are few, so that moves tie.
GRADE = 30  # the size of each
SAFE = 1  # added to a move that passes step 3, so that the best move is a checked one
WINS_THIS_TURN = 1900

_MOST_MOVES = 1 << MOVE_BITS
_new_stream = on_stack(STREAM)
_new_work = on_stack(
    layout(
        # The limits of one search by `_surely_wins`: the moves that it may play, and its depth.
        tries_left=np.int64,
        last_ply=np.int64,
        listed=(np.int16, _MOST_MOVES),  # the legal moves
        later=(np.int16, _MOST_MOVES),  # a playout's moves that the mover was the first to play
        # By move.
        weight=(np.int32, _MOST_MOVES),  # of the playouts that count for it
        lead=(np.int32, _MOST_MOVES),  # the weight of those that were won, less those lost
        last_seen=(np.int32, _MOST_MOVES),  # the last playout in which either side played it
        is_checked=(np.bool_, _MOST_MOVES),  # by step 3
    )
)


@jitted
def score_moves(game: Game, pos: Position, scores: Array) -> int:
    """Write a score for every move into `scores`, by cell, and return the best."""
    work = _new_work()
    count = 0
    for move in range(game.cells + 1):
        scores[move] = ILLEGAL
        if game.is_legal(pos, move):
            work.listed[count] = move
            count += 1
    _score_own_turn(game, pos, work, count, scores)
    if _best_score(game, scores) == ORDINARY:
        if count > 1:
            _rate_by_playouts(game, pos, work, count, scores)
        _check_replies(game, pos, work, count, scores)
    return _best_score(game, scores)


@inlined
def _best_score(game: Game, scores: Array) -> int:
    """Return the highest score of any move."""
    best = ILLEGAL
    for move in range(game.cells + 1):
        best = max(best, scores[move])
    return best


@jitted
def _score_own_turn(game: Game, pos: Position, work: Record, count: int, scores: Array) -> None:
    """Step 1: score the moves that decide the game in this turn, and call the others ORDINARY.

    Here and in the other steps, the legal moves are the first `count` of `work.listed`.
    """
    child = on_stack_like(pos)
    own = stone_of(pos.side)
    for slot in range(count):
        move = work.listed[slot]
        game.copy(child, pos)
        game.play(child, move)
        scores[move] = ORDINARY
        if child.end:
            if child.result:
                scores[move] = WINNING if child.result == own else LOSING
        elif child.side == pos.side:
            work.tries_left = MOST_TRIES // count
            work.last_ply = pos.ply + MOST_PLIES
            if _surely_wins(game, child, pos.side, work):
                scores[move] = WINS_THIS_TURN


@jitted
def _rate_by_playouts(game: Game, pos: Position, work: Record, count: int, scores: Array) -> None:
    """Step 2: raise the score of each ORDINARY move by its share of the wins."""
    stream = _new_stream()  # random numbers, seeded by the side to move and the board
    stream.state = pos.side
    for cell in range(game.cells):
        stream.state = mix(plus(stream.state, pos.board[cell] + 2))
    shuffle(stream, work.listed, count)  # there may be too few playouts for each move to begin one
    for move in range(game.cells + 1):
        # One drawn playout, so that a move that is never played gets a middling score.
        work.weight[move] = 1
        work.lead[move] = 0
        work.last_seen[move] = -1

    # The fewer the moves, the more playouts each begins, and the less the later moves matter.
    first_weight = max(PLAYOUTS // count, 1)
    for number in range(PLAYOUTS):
        _play_out(game, pos, work, work.listed[number % count], first_weight, number, stream)

    for slot in range(count):
        move = work.listed[slot]
        if scores[move] == ORDINARY:
            weight = work.weight[move]
            # The share of wins, with a draw as half, is (weight + lead) / (2 * weight).
            scores[move] += GRADE * (GRADES * (weight + work.lead[move]) // (2 * weight))


@inlined
def _play_out(
    game: Game,
    pos: Position,
    work: Record,
    first: int,
    first_weight: int,
    number: int,
    stream: Stream,
) -> None:
    """Play the playout with this number, which begins with the move `first`, and count it.

    Its result counts `first_weight` times for that move, and once for each of `work.later`.
    """
    end = on_stack_like(pos)
    game.copy(end, pos)
    game.play(end, first)
    work.last_seen[first] = number
    later = work.later
    count = 0
    while not end.end:
        is_own = end.side == pos.side
        game.play_quickly(end, stream)
        move = end.moves[end.ply - 1]
        later[count] = move  # overwritten by the next, unless it is counted
        count += is_own and work.last_seen[move] != number
        work.last_seen[move] = number

    result = end.result * stone_of(pos.side)
    work.weight[first] += first_weight
    work.lead[first] += first_weight * result
    for slot in range(count):
        work.weight[later[slot]] += 1
        work.lead[later[slot]] += result


@jitted
def _check_replies(game: Game, pos: Position, work: Record, count: int, scores: Array) -> None:
    """Step 3: from the best move down, score those that let the opponent win as GIVES_A_WIN."""
    child = on_stack_like(pos)
    for move in range(game.cells + 1):
        work.is_checked[move] = False
    safe = 0
    for _ in range(count):
        move = _best_unchecked(work, count, scores)
        if safe == SAFE_MOVES or scores[move] < ORDINARY:
            break
        work.is_checked[move] = True
        game.copy(child, pos)
        game.play(child, move)
        work.tries_left = MOST_TRIES
        work.last_ply = pos.ply + MOST_PLIES
        if _surely_wins(game, child, 1 - pos.side, work):
            scores[move] = GIVES_A_WIN
        else:
            scores[move] += SAFE
            safe += 1


@inlined
def _best_unchecked(work: Record, count: int, scores: Array) -> int:
    """Return the move with the highest score, among those that step 3 has not yet checked."""
    best = ILLEGAL
    chosen = 0
    for slot in range(count):
        move = work.listed[slot]
        if not work.is_checked[move] and scores[move] > best:
            best = scores[move]
            chosen = move
    return chosen


@jitted
def _surely_wins(game: Game, pos: Position, winner: int, work: Record) -> bool:
    """Return whether a side can force a win by the end of its turn, be that this one or the next.

    The answer is False too if the search runs out of `work.tries_left`, or reaches `work.last_ply`.
    """
    if pos.end:
        return bool(pos.result == stone_of(winner))
    is_to_move: bool = pos.side == winner
    child = on_stack_like(pos)
    for move in range(game.cells + 1):
        if not game.is_legal(pos, move):
            continue
        if work.tries_left <= 0 or pos.ply >= work.last_ply:
            return False
        work.tries_left -= 1
        game.copy(child, pos)
        game.play(child, move)
        if is_to_move:
            is_too_late = child.side != winner and not child.end
            if not is_too_late and _surely_wins(game, child, winner, work):
                return True
        elif not _surely_wins(game, child, winner, work):
            return False
    return not is_to_move
