"""Stepping from Python and the guided search, on one core, beside Pgx and mctx."""

import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

import connectgen
from benchmarks.measure import Row, in_turn, on_one_cpu, ratios, seconds_of, typical
from connectgen.games.registry import make_rules
from connectgen.players.net import GAMES_A_TREE

LANES, SIMS, BATCH = 1024, 32, 256
PEERS = {"connect4": "connect_four", "othello": "othello", "go": "go_9x9"}
STEPPING = {"connect4": (4, 10), "othello": (8, 20), "go": (50, 150)}
SEARCHING = {"connect4": (3, 6), "othello": (10, 25), "go": (10, 25)}


def stepping() -> Iterator[Row]:
    with on_one_cpu() as apart:
        for game, targets in STEPPING.items():
            ours, theirs = in_turn(
                partial(apart, _our_step, game), partial(apart, _pgx_step, game), repeats=3
            )
            times = {"ours": typical(ours, "ns"), "peer": typical(theirs, "ns")}
            yield Row(
                f"`Env.step` and `planes`, `{game}`", ratios(theirs, ours), "x", *targets, **times
            )
    yield _shuffling()


def _our_step(game: str) -> float:
    env, seconds = connectgen.Env(game, LANES, seed=1), []
    for _ in range(200):
        cells = env.choose(1)
        seconds.append(seconds_of(lambda cells=cells: (env.step(cells), env.planes)))
        env.reset(env.done)
    return 1e9 * np.mean(seconds[1:]) / LANES


@cache
def _pgx_games(game: str, count: int) -> tuple[Any, Any, Any]:
    """Some way into random games."""
    import jax
    import pgx

    env = pgx.make(PEERS[game])
    step = jax.jit(jax.vmap(env.step))
    state = jax.vmap(env.init)(jax.random.split(jax.random.key(0), count))
    for ply in range(6):
        state = step(state, _random_moves(state, ply))
    return env, step, jax.block_until_ready(state)


def _random_moves(state: Any, seed: int) -> Any:
    import jax

    moves = jax.random.categorical(jax.random.key(seed), jax.numpy.log(state.legal_action_mask))
    return moves.block_until_ready()


def _pgx_step(game: str) -> float:
    import jax

    _, step, state = _pgx_games(game, LANES)
    seconds, steps = 0.0, 0
    while seconds < 0.3 and steps < 12:
        moves, began = _random_moves(state, steps), time.perf_counter()
        state = jax.block_until_ready(step(state, moves))
        seconds, steps = seconds + time.perf_counter() - began, steps + 1
    return 1e9 * seconds / steps / LANES


def _shuffling() -> Row:
    def seconds(shuffle: int) -> float:
        return seconds_of(lambda: deque(connectgen.positions(path, shuffle=shuffle, workers=1), 0))

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "games.parquet")
        connectgen.write(connectgen.generate("connect4", 200_000, player=3, seed=1), path)
        seconds(0)
        mixed, plain = in_turn(partial(seconds, 100_000), partial(seconds, 0))
    times = {"ours": typical(mixed, "s"), "peer": typical(plain, "s")}
    return Row(
        "`positions` with `shuffle=100_000`, against none",
        ratios(mixed, plain),
        "x",
        3,
        1.5,
        True,
        **times,
    )


def searching() -> Iterator[Row]:
    with on_one_cpu() as apart:
        for game, targets in SEARCHING.items():
            repeats = 9 if game == "connect4" else 3  # the others take seconds each
            runs = [(apart(_our_search, game), apart(_mctx_search, game)) for _ in range(repeats)]
            ours, theirs = [each[0][0] for each in runs], [each[1] for each in runs]
            times = {"ours": typical(ours, "ns"), "peer": typical(theirs, "ns")}
            yield Row(
                f"a simulation of `net`, `{game}`", ratios(theirs, ours), "x", *targets, **times
            )
            yield Row(f"the mean batch, `{game}`", [runs[0][0][1]], "%", 80, 95)


