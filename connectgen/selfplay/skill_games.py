"""Whole games between skills, played inside one jitted loop that is compiled for their rules."""

from collections.abc import Sequence

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.cells import hash_table
from connectgen.games.interface import Game, Position
from connectgen.games.outcomes import Outcomes, RandomGames, note_outcome
from connectgen.games.positions import Positions
from connectgen.games.scores import pick_at_least, score_count
from connectgen.jit.decorators import inlined, kernel
from connectgen.jit.machine import index, rolled, seldom, unaliased
from connectgen.jit.pinning import Pins, pinned, pins_of
from connectgen.jit.records import Record, allocate, layout
from connectgen.jit.rng import Stream, uniform
from connectgen.players.skill import least_accepted, require_scorer
from connectgen.players.spec import PlayerSpec

LANES = 4
_OVER = 0  # in place of a level, once a lane's game has ended
_SEAT = np.dtype([("level", np.int64), ("epsilon", np.float64), ("cleanup", np.int64)])


def play_skills(
    positions: Positions, skills: Sequence[PlayerSpec], seats: Array, opening: int, streams: Array
) -> tuple[Array, Outcomes]:
    """`seats` says which of the skills plays, by side and game. Returns the moves as hashes."""
    game, records, hash_of = positions.game, positions.records, hash_table(positions.rules)
    if all(skill.digit == 1 for skill in skills):
        games = RandomGames.blank(streams, hash_of, game.max_plies)
        played = _play_at_random(game, pins_of(game), records[0], games)
        return games.moves[:played], games.outcomes
    for skill in skills:
        require_scorer(skill, positions.rules)
    moves = np.empty(len(streams) * game.max_plies, np.uint16)
    outcomes = Outcomes.blank(len(streams))
    each = [(int(skill.name), skill["epsilon"], skill["cleanup"] == "true") for skill in skills]
    scores = (np.int16, score_count(game.cells))
    turns = allocate(layout(level=int, least=int, move=int, scores=scores), LANES)
    played = _play_side_by_side(
        game, pins_of(game), records, turns, np.array(each, _SEAT).take(seats), opening, streams,
        hash_of, moves, outcomes,
    )  # fmt: skip
    return moves[:played], outcomes


@kernel
def _play_at_random(game: Game, pins: Pins, pos: Position, games: RandomGames) -> int:
    unaliased()
    played: int = pinned(game, pins).play_random_games(pos, games)
    return played


@kernel
def _play_side_by_side(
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
                    seat = seats[ply & 1, row]
                    level = 1 if ply < opening else _level_now(seat, streams[row])
                    _score(game, records[lane], turns[lane], level, seat.cleanup != 0)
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
def _score(game: Game, pos: Position, turn: Record, level: int, cleanup: bool) -> None:
    turn.level = level
    if level > 1:
        turn.least = least_accepted(game, pos, level, cleanup, turn.scores)
