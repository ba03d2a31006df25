"""`master` in Go and Hex, and `train net` in other games."""

import json
import math
import os
import random
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import connectgen
from benchmarks.measure import TIME_MARGIN, Row, command, in_turn, ratios, typical
from connectgen.cli.terminal import figure
from connectgen.players.identity import SHIPPED

MCTS = "mcts:sims=1000"
COURSES = [  # the game with its options, the floor and the goal
    ("connect4", 55, 90),
    ("othello", 55, 90),
    ("domineering", 55, 90),
    ("breakthrough --board 6", 70, 95),
    ("pente --board 11", 70, 95),
    ("connect6 --board 11", 70, 95),
    ("connect4 --misere", 70, 95),
]


def inner_openings(game: str, side: int, count: int, seed: int) -> list[str]:
    """One stone each, off the two outer rings."""
    names = connectgen.move_names(game, board=side)
    chance = random.Random(seed)
    inner = range(2, side - 2)
    cells = [names[b * side + a] for a in inner for b in inner]
    return [" ".join(chance.sample(cells, 2)) for _ in range(count)]


class Result(NamedTuple):
    score: float  # ours in percent, without the games that the other side failed in
    failures: int  # these bias the score, since an engine may crash just when it has lost
    our_ms: float
    their_ms: float


def versus(
    game: str, ours: str, theirs: object, games: int, side: int = 0, seed: int = 1
) -> Result:
    side = side or (9 if game == "go" else 11)
    openings = inner_openings(game, side, games, seed)
    report = connectgen.match(
        game,
        [ours, theirs],
        games,
        board=side,
        openings=openings,
        seed=seed,
        workers=1,
        forfeit=True,
    )
    (pair,) = report["pairs"]
    failures = pair["forfeits"]
    score = 100 * (pair["wins"] - failures + pair["draws"] / 2) / (games - failures or math.nan)
    return Result(score, failures, *report["ms_per_move"].values())


def at_share_of_time(
    game: str, theirs: str, name: str, share: float, games: int, *targets: float | None
) -> Row:
    """Trials on other openings give their time for a move, and ours for a node in bulk.

    A match in which we took more than our share is played again, whatever its score. So is a first
    one in which we took far less.
    """
    their_ms = versus(game, "master", theirs, 4, seed=2).their_ms
    node_ms = versus(game, "master:nodes=16", "master:nodes=15", 64, seed=2).our_ms / 16
    least_used = 0.7
    while True:
        nodes = max(int(TIME_MARGIN * share * their_ms / node_ms), 1)
        result = versus(game, f"master:nodes={nodes}", theirs, games)
        used = result.our_ms / (share * result.their_ms)
        if least_used <= used <= 1 or nodes == 1:
            break
        least_used = 0
        their_ms = result.their_ms
        node_ms = result.our_ms / nodes
    return Row(
        f"`{game}`: against {name}, in {share:g} of its time",
        [result.score],
        "%",
        *targets,
        ours=f"{figure(result.our_ms)} ms, {nodes:,} nodes",
        peer=f"{figure(result.their_ms)} ms; it failed in {result.failures} of {games} games",
    )


def against_mcts_and_skills() -> Iterator[Row]:
    yield at_share_of_time("go", MCTS, f"`{MCTS}`", 1, 200, 80, 99)
    yield Row(
        "the same, with `nodes=1`", [versus("go", "master:nodes=1", MCTS, 200).score], "%", 40, 75
    )
    yield at_share_of_time("hex", MCTS, f"`{MCTS}`", 1, 200, 90, 99)
    for game, sides, floor in (("go", (13, 19), 95), ("hex", (9, 11, 13), 90)):
        for side in sides:
            score = versus(game, "master:nodes=1", 5, 200, side).score
            yield Row(
                f"`{game}` {side}x{side}: `nodes=1` against skill 5", [score], "%", floor, 100
            )


def costs() -> Iterator[Row]:
    for game in ("go", "hex"):
        line = "generate", game, "--seed", 1, "-j", 1, "--no-output", "--json"
        ours = command(*line, "-p", "master", "-n", 128)
        theirs = command(*line, "-p", MCTS, "-n", 10)
        times = [json.loads(run.output)["ms_per_game"] for run in (ours, theirs)]
        work = f"`{game}`: a default game's time over that of `{MCTS}`"
        yield Row(
            work, [times[0] / times[1]], "x", 0.1, 0.05, True, *(f"{figure(ms)} ms" for ms in times)
        )
        yield Row("its score against that", [versus(game, "master", MCTS, 200).score], "%", 66.7)
        yield Row("its peak memory", [ours.megabytes], " MB", 300, 200, True)
    megabytes = sum(file.stat().st_size for file in SHIPPED.iterdir()) / 1e6
    yield Row("all the shipped weights", [megabytes], " MB", 6, lower=True)


def alone() -> Iterator[Row]:
    """One position at a time, as in `play` and `analyze`."""
    for game, nodes in (("go", 10), ("go", 200), ("hex", 64)):
        lone, bulk = in_turn(
            partial(_node_microseconds, game, nodes, games=1, plies=30),
            partial(_node_microseconds, game, nodes, games=32, plies=min(30, 400 // nodes + 2)),
            repeats=3,
        )
        work = f"`{game}` with {nodes} nodes: a node of a lone search, over one in bulk"
        times = typical(lone, "µs"), typical(bulk, "µs")
        yield Row(work, ratios(lone, bulk), "x", 2, 1.3, True, *times)

    milliseconds = []
    for line in inner_openings("go", 9, 21, seed=1):
        began = time.process_time()
        connectgen.analyze(line, game="go", player="master")
        milliseconds.append(1000 * (time.process_time() - began))
    yield Row("`analyze` of one new Go position, warm", milliseconds[1:], " ms", 15, 3, True)


def _node_microseconds(game: str, nodes: int, games: int, plies: int) -> float:
    """The CPU time of a node, over so many plies of self-play from random openings."""
    player = f"master:nodes={nodes}"
    env = connectgen.Env(game, games, seed=1)
    for _ in range(6):
        env.step(env.choose(1))
    env.step(env.choose(player))  # which starts it
    began = time.process_time()
    for _ in range(plies):
        env.step(env.choose(player))
    return 1e6 * (time.process_time() - began) / (games * plies * nodes)


def ten_minutes() -> Iterator[Row]:
    env = os.environ | {"CONNECTGEN_GAMES_PATH": str(Path(__file__).parent / "games")}
    for name, *targets in COURSES:
        game = name.split()
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "net.onnx")
            course = "--seed", 1, "-j", 2, "-q", "-o", path
            training = command("train", "net", *game, *course, env=env)
            players = "-p", f"master:nodes=64,path={path}", "-p", MCTS
            terms = "-n", 200, "--opening", 2, "--seed", 1, "--json"
            report = command("match", *game, *players, *terms, env=env)
        score = 100 * json.loads(report.output)["pairs"][0]["score"]
        work = f"`{name}`: ten minutes, and then `nodes=64` against `{MCTS}`"
        yield Row(work, [score], "%", *targets)
        yield Row("the peak memory of that training", [training.megabytes], " MB", 3000, 1500, True)