def _our_search(game: str) -> tuple[float, float]:
    """The time of a simulation, in whole games of self-play, and how full the batches are."""
    batch, sizes = 64 if game == "go" else BATCH, []
    logits, values = np.zeros((batch, make_rules(game).cells + 1), "f4"), np.zeros(batch, "f4")

    def evaluate(planes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sizes.append(len(planes))
        return logits[: len(planes)], values[: len(planes)]

    player = connectgen.Net(evaluate, sims=SIMS, noise=1, batch=batch)
    connectgen.generate(game, 1, player=player)
    sizes.clear()
    began = time.perf_counter()
    games = connectgen.generate(game, GAMES_A_TREE * batch, player=player, seed=1)
    seconds = time.perf_counter() - began
    simulations = SIMS * np.sum(games["plies"].to_numpy(), dtype=int)
    return 1e9 * seconds / simulations, 100 * np.mean(sizes) / batch


def _mctx_policy(env: Any, evaluate: Callable[[Any], Any], noise: float) -> Any:
    import jax
    import jax.numpy as jnp
    import mctx

    def judged(state: Any) -> tuple[Any, Any]:
        logits, value = evaluate(state)
        return jnp.where(state.legal_action_mask, logits, jnp.finfo(logits.dtype).min), value

    def expand(params: Any, key: Any, action: Any, state: Any) -> Any:
        mover, state = state.current_player, jax.vmap(env.step)(state, action)
        (logits, value), over = judged(state), state.terminated
        reward = state.rewards[jnp.arange(len(mover)), mover]
        discount, value = jnp.where(over, 0.0, -1.0), jnp.where(over, 0.0, value)
        return mctx.RecurrentFnOutput(
            reward=reward, discount=discount, prior_logits=logits, value=value
        ), state

    @jax.jit
    def choose(state: Any) -> Any:
        logits, value = judged(state)
        root = mctx.RootFnOutput(prior_logits=logits, value=value, embedding=state)
        illegal = ~state.legal_action_mask
        key = jax.random.key(0)
        return mctx.gumbel_muzero_policy(
            None, key, root, expand, SIMS, illegal, gumbel_scale=noise
        ).action

    return choose


@cache
def _warm_mctx(game: str) -> Callable[[], Any]:
    import jax.numpy as jnp

    env, _, state = _pgx_games(game, BATCH)
    choose = _mctx_policy(
        env, lambda s: (jnp.zeros(s.legal_action_mask.shape), jnp.zeros(BATCH)), 1.0
    )
    choose(state).block_until_ready()
    return lambda: choose(state).block_until_ready()


def _mctx_search(game: str) -> float:
    search, seconds = _warm_mctx(game), []
    while sum(seconds) < 0.5:
        seconds.append(seconds_of(search))
    return 1e9 * np.mean(seconds) / BATCH / SIMS


def agreement_with_mctx() -> Iterator[Row]:
    """Connect Four, with one random linear evaluator for both, and no noise."""
    import jax
    import jax.numpy as jnp

    weights = np.random.default_rng(0).normal(0, 0.25, (84, 8)).astype("f4")

    def ours(planes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        outputs = planes[:, :2].reshape(len(planes), -1) @ weights
        return np.pad(np.tile(outputs[:, :7], 6), ((0, 0), (0, 1))), np.tanh(outputs[:, 7])

    def theirs(state: Any) -> tuple[Any, Any]:
        outputs = state.observation.transpose(0, 3, 1, 2).reshape(LANES, -1).astype("f4") @ weights
        return outputs[:, :7], jnp.tanh(outputs[:, 7])

    peer, step, _ = _pgx_games("connect4", LANES)
    state = jax.vmap(peer.init)(jax.random.split(jax.random.key(0), LANES))
    env = connectgen.Env("connect4", LANES, seed=1)
    choose, same = _mctx_policy(peer, theirs, 0.0), []
    for ply in range(25):
        if ply % 4 == 0 and ply:
            same += list(
                (env.choose(connectgen.Net(ours, sims=SIMS)) % 7 == choose(state))[~env.done]
            )
        env.step(cells := env.choose(2))
        state = step(state, cells % 7)
    yield Row(f"the same move as mctx, in {len(same):,} positions", [100 * np.mean(same)], "%")
