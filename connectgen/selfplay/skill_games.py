"""Whole games between skills, played inside one jitted loop that is compiled for their rules.

A *skill* is a quick player of level 1, which moves at random, to 5, which takes a move of the best
score. The levels between pick among the moves that score well enough. A *lane* is a game's place
among those that are played side by side, and a *row* is its place in the results.
"""

from collections.abc import Sequence

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.interface import ILLEGAL, Game, Position
from connectgen.games.kit.scores import pick_at_least, score_count
from connectgen.games.outcomes import Outcomes, WholeGames, note_outcome
from connectgen.games.playing.cells import hash_table
from connectgen.games.playing.positions import Positions
from connectgen.jit.decorators import inlined, kernel
from connectgen.jit.methods import Pins, pinned, pins_of
from connectgen.jit.records import Record, allocate, layout
from connectgen.jit.rng import Stream, uniform
from connectgen.jit.scalar import unaliased, unlikely, unsigned
from connectgen.players.skill import least_accepted
from connectgen.players.spec import PlayerSpec

INTERLEAVED = 4  # games that are played side by side
_RANDOM = 1  # the level that needs no scores
_OVER = 0  # in place of a level, once a lane's game has ended
_SEAT = np.dtype([("level", np.int64), ("epsilon", np.float64)])


def play_skills(
    positions: Positions,
    skills: Sequence[PlayerSpec],
    seats: Array,
    opening: int,
    streams: Array,
    tailored: bool = True,
) -> tuple[Array, Outcomes]:
    """Play one game for each stream. Return all their moves as hashes, and their outcomes.

    A *stream* is one game's random numbers. `positions` is only scratch space.
    `seats` holds an index into `skills`, by side and game. The first `opening` plies are random.
    A game's own faster loop, its *shortcut*, is taken if it has one for this skill.

    Without `tailored`, the loop takes the rules as data. That is slower, but one compile then
    serves all the boards whose positions have the same layout.
    """
    game = positions.game
    records = positions.records
    rules = positions.rules
    games = WholeGames.blank(streams, opening, hash_table(rules), game.max_plies)
    digits = {skill.digit for skill in skills}
    pins = pins_of(game if tailored else ())  # the fields that are compiled in as constants
    if tailored and len(digits) == 1 and (shortcut := rules.shortcut(*digits)):
        played = shortcut(game, records, games)
    elif digits == {_RANDOM}:
        played = _play_at_random(game, pins, records[0], games)
    else:
        each = [(int(skill.name), skill["epsilon"]) for skill in skills]
        # A lane's turn: the level that moves, the least score that it accepts, and its choice.
        room = game.cells if tailored else len(game.start["board"]) - 1
        scores = (np.int16, score_count(room))
        turns = allocate(layout(level=int, least=int, move=int, scores=scores), INTERLEAVED)
        turns["scores"] = ILLEGAL  # a scorer need not write past the last move
        seated = np.array(each, _SEAT).take(seats)
        played = _play_side_by_side(game, pins, records, turns, seated, games)
    return games.moves[:played], games.outcomes


@kernel
def _play_at_random(game: Game, pins: Pins, pos: Position, games: WholeGames) -> int:
    """Play random games one after another in `pos`, and return the number of their moves."""
    unaliased()
    game = pinned(game, pins)
    played = 0
    for row in range(len(games.outcomes.plies)):
        game.copy(pos, game.start)
        while True:
            game.play_at_random(pos, games.streams[row])
            games.moves[unsigned(played)] = games.hash_of[pos.moves[unsigned(pos.ply - 1)]]
            played += 1
            if pos.end:
                break
        note_outcome(pos, games.outcomes, row)
    return played


@kernel
def _play_side_by_side(
    game: Game, pins: Pins, records: Array, turns: Array, seats: Array, games: WholeGames
) -> int:
    """Play games of any skills, INTERLEAVED at a time, and return the number of their moves.

    Within one game every step waits for the last. So each step is taken in all the lanes before
    the next, and the processor overlaps the waits.
    """
    unaliased()
    game = pinned(game, pins)
    played = 0
    streams, opening, hash_of, moves, outcomes, _ = games
    for first in range(0, len(outcomes.plies), INTERLEAVED):
        count = min(INTERLEAVED, len(outcomes.plies) - first)
        live = count
        for lane in range(count):
            game.copy(records[lane], game.start)
            turns[lane].level = _RANDOM
        ply = 0
        while live:
            # Step 1: score the moves.
            for lane in range(count):
                if turns[lane].level != _OVER:
                    row = unsigned(first + lane)
                    seat = seats[unsigned(records[lane].side), row]
                    level = _RANDOM if ply < opening else _level_now(seat, streams[row])
                    _score(game, records[lane], turns[lane], level)
            # Step 2: pick one.
            for lane in range(count):
                turn = turns[lane]
                stream = streams[unsigned(first + lane)]
                if turn.level > _RANDOM:
                    turn.move = pick_at_least(game, turn.scores, turn.least, stream)
                elif turn.level != _OVER:
                    turn.move = game.random_move(records[lane], stream)
            # Step 3: play it.
            for lane in range(count):
                pos = records[lane]
                turn = turns[lane]
                if turn.level != _OVER:
                    game.play(pos, turn.move)
                    game.catch_up(pos)
                    if unlikely(pos.end):
                        turn.level = _OVER
                        live -= 1
            ply += 1
        # All are over: write them out in order.
        for lane in range(count):
            pos = records[lane]
            for ply in range(pos.ply):
                moves[unsigned(played + ply)] = hash_of[pos.moves[ply]]
            played += pos.ply
            note_outcome(pos, outcomes, first + lane)
    return played


@inlined
def _level_now(seat: Record, stream: Stream) -> int:
    """Return the level of this move: the seat's own or, with a chance of its epsilon, random."""
    strays = unlikely(seat.epsilon > 0) and uniform(stream) < seat.epsilon
    level: int = _RANDOM if strays else seat.level
    return level


@inlined
def _score(game: Game, pos: Position, turn: Record, level: int) -> None:
    """Begin a turn at this level: score the moves, and note the least score that it accepts."""
    turn.level = level
    if level > _RANDOM:
        turn.least = least_accepted(game, pos, level, turn.scores)
