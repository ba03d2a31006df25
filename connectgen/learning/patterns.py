"""`train patterns`: learning `master`'s weights from its own games, starting from nothing.

Each round plays some games with a small search, and then moves the evaluation of each position
toward its lambda-return (Sutton, 1988) over the values that the searches found. The steps are
AdaGrad's (Duchi, Hazan and Singer, 2011), so rare features learn fast and common ones settle.

A round is played with the weights from two rounds before, so it can run while the last is learned
from. Games depend only on their numbers, and one thread learns from them in order. So the weights
are the same for any number of workers.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.stop import Stop
from connectgen.engine.positions import Positions
from connectgen.games.interface import UNKNOWN, Game, Position
from connectgen.games.kit.scores import MOVE_MASK
from connectgen.games.patterns import MOST_FEATURES, NEVER, UNIT, Course, Features, Patterns, State
from connectgen.games.spec import Rules
from connectgen.jit import rng
from connectgen.jit.decorators import inlined, jitted, kernel
from connectgen.jit.scalar import peek, unsigned
from connectgen.parallel.threads import Threads
from connectgen.players.master.deepening import choose, start
from connectgen.players.master.player import expertise_for, new_state
from connectgen.players.master.search import MOST_MOVES, Work, new_work
from connectgen.players.search.negamax import take_best

ROUNDS, TASKS_A_ROUND = 500, 32
LAMBDA = 0.7
STRAYING = 0.02  # the share of moves that are random
RIVALS = 8  # the likeliest moves, which the chosen one learns to outrank
FIRST_SQUARES = 0.3  # AdaGrad's sum of squared gradients starts here, which tempers the first steps


class Games(NamedTuple):
    """By game and ply. A value is NaN where the move was random."""

    moves: Array
    values: Array
    plies: Array


class _Memory(NamedTuple):
    ties: Array
    parameters: Array  # each one's value, and its sum of squared gradients
    features: Features
    rival: Features
    listed: Array


def learn(
    rules: Rules, course: Course, seed: int, workers: int
) -> Iterator[tuple[int, Array, Array]]:
    """After each round, yield the number of games learned from, the weights, and their ties."""
    expertise, idle, scratch = expertise_for(rules), Stop(), Positions(rules)
    patterns, state, ties = expertise.build(), new_state(expertise, idle), expertise.ties()
    weights, parameters = patterns.tables["weights"], np.zeros((ties.max() + 1, 2), np.float32)
    parameters[ties[0], 0], parameters[:, 1] = weights / UNIT, FIRST_SQUARES
    features, rival = (Features(*np.zeros((2, MOST_FEATURES), np.int32)) for _ in range(2))
    listed = np.zeros(MOST_MOVES, np.int32)
    memory = _Memory(np.ascontiguousarray(ties.T), parameters, features, rival, listed)

    @contextmanager
    def job(stop: Stop) -> Iterator[Callable[[Array], Games]]:
        own_state, pos = new_state(expertise, stop), Positions(rules).records[0]
        work = new_work(expertise.style, course.nodes)

        def play(numbers: Array) -> Games:
            moves = np.empty((len(numbers), rules.max_plies + 1), np.int16)
            games = Games(moves, np.empty(moves.shape, np.float32), np.zeros_like(numbers))
            streams = rng.streams_for(seed, rng.PLAYING, numbers)
            _play(scratch.game, patterns, own_state, work, pos, course, streams, games)
            return games

        yield play

    rounds = np.linspace(0, course.games, min(ROUNDS, course.games // 100 + 1) + 1).astype(int)
    played: list[Games] = []
    with Threads(job, workers) as pool:
        for first, last in zip(rounds, [*rounds[1:], rounds[-1]], strict=True):
            playing = [
                pool.submit(some) for some in np.array_split(np.arange(first, last), TASKS_A_ROUND)
            ]
            # Steady for the first 55% of the games, and then falling to a tenth.
            rate = course.rate * min(1, 2.1 - 2 * first / course.games)
            for games in played:  # those of the last round, while the workers play this one
                _fit(scratch.game, patterns, state, scratch.records[0], games, memory, rate)
            played = [wait() for wait in playing]
            _publish(memory, weights)
            yield int(first), weights, ties


@inlined
def _squashed(x: float) -> float:
    """From -1 to 1, like tanh. Unlike an exponential, a root is rounded alike everywhere."""
    return x / math.sqrt(1 + x * x)


@kernel
def _play(
    game: Game, patterns: Patterns, state: State, work: Work, pos: Position, course: Course,
    streams: Array, games: Games,
) -> None:  # fmt: skip
    for row in range(len(streams)):
        stream, moves, values = streams[row], games.moves[row], games.values[row]
        # A game ends as soon as its result is `known`, since there is no more to learn from it.
        opening, known = 1 + rng.below(stream, course.longest_opening), UNKNOWN
        game.copy(pos, game.start)
        while not peek(state.stop_at):
            start(patterns, state, pos, NEVER)
            known = patterns.proven(state)
            if known != UNKNOWN:
                break
            move, value = 0, np.nan
            if pos.ply < opening:
                move = patterns.opening_move(game, pos, stream)
            elif rng.uniform(stream) < STRAYING:
                count = patterns.list_moves(state, work.listed[0])
                move = work.listed[0, rng.below(stream, count)] & MOVE_MASK
            else:
                move, found, _ = choose(
                    game, patterns, state, work, pos, stream, course.nodes, course.noise, False
                )
                value = _squashed(found / UNIT)
            moves[pos.ply], values[pos.ply] = move, value
            game.play(pos, move)
        games.plies[row], values[pos.ply] = pos.ply, _squashed(known / UNIT)


@kernel
def _fit(
    game: Game,
    patterns: Patterns,
    state: State,
    pos: Position,
    games: Games,
    memory: _Memory,
    rate: float,
) -> None:
    for row in range(len(games.plies)):
        moves, values = games.moves[row], games.values[row]
        for ply in range(games.plies[row] - 1, -1, -1):  # a random move cuts the return short
            if not np.isnan(values[ply + 1]):  # and the minus is for the change of sides
                values[ply] = (1 - LAMBDA) * values[ply] - LAMBDA * values[ply + 1]
        game.copy(pos, game.start)
        for ply in range(games.plies[row]):
            start(patterns, state, pos, NEVER)
            if not np.isnan(values[ply]) and not patterns.is_forced(state):
                count = patterns.features(state, memory.features)
                error = values[ply] - _squashed(_total(memory, memory.features, count))
                _step(memory, memory.features, count, error, rate)
                _fit_priorities(patterns, state, moves[ply], memory, rate)
            game.play(pos, moves[ply])


@jitted
def _fit_priorities(
    patterns: Patterns, state: State, chosen: int, memory: _Memory, rate: float
) -> None:
    """Raise the chosen move over each of its rivals, in a game that has features for moves."""
    own = patterns.move_features(state, chosen, memory.features)
    count = patterns.list_moves(state, memory.listed) if own else 0
    for nth in range(min(count, RIVALS)):
        move = take_best(memory.listed, nth, count)
        other = patterns.move_features(state, move, memory.rival)
        lead = _total(memory, memory.features, own) - _total(memory, memory.rival, other)
        error = (1 - _squashed(lead)) / 2 * (move != chosen)
        _step(memory, memory.features, own, error, 4 * rate)
        _step(memory, memory.rival, other, -error, 4 * rate)


@jitted
def _total(memory: _Memory, features: Features, count: int) -> float:
    total = 0.0
    for nth in range(count):
        for parameter in memory.ties[unsigned(features.indices[nth])]:
            total += features.amounts[nth] * memory.parameters[unsigned(parameter), 0]
    return total


@jitted
def _step(memory: _Memory, features: Features, count: int, error: float, rate: float) -> None:
    for nth in range(count):
        gradient = np.float32(error * features.amounts[nth])
        for index in memory.ties[unsigned(features.indices[nth])]:
            parameter = memory.parameters[unsigned(index)]
            parameter[1] += gradient * gradient
            parameter[0] += np.float32(rate) * gradient / np.sqrt(parameter[1])


@kernel
def _publish(memory: _Memory, weights: Array) -> None:
    for at in range(len(weights)):
        total = 0.0
        for parameter in memory.ties[at]:
            total += memory.parameters[unsigned(parameter), 0]
        weights[at] = max(-8 * UNIT, min(math.floor(UNIT * total + 0.5), 8 * UNIT))
