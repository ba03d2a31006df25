"""`master` in Go and Hex, and `train net` in other games. Outside engines come as in `teachers`."""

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

import numpy as np

import connectgen
from benchmarks.measure import Row, command, gnu_go, in_turn, ratios, typical
from connectgen.cli.terminal import figure

GNU_GO = "--mode gtp --level 10 --chinese-rules --capture-all-dead --positional-superko"
MCTS = "mcts:sims=1000"
PEERS = [  # the variable, the engine, its game, our share of its time, the games, the targets
    ("PACHI_5000", "Pachi at 5,000 playouts", "go", 0.1, 100, 50, 90),
    ("KATAGO_B6", "KataGo's g170-b6c96 at one visit", "go", 1, 200, None, 50),
    ("MOHEX_1000", "MoHex at 1,000 playouts", "hex", 0.1, 100, 40, 80),
]


def inner_openings(game: str, side: int, count: int, seed: int) -> list[str]:
    """One stone each, off the two outer rings."""
    names = connectgen.move_names(game, board=side)
    chance, inner = random.Random(seed), range(2, side - 2)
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
    """Trials on other openings give their time for a move, and ours for a node in bulk."""
    their_ms = versus(game, "master", theirs, 4, seed=2).their_ms
    node_ms = versus(game, "master:nodes=16", 1, 128, seed=2).our_ms / 16
    nodes = max(int(0.95 * share * their_ms / node_ms), 1)
    result = versus(game, f"master:nodes={nodes}", theirs, games)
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
            work, [times[0] / times[1]], "x", 0.3, 0.05, True, *(f"{figure(ms)} ms" for ms in times)
        )
        yield Row("its score against that", [versus(game, "master", MCTS, 200).score], "%", 66.7)
        yield Row("its peak memory", [ours.megabytes], " MB", 300, 200, True)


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


def go_labels() -> Iterator[Row]:
    """Whether the default's recorded policy agrees with its move, and its value with the next."""
    for side, games, agreeing, leaning in (
        (9, 200, (90, 98), (0.04, 0.01)),
        (19, 8, (80, 95), (0.08, 0.02)),
    ):
        table = connectgen.generate(
            "go", games, board=side, player="master", opening=4, targets=True, seed=1
        )
        (rows,) = connectgen.positions(table, label="recorded", batch_size=10**9)
        is_top = rows["policy"].argmax(axis=1) == rows["move"]
        work = f"Go {side}x{side}: the move is the top of its policy"
        yield Row(work, [100 * is_top.mean()], "%", *agreeing)

        in_second_quarter = rows["ply"] * 4 // side**2 == 1
        has_next = rows["game_id"][:-1] == rows["game_id"][1:]
        sums = (rows["value"][:-1] + rows["value"][1:])[in_second_quarter[:-1] & has_next]
        lean = float(np.mean(sums))
        work = "the size of the mean sum of two values in a row"
        yield Row(work, [abs(lean)], "", *leaning, lower=True, ours=f"{lean:+.3f}")


def against_rivals() -> Iterator[Row]:
    if program := gnu_go():
        yield at_share_of_time(
            "go", f"gtp:cmd={program} {GNU_GO}", "GNU Go at level 10", 0.1, 200, 70, 95
        )
    for variable, name, game, *terms in PEERS:
        spec = os.environ.get(variable)
        yield (
            at_share_of_time(game, spec, name, *terms) if spec else Row(f"needs {variable}", [], "")
        )


def ten_minutes() -> Iterator[Row]:
    env = os.environ | {"CONNECTGEN_GAMES_PATH": str(Path(__file__).parent / "games")}
    for game in ("connect4", "othello", "domineering"):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "net.onnx")
            training = command(
                "train", "net", game, "--seed", 1, "-j", 2, "-q", "-o", path, env=env
            )
            players = "-p", f"master:nodes=64,path={path}", "-p", MCTS
            report = command(
                "match", game, *players, "-n", 200, "--opening", 2, "--seed", 1, "--json", env=env
            )
        score = 100 * json.loads(report.output)["pairs"][0]["score"]
        yield Row(
            f"`{game}`: ten minutes, and then `nodes=64` against `{MCTS}`", [score], "%", 55, 90
        )
        yield Row("the peak memory of that training", [training.megabytes], " MB", 3000, 1500, True)
