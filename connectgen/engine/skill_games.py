"""Whole games between skills, played inside one jitted loop that is compiled for their rules."""

from collections.abc import Sequence

import numpy as np

from connectgen.engine.games.interface import Game, Position
from connectgen.engine.jit import inlined, kernel
from connectgen.engine.machine import index, rolled, seldom, unaliased
from connectgen.engine.pinning import Pins, pinned, pins_of
from connectgen.engine.players.skill import RANDOM, least_accepted
from connectgen.engine.positions import Positions
from connectgen.engine.records import Record, allocate, layout
from connectgen.engine.replay import Outcomes, note_outcome
from connectgen.engine.rng import Stream, uniform
from connectgen.engine.scores import pick_at_least, score_count
from connectgen.model.batch import Array
from connectgen.model.cells import hash_table
from connectgen.model.players import PlayerSpec

LANES = 4
_OVER = 0  # in place of a level, once a lane's game has ended
_SEAT = np.dtype([("level", np.int64), ("epsilon", np.float64)])


def play_skills(
    positions: Positions, skills: Sequence[PlayerSpec], seats: Array, opening: int, streams: Array
) -> tuple[Array, Outcomes]:
    """`seats` says which of the skills plays, by side and game. Returns the moves as hashes."""
    game, records, hash_of = positions.game, positions.records, hash_table(positions.rules)
    moves = np.empty(len(streams) * game.max_plies, np.uint16)
    outcomes, pins = Outcomes.blank(len(streams)), pins_of(game)
    if all(skill == RANDOM for skill in skills):
        played = _play_at_random(game, pins, records[0], streams, hash_of, moves, outcomes)
    else:
        seated = np.array([(int(skill.name), skill["epsilon"]) for skill in skills], _SEAT)[seats]
        scores = (np.int16, score_count(game.cells))
        turns = allocate(layout(level=int, least=int, move=int, scores=scores), LANES)
        played = _play_abreast(
            game, pins, records, turns, seated, opening, streams, hash_of, moves, outcomes
        )
    return moves[:played], outcomes


@kernel
def _play_at_random(
    game: Game,
    pins: Pins,
    pos: Position,
    streams: Array,
    hash_of: Array,
    moves: Array,
    outcomes: Outcomes,
) -> int:
    unaliased()
    game, played = pinned(game, pins), 0
    for row in range(len(streams)):
        game.copy(pos, game.start)
        while True:
            game.play_at_random(pos, streams[row])
            moves[index(played)] = hash_of[pos.moves[index(pos.ply - 1)]]
            played += 1
            if pos.end:
                break
        note_outcome(pos, outcomes, row)
    return played


@kernel
def _play_abreast(
    game: Game,
    pins: Pins,
    records: Array,
    turns: Array,
    seats: Array,
    opening: int,
    streams: Array,
    hash_of: Array,
    moves: Array,
    outcomes: Outcomes,
) -> int:
    """Score, pick, then play, taking each step in LANES games before the next.

    Within one game every step waits for the last. This way the processor overlaps the waits.
    """
    unaliased()
    game, played = pinned(game, pins), 0
    for first in range(0, len(streams), LANES):
        count = live = min(LANES, len(streams) - first)
        for lane in range(count):
            rolled()
            game.copy(records[lane], game.start)
            turns[lane].level = 1
        ply = 0
        while live:
            for lane in range(count):
                rolled()
                if turns[lane].level != _OVER:
                    row = index(first + lane)
                    level = 1 if ply < opening else _level_now(seats[ply & 1, row], streams[row])
                    _score(game, records[lane], turns[lane], level)
            for lane in range(count):
                rolled()
                turn, stream = turns[lane], streams[index(first + lane)]
                if turn.level > 1:
                    turn.move = pick_at_least(game, turn.scores, turn.least, stream)
                elif turn.level != _OVER:
                    turn.move = game.random_move(records[lane], stream)
            for lane in range(count):
                rolled()
                pos, turn = records[lane], turns[lane]
                if turn.level != _OVER:
                    game.play(pos, turn.move)
                    game.catch_up(pos)
                    if seldom(pos.end):
                        turn.level, live = _OVER, live - 1
            ply += 1
        for lane in range(count):
            pos = records[lane]
            for ply in range(pos.ply):
                moves[index(played + ply)] = hash_of[pos.moves[ply]]
            played += pos.ply
            note_outcome(pos, outcomes, first + lane)
    return played


@inlined
def _level_now(seat: Record, stream: Stream) -> int:
    strays = seldom(seat.epsilon > 0) and uniform(stream) < seat.epsilon
    level: int = 1 if strays else seat.level
    return level


@inlined
def _score(game: Game, pos: Position, turn: Record, level: int) -> None:
    turn.level = level
    if level > 1:
        turn.least = least_accepted(game, level, game.score_moves(pos, turn.scores), turn.scores)
