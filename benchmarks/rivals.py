"""`master` in Go and Hex against real engines, and against the release.

The engines are not packaged, so each comes as a player SPEC in an environment variable.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator

import numpy as np

import connectgen
from benchmarks.measure import Row, gnu_go, release_folder
from benchmarks.networks import at_share_of_time, inner_openings, versus
from connectgen.cli.terminal import figure

GNU_GO = "--mode gtp --level 10 --chinese-rules --capture-all-dead --positional-superko"
KATAGO = "KataGo's g170-b6c96 at one visit"
PEERS = [  # the variable, the engine, its game, our share of its time, the games, the targets
    ("PACHI_5000", "Pachi at 5,000 playouts", "go", 0.1, 100, 85, 98),
    ("KATAGO_B6", KATAGO, "go", 1, 200, 60, 85),
    ("MOHEX_1000", "MoHex at 1,000 playouts", "hex", 0.1, 100, 75, 95),
]
RELEASE_GAMES = 200

# The release runs in a process of its own, on a copy of the games. Each line that it reads has the
# last moves, and a mask of the games in which it is to move. It answers with cells and CPU seconds.
_RELEASE = """
import json, sys, time, connectgen, numpy as np
side, lines = json.loads(input())
env = connectgen.Env("go", len(lines), board=side)
env.choose("master")
env.load(lines)
for request in sys.stdin:
    last, mask = json.loads(request)
    if last:
        env.step(np.array(last))
    began = time.process_time()
    cells = env.choose("master", np.array(mask))
    print(json.dumps([cells.tolist(), time.process_time() - began]), flush=True)
"""


def against_engines() -> Iterator[Row]:
    for variable, name, game, *terms in PEERS:
        spec = os.environ.get(variable)
        if not spec:
            yield Row(f"needs {variable}", [], "")
            continue
        yield at_share_of_time(game, spec, name, *terms)
        if name == KATAGO:
            result = versus(game, "master", spec, 200)
            times = f"{figure(result.our_ms)} ms", f"{figure(result.their_ms)} ms"
            yield Row("the same, at our default nodes", [result.score], "%", 30, 50, False, *times)


def against_gnu_go() -> Iterator[Row]:
    if program := gnu_go():
        engine = f"gtp:cmd={program} {GNU_GO}"
        yield at_share_of_time("go", engine, "GNU Go at level 10", 0.1, 200, 70, 95)


def against_the_release() -> Iterator[Row]:
    """The release plays at its default. We lose a node at a time, until we take no longer."""
    for side in (9, 19):
        for nodes in range(10, 0, -1):
            _, our_ms, their_ms = _play_the_release(side, nodes, RELEASE_GAMES // 5, plies=40)
            if our_ms <= their_ms:
                break
        score, our_ms, their_ms = _play_the_release(side, nodes, RELEASE_GAMES, plies=3 * side**2)
        times = f"{figure(our_ms)} ms, {nodes} nodes", f"{figure(their_ms)} ms"
        work = f"Go {side}x{side}: against the release's `master`, at equal time"
        yield Row(work, [score], "%", 70, 90, False, *times)


def _play_the_release(side: int, nodes: int, games: int, plies: int) -> tuple[float, float, float]:
    """Play for at most so many plies. Return our score in percent, and each side's ms a move."""
    lines = [line for line in inner_openings("go", side, games // 2, seed=1) for _ in range(2)]
    our_side = np.arange(games) % 2
    player = f"master:nodes={nodes}"
    env = connectgen.Env("go", games, board=side)
    env.choose(player)  # which starts it
    env.load(lines)
    seconds = np.zeros(2)
    moves = np.zeros(2)
    with subprocess.Popen(
        [sys.executable, "-c", _RELEASE],
        cwd=release_folder(),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as release:
        print(json.dumps([side, lines]), file=release.stdin)
        last: list[int] = []
        while not env.done.all() and env.ply.max() < plies:
            is_ours = ~env.done & (env.side == our_side)
            is_theirs = ~env.done & ~is_ours
            began = time.process_time()
            ours = env.choose(player, is_ours)
            our_seconds = time.process_time() - began
            print(json.dumps([last, is_theirs.tolist()]), file=release.stdin, flush=True)
            theirs, their_seconds = json.loads(release.stdout.readline())
            seconds += our_seconds, their_seconds
            moves += is_ours.sum(), is_theirs.sum()
            cells = np.where(is_ours, ours, theirs)
            env.step(cells)
            last = cells.tolist()
    score = 50 + 50 * np.mean(env.result * (1 - 2 * our_side))
    return score, *(1000 * seconds / moves)
