"""One warm worker, against peers that play random games. The result is their time over ours.

The work is not quite the same. The peers list every legal move and then draw one, while our random
loops draw one without a list. `guided.stepping` compares like with like.
"""

import json
import os
import time
from collections.abc import Callable, Iterator
from functools import partial

import pyspiel

from benchmarks.measure import Row, command, in_turn, on_one_cpu, ratios, typical
from connectgen.datasets.writing.outputs import Destination
from connectgen.games.registry import make_rules
from connectgen.games.spec import Rules
from connectgen.jit.scalar import HAS_AVX2
from connectgen.jobs.generate import generate
from connectgen.selfplay.settings import make_settings

SECONDS = 0.4

# Our game, board and skill; the peer's game; the floor and the goal.
OPENSPIEL = [
    ("connect", 10, 5, "gomoku(size=10)", 80, 150),
    ("connect", 9, 1, "gomoku(size=9)", 130, 400),
    ("gomoku", 15, 1, "gomoku(size=15)", 150, 400),
    ("connect4", None, 1, "connect_four", 90, 250),
    ("nineboard", None, 1, "ultimate_tic_tac_toe", 28, 100),
    ("go", 9, 1, "go(board_size=9)", 20, 40),
    ("go", 19, 1, "go(board_size=19)", 50, 100),
    ("othello", None, 1, "othello", 300, 800),
    ("hex", 11, 1, "hex", 12, 30),
    ("ultimate", None, 1, "ultimate_tic_tac_toe", 12, 30),
]
# One batch of Pgx's 19x19 games takes minutes on a CPU, so that board is left out.
PGX = [("connect4", None, "connect_four"), ("go", 9, "go_9x9")]


def against_openspiel() -> Iterator[Row]:
    for game, board, skill, peer, floor, goal in OPENSPIEL:
        ours, theirs = in_turn(
            _our_timer(game, board, skill), partial(openspiel_ns, peer), repeats=7
        )
        yield _row(game, board, skill, ours, theirs, floor, goal)


def without_avx2() -> Iterator[Row]:
    """The experts' loop in vectors of 16 bytes, as on Arm, over the same in vectors of 32."""
    if not HAS_AVX2:
        return

    def ms_a_game(processor: str, features: str) -> float:
        line = ["generate", "--board", 10, "-n", "300k", "-j", 1, "--no-output", "--json", "-q"]
        limited = os.environ | {"NUMBA_CPU_NAME": processor, "NUMBA_CPU_FEATURES": features}
        return json.loads(command(*line, env=limited).output)["ms_per_game"]

    narrow, wide = in_turn(
        partial(ms_a_game, "nehalem", "+sse4.2,+popcnt,+ssse3"),
        partial(ms_a_game, "haswell", "+avx2,+bmi2"),
    )
    times = {"ours": typical(narrow, "ms a game"), "peer": typical(wide, "ms")}
    yield Row("`connect` 10x10, skill 5", ratios(narrow, wide), "x", 2, 1.5, lower=True, **times)


def against_pgx() -> Iterator[Row]:
    with on_one_cpu() as apart:
        for game, board, peer in PGX:
            ours, theirs = in_turn(
                _our_timer(game, board, 1), partial(apart, _pgx, peer), repeats=3
            )
            yield _row(game, board, 1, ours, theirs)


def _row(
    game: str,
    board: int | None,
    skill: int,
    ours: list[float],
    theirs: list[float],
    *targets: float,
) -> Row:
    work = f"`{game}`" + (f" {board}x{board}" if board else "") + f", skill {skill}"
    times = {"ours": typical(ours, "ns a move"), "peer": typical(theirs, "ns")}
    return Row(work, ratios(theirs, ours), "x", *targets, **times)


def _our_timer(game: str, board: int | None, skill: int) -> Callable[[], float]:
    return ply_timer(make_rules(game, board=board), skill)


def ply_timer(rules: Rules, skill: int) -> Callable[[], float]:
    """Return a timer of the nanoseconds that a ply takes in `generate --no-output -j 1`."""
    settings = make_settings(rules, skill, seed=0)
    games = round(1000 * SECONDS / generate(settings, range(2000), Destination(), 1).ms_per_game)

    def timer() -> float:
        run = generate(settings, range(games), Destination(), 1)
        return 1e9 * run.playing_seconds / run.statistics.tally.moves

    return timer


def openspiel_ns(name: str) -> float:
    game = pyspiel.load_game(name)
    bots = [pyspiel.make_uniform_random_bot(side, side) for side in range(2)]
    moves, seconds = 0, 0.0
    while seconds < SECONDS:
        state = game.new_initial_state()
        began = time.perf_counter()
        pyspiel.evaluate_bots(state, bots, moves)
        seconds += time.perf_counter() - began
        moves += state.move_number()
    return 1e9 * seconds / moves


def _pgx(name: str) -> float:
    """A batch of games, stepped until half have ended. Steps of ended games count as moves."""
    import jax
    import pgx

    env, size = pgx.make(name), 256

    @jax.jit
    def play(key):
        def step(carry):
            state, key, steps = carry
            key, draw = jax.random.split(key)
            moves = jax.random.categorical(draw, jax.numpy.log(state.legal_action_mask))
            return jax.vmap(env.step)(state, moves), key, steps + 1

        start = jax.vmap(env.init)(jax.random.split(key, size))
        return jax.lax.while_loop(lambda c: c[0].terminated.mean() < 0.5, step, (start, key, 0))[2]

    play(jax.random.key(0)).block_until_ready()
    moves, began = 0, time.perf_counter()
    while time.perf_counter() - began < SECONDS:
        moves += size * int(play(jax.random.key(moves)))
    return 1e9 * (time.perf_counter() - began) / moves
