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
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.stop import Stop
from connectgen.games.interface import UNKNOWN, Game, Position
from connectgen.games.kit.scores import MOVE_MASK
from connectgen.games.patterns import MOST_FEATURES, NEVER, UNIT, Course, Features, Patterns, State
from connectgen.games.playing.positions import Positions
from connectgen.games.spec import Rules
from connectgen.jit import rng
from connectgen.jit.decorators import inlined, jitted, kernel
from connectgen.jit.scalar import peek, unsigned
from connectgen.parallel.threads import Threads
from connectgen.players.master.deepening import choose, start
from connectgen.players.master.player import expertise_for, new_state
from connectgen.players.master.search import MOST_MOVES, Work, new_work
from connectgen.players.search.negamax import take_best

MOST_ROUNDS = 500
GAMES_A_ROUND = 100  # about, until there are that many rounds
TASKS_A_ROUND = 32
LAMBDA = 0.7
EPSILON = 0.02  # the share of moves that are random
RIVALS = 8  # the likeliest moves, which the chosen one learns to outrank
PRIORITY_RATE = 4  # how much faster the features of moves learn than those of positions
FIRST_SQUARES = 0.3  # AdaGrad's sum of squared gradients starts here, which tempers the first steps
LARGEST_WEIGHT = 8 * UNIT
VALUE, SQUARES = range(2)  # the columns of a parameter


class Games(NamedTuple):
    """Games of self-play."""

    moves: Array  # by game and ply
    values: Array  # by game and ply, for the mover; NaN where the move was random
    plies: Array


class _Memory(NamedTuple):
    """What is being learned, and scratch space. A weight is the sum of a few parameters."""

    ties: Array  # by weight, its parameters, which it shares with its mirror images
    parameters: Array  # each one's value, and its sum of squared gradients
    features: Features  # of a position, or of the chosen move
    rival: Features  # of another move
    listed: Array  # a position's moves


