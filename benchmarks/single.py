"""One game at a time from Python: `Board`, `Env`, Gymnasium and PettingZoo, beside their peers.

Each side replays the same random games, so that no time goes to choosing moves. A new game's cost
is counted too. Times are CPU times.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import connectgen
from benchmarks.measure import Row, in_turn, ratios, typical

GAMES = 300
PEER_GAMES = {"connect4": "connect_four", "othello": "othello", "tictactoe": "tic_tac_toe"}


def steps() -> Iterator[Row]:
    """Yield the rows against OpenSpiel, and then those against PettingZoo's Connect Four."""
    import pyspiel

    for game, peer_name in PEER_GAMES.items():
        peer = pyspiel.load_game(peer_name)
        cells = _random_games(game)
        names = connectgen.move_names(game)
        lines = [[names[cell] for cell in moves] for moves in cells]
        actions = [[cell % peer.num_distinct_actions() for cell in moves] for moves in cells]
        theirs = partial(_openspiel, peer, actions)
        board = partial(_board, connectgen.Board(game), lines)
        yield _row(f"`Board.play` and `legal`, `{game}`", board, theirs, floor=5, goal=2)
        env = partial(_env, connectgen.Env(game), cells)
        yield _row(f"`Env.step` and `legal` of one game, `{game}`", env, theirs, floor=5, goal=2)
    yield from _environments()


def _environments() -> Iterator[Row]:
    """Compare a move and its reply, with their observations, in Connect Four."""
    import gymnasium
    from pettingzoo.classic.connect_four import connect_four

    from connectgen import pettingzoo

    columns = [[cell % 7 for cell in moves] for moves in _random_games("connect4")]
    theirs = partial(_pettingzoo, connect_four.env(), columns)
    ours = partial(_pettingzoo, pettingzoo.env("connect4"), columns)
    yield _row("two steps of `connectgen.pettingzoo`, `connect4`", ours, theirs, floor=1, goal=0.3)
    ours = partial(_gymnasium, gymnasium.make("connectgen.gym:connect4-v0", opponent=3))
    yield _row("a Gymnasium step with skill 3's reply, `connect4`", ours, theirs, floor=1, goal=0.3)


def _random_games(game: str) -> list[list[int]]:
    """Return the cells of some random games."""
    env = connectgen.Env(game, GAMES, seed=1)
    games: list[list[int]] = [[] for _ in range(GAMES)]
    while not env.done.all():
        cells = env.choose(1)
        for lane in np.flatnonzero(~env.done):
            games[lane].append(int(cells[lane]))
        env.step(cells)
    return games


def _row(work: str, ours: Callable[[], float], theirs: Callable[[], float], **targets: Any) -> Row:
    """Time two functions, each of which returns the number of steps that it took."""
    timers = [partial(_microseconds_a_step, each) for each in (ours, theirs)]
    in_turn(*timers, repeats=1)  # which compiles
    our_times, their_times = in_turn(*timers)
    times = {"ours": typical(our_times, "µs"), "peer": typical(their_times, "µs")}
    return Row(work, ratios(our_times, their_times), "x", lower=True, **times, **targets)


def _microseconds_a_step(work: Callable[[], float]) -> float:
    """Run the work, and divide its time by its steps."""
    began = time.process_time()
    count = work()
    return 1e6 * (time.process_time() - began) / count


def _openspiel(game: Any, games: list[list[int]]) -> int:
    """Step through the games in OpenSpiel."""
    for actions in games:
        state = game.new_initial_state()
        for action in actions:
            state.legal_actions()
            state.apply_action(action)
    return sum(map(len, games))


def _board(start: connectgen.Board, games: list[list[str]]) -> int:
    """Step through the games on copies of an empty board."""
    for names in games:
        board = start.copy()
        for name in names:
            _ = board.legal
            board.play(name)
    return sum(map(len, games))


def _env(env: connectgen.Env, games: list[list[int]]) -> int:
    """Step through the games in an `Env` of one."""
    for cells in games:
        env.reset()
        for cell in cells:
            _ = env.legal
            env.step([cell])
    return sum(map(len, games))


def _pettingzoo(env: Any, games: list[list[int]]) -> float:
    """Step through the games, and observe before each move. Two moves count as one step."""
    for actions in games:
        env.reset()
        for action in actions:
            env.last()
            env.step(action)
    return sum(map(len, games)) / 2


def _gymnasium(env: Any) -> int:
    """Play games in which the agent takes the first legal action from a column that rotates."""
    env.reset(seed=1)
    count = 0
    for _ in range(GAMES):
        _, info = env.reset()
        ended = False
        while not ended:
            count += 1
            action = count * 3 % 7
            while not info["action_mask"][action]:
                action = (action + 1) % 7
            _, _, ended, _, info = env.step(action)
    return count