def learn(
    rules: Rules, course: Course, seed: int, workers: int
) -> Iterator[tuple[int, Array, Array]]:
    """After each round, yield the number of games learned from, the weights, and their ties."""
    expertise = expertise_for(rules)
    patterns = expertise.build()
    weights = patterns.tables["weights"]
    ties = expertise.ties()
    parameters = np.zeros((ties.max() + 1, 2), np.float32)
    parameters[ties[0], VALUE] = weights / UNIT
    parameters[:, SQUARES] = FIRST_SQUARES
    features, rival = (Features(*np.zeros((2, MOST_FEATURES), np.int32)) for _ in range(2))
    listed = np.zeros(MOST_MOVES, np.int32)
    memory = _Memory(np.ascontiguousarray(ties.T), parameters, features, rival, listed)
    never_stopped = Stop()  # named, since the state holds only its address
    state = new_state(expertise, never_stopped)
    scratch = Positions(rules)

    @contextmanager
    def job(stop: Stop) -> Iterator[Callable[[Array], Games]]:
        """Give a worker its own search, and a function that plays the games with some numbers."""
        own_state = new_state(expertise, stop)
        pos = Positions(rules).records[0]
        work = new_work(expertise.style, course.nodes)

        def play(numbers: Array) -> Games:
            shape = (len(numbers), rules.max_plies + 1)
            games = Games(
                np.empty(shape, np.int16), np.empty(shape, np.float32), np.zeros_like(numbers)
            )
            streams = rng.streams_for(seed, rng.PLAYING, numbers)
            _play(scratch.game, patterns, own_state, work, pos, course, streams, games)
            return games

        yield play

    rounds = min(course.games // GAMES_A_ROUND + 1, MOST_ROUNDS)
    starts = np.linspace(0, course.games, rounds + 1).astype(int).tolist()
    played: list[Games] = []
    with Threads(job, workers) as pool:
        # An empty round comes last, in which the final games are learned from.
        for first, last in pairwise([*starts, course.games]):
            tasks = np.array_split(np.arange(first, last), TASKS_A_ROUND)
            playing = [pool.submit(numbers) for numbers in tasks]
            # Steady for the first 55% of the games, and then falling to a tenth.
            rate = course.rate * min(1, 2.1 - 2 * first / course.games)
            for games in played:  # those of the last round, while the workers play this one
                _fit(scratch.game, patterns, state, scratch.records[0], games, memory, rate)
            played = [wait() for wait in playing]
            _publish(memory, weights)
            yield first, weights, ties


@inlined
def _squashed(x: float) -> float:
    """Squash to between -1 and 1, like tanh. Unlike that, a root is rounded alike everywhere."""
    return x / math.sqrt(1 + x * x)


@kernel
def _play(
    game: Game,
    patterns: Patterns,
    state: State,
    work: Work,
    pos: Position,
    course: Course,
    streams: Array,
    games: Games,
) -> None:
    """Play a game for each random stream, into `games`.

    A game ends as soon as its result is proven, since there is no more to learn from it.
    """
    for row, stream in enumerate(streams):
        moves = games.moves[row]
        values = games.values[row]
        opening = 1 + rng.below(stream, course.longest_opening)
        proven = UNKNOWN
        game.copy(pos, game.start)
        while not peek(state.stop_at):
            start(patterns, state, pos, NEVER)
            proven = patterns.proven(state)
            if proven != UNKNOWN:
                break
            value = np.nan
            if pos.ply < opening:
                move = patterns.opening_move(game, pos, stream)
            elif rng.uniform(stream) < EPSILON:
                count = patterns.list_moves(state, work.listed[0])
                move = work.listed[0, rng.below(stream, count)] & MOVE_MASK
            else:
                move, evaluation, _ = choose(
                    game, patterns, state, work, pos, stream, course.nodes, course.noise, False
                )
                value = _squashed(evaluation / UNIT)
            moves[pos.ply] = move
            values[pos.ply] = value
            game.play(pos, move)
        games.plies[row] = pos.ply
        values[pos.ply] = _squashed(proven / UNIT)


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
    """Replay each game, and step the evaluation of each position toward its lambda-return."""
    for row, plies in enumerate(games.plies):
        moves = games.moves[row]
        values = games.values[row]
        # Turn the values into returns. The minus is for the change of sides.
        for ply in range(plies - 1, -1, -1):
            if not np.isnan(values[ply + 1]):  # a random move cuts the return short
                values[ply] = (1 - LAMBDA) * values[ply] - LAMBDA * values[ply + 1]
        game.copy(pos, game.start)
        for ply in range(plies):
            start(patterns, state, pos, NEVER)
            if not np.isnan(values[ply]) and not patterns.is_forced(state):
                count = patterns.features(state, memory.features)
                error = values[ply] - _squashed(_evaluate(memory, memory.features, count))
                _step(memory, memory.features, count, error, rate)
                _fit_priorities(patterns, state, moves[ply], memory, PRIORITY_RATE * rate)
            game.play(pos, moves[ply])


@jitted
def _fit_priorities(
    patterns: Patterns, state: State, chosen: int, memory: _Memory, rate: float
) -> None:
    """Raise the chosen move over each of its rivals, in a game that has features for moves."""
    own_count = patterns.move_features(state, chosen, memory.features)
    if not own_count:
        return
    moves = patterns.list_moves(state, memory.listed)
    for nth in range(min(moves, RIVALS)):
        move = take_best(memory.listed, nth, moves)
        if move == chosen:
            continue
        rival_count = patterns.move_features(state, move, memory.rival)
        lead = _evaluate(memory, memory.features, own_count)
        lead -= _evaluate(memory, memory.rival, rival_count)
        error = (1 - _squashed(lead)) / 2
        _step(memory, memory.features, own_count, error, rate)
        _step(memory, memory.rival, rival_count, -error, rate)


@jitted
def _evaluate(memory: _Memory, features: Features, count: int) -> float:
    """Return the weighted sum of the first `count` features."""
    total = 0.0
    for nth in range(count):
        for index in memory.ties[unsigned(features.indices[nth])]:
            total += features.amounts[nth] * memory.parameters[unsigned(index), VALUE]
    return total


@jitted
def _step(memory: _Memory, features: Features, count: int, error: float, rate: float) -> None:
    """Take an AdaGrad step on the parameters of the first `count` features."""
    for nth in range(count):
        gradient = np.float32(error * features.amounts[nth])
        for index in memory.ties[unsigned(features.indices[nth])]:
            parameter = memory.parameters[unsigned(index)]
            parameter[SQUARES] += gradient * gradient
            parameter[VALUE] += np.float32(rate) * gradient / np.sqrt(parameter[SQUARES])


@kernel
def _publish(memory: _Memory, weights: Array) -> None:
    """Set the whole-number weights that the search reads, each from its parameters."""
    for at in range(len(weights)):
        total = 0.0
        for index in memory.ties[at]:
            total += memory.parameters[unsigned(index), VALUE]
        weights[at] = max(-LARGEST_WEIGHT, min(math.floor(UNIT * total + 0.5), LARGEST_WEIGHT))
