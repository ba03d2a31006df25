"""Every command and public function, on a small and a large input, in every format that it takes.

The two surveys time each piece of work once, to show where a gap is. `slow_formats` repeats the
work that has targets. All times are CPU time with one worker, so a busy machine matters little.
"""

import os
import tempfile
import time
import zipfile
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import chdir, closing, contextmanager
from functools import partial
from pathlib import Path
from subprocess import DEVNULL
from typing import Any

import numpy as np

import connectgen
from benchmarks.commands import HEADLINE
from benchmarks.measure import Row, command, in_turn, ratios, test_data, typical

SMALL = 10
LARGE = 100_000
# Go can be written in every one of these.
FORMATS = (".csv", ".csv.gz", ".csv.zst", ".json", ".jsonl", ".parquet", "/", ".txt", ".sgf")
# In these command lines, FILE stands for the games, and N for their number.
ON_EVERY_FORMAT = (
    "generate go -p 1 --seed 1 -n N --force -o FILE",
    "verify FILE",
    "stats FILE",
    "show FILE --index 7",
    "convert FILE --force -o out.parquet",
    "export FILE --sample 1 --force -o out.npz",
    "review FILE -p 5 --max-ply 1",
)
ON_PARQUET = (
    "convert FILE --unique --symmetry --force -o out.parquet",
    "convert FILE --force -o out.sgf",
    "convert FILE --force -o out.txt",
    "stats FILE --after e5",
    "stats FILE --force --plot out.png",
    "show FILE --force -o out.svg",
    "export FILE --sample 1 --force -o out.parquet",
    "export FILE --sample 1 --force -o out/",
    "export FILE --as tokens --force -o out.npz",
    "export FILE --as tokens --force -o out.parquet",
    "export FILE --as text --sample 1 --force -o out.jsonl",
    "export FILE --as chat --sample 1 --force -o out.jsonl",
    "export FILE --as chat --sample 1 --force -o out.parquet",
    "match go -p 1 -p 2 -n N --seed 1",
    "sweep go --komi 6.5,7.5 -p 1 -n N --seed 1",
)
# These take tic-tac-toe, since they suit only small boards of `connect`.
ON_TICTACTOE = (
    "export FILE --as features --force -o out.csv",
    "export FILE --as features --force -o out.parquet",
)
WITH_NO_INPUT = (
    "analyze go -p 5 --moves e5",
    "play go --player-x 1 --player-o 1 --delay 0",
    "check tictactoe",
    "bench go -p 1 -n 1000",
    "train qtable tictactoe --force -o out.npz",
)
_NO_WORKERS = ("show", "analyze", "play", "check", "train")


@contextmanager
def _scratch_folder() -> Iterator[None]:
    """Work in a temporary folder, from which this clone's package is still found."""
    os.environ.setdefault("PYTHONPATH", str(Path(connectgen.__file__).parent.parent))
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        yield


def _run(line: str, file: object = "", games: int = 0) -> Any:
    words = [{"FILE": file, "N": games}.get(word, word) for word in line.split()]
    one_worker = () if words[0] in _NO_WORKERS else ("-j", 1)
    return command(*words, *one_worker, stdin=DEVNULL, stderr=DEVNULL)


def _both_sizes(line: str, suffix: str, warm_up: bool = True) -> Row:
    """The result is the time on the large input."""
    if warm_up:
        _run(line, f"small{suffix}", SMALL)
    small = _run(line, f"small{suffix}", SMALL)
    large = _run(line, f"large{suffix}", LARGE)
    work = f"`{line.replace('FILE', f'games{suffix}')}`"
    cost = f"small {small.cpu:.2f} s; large {large.megabytes:.0f} MB"
    return Row(work, [large.cpu], " s", ours=cost)


def every_command() -> Iterator[Row]:
    """The inputs are SMALL and LARGE numbers of random Go games."""
    with _scratch_folder():
        for line in ON_EVERY_FORMAT:
            for suffix in FORMATS:
                # A format's own code is compiled by the first command that writes or reads it.
                is_new = suffix == FORMATS[0] or line in ON_EVERY_FORMAT[:2]
                yield _both_sizes(line, suffix, is_new)
        for line in ON_PARQUET:
            yield _both_sizes(line, ".parquet")
        for name, games in (("small", SMALL), ("large", LARGE)):
            _run("generate tictactoe -p 1 --seed 1 -n N -o FILE", f"{name}.ttt.parquet", games)
        for line in ON_TICTACTOE:
            yield _both_sizes(line, ".ttt.parquet")
        for line in WITH_NO_INPUT:
            _run(line)
            yield Row(f"`{line}`", [_run(line).cpu], " s")


def peak_memory() -> Iterator[Row]:
    """Each command's largest process, on a LARGE number of games and on ten times as many."""
    generate, verify, *others = ON_EVERY_FORMAT
    cases = [
        (line, suffix) for suffix in (".parquet", ".json", ".sgf") for line in (generate, verify)
    ]
    cases += [(line, ".parquet") for line in others]
    peaks = []
    with _scratch_folder():
        for line, suffix in cases:
            _run(line, f"small{suffix}", SMALL)  # which may compile, and so take more memory
            few = _run(line, f"few{suffix}", LARGE).megabytes
            many = _run(line, f"many{suffix}", 10 * LARGE).megabytes
            peaks.append(many)
            work = f"`{line.split()[0]}`, {suffix}, at ten times the games"
            yield Row(work, [many / few], "x", 1.15, 1.05, True, f"{many:.0f} MB", f"{few:.0f} MB")
    yield Row("the highest of those peaks", [max(peaks)], " MB", 300, 200, lower=True)


def _cpu_seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def _drain(batches: Iterator[Any]) -> None:
    deque(batches, maxlen=0)


def _step(count: int) -> None:
    with closing(connectgen.Env("go", count)) as env:
        env.step(env.legal.argmax(axis=1))


def _calls(count: int) -> dict[str, Callable[[], object]]:
    """Each public function, ready to be called on so many games, lines or answers."""
    one: dict[str, Any] = {"workers": 1}
    playing = {"player": 1, "seed": 1, **one}
    games = connectgen.generate("go", count, **playing)
    lines = ["e5 c3 g7"] * count
    cells = np.tile([40, 56, 24], (count, 1))
    answers = ["I would play e5."] * count
    legal = {"legal": [["e5", "c3", "g7"]] * count}
    best = {"best": [["e5"]] * count, **legal}
    values = {"values": [[1.0, 0.0, -1.0]] * count, **legal}
    calls: dict[str, Callable[[], object]] = {
        "generate": lambda: connectgen.generate("go", count, **playing),
        "generate_batches": lambda: _drain(connectgen.generate_batches("go", count, **playing)),
        "stats": lambda: connectgen.stats(games, **one),
        "verify": lambda: connectgen.verify(games, **one),
        "lines": lambda: connectgen.lines(games, **one),
        "review": lambda: connectgen.review(games, player=5, max_ply=1, **one),
        "export": lambda: connectgen.export(games, "out.npz", sample=1, force=True, **one),
        "positions": lambda: _drain(connectgen.positions(games, sample=1, **one)),
        "tokens": lambda: _drain(connectgen.tokens(games, **one)),
        "match": lambda: connectgen.match("go", [1, 2], count, seed=1, **one),
        "sweep": lambda: connectgen.sweep("go", count, komi=[6.5, 7.5], **playing),
        "replay, of a table": lambda: connectgen.replay(games),
        "replay, of cells": lambda: connectgen.replay(cells, game="go"),
        "replay, of lines": lambda: connectgen.replay(lines, game="go"),
        "analyze": lambda: connectgen.analyze(lines, game="go", player=5, **one),
        "prompt": lambda: connectgen.prompt(lines, game="go"),
        "answer": lambda: connectgen.answer(answers, **legal),
        "reward": lambda: connectgen.reward(answers, **best),
        "graded_reward": lambda: connectgen.graded_reward(answers, **values),
        "grade": lambda: connectgen.grade(answers, **best),
        "Env, made and stepped": partial(_step, count),
    }
    for suffix in FORMATS:
        file = f"{count}{suffix}"
        calls[f"write, {suffix}"] = partial(connectgen.write, games, file, force=True, **one)
        calls[f"read, {suffix}"] = partial(connectgen.read, file, **one)
    calls["read_batches"] = lambda: _drain(connectgen.read_batches(f"{count}.parquet", **one))
    return calls


def every_function() -> Iterator[Row]:
    """The result is the time on the large input. `train_net` takes the time that it is given."""
    with _scratch_folder():
        large = _calls(LARGE)
        for name, call in _calls(SMALL).items():
            call()
            small = f"small {1000 * _cpu_seconds(call):.2f} ms"
            yield Row(name, [_cpu_seconds(large[name])], " s", ours=small)
        for call in (partial(connectgen.move_names, "go"), partial(connectgen.draw, game="go")):
            call()
            yield Row(call.func.__name__, [1000 * _cpu_seconds(call)], " ms")
        yield from _other_peoples_records()


def _other_peoples_records() -> Iterator[Row]:
    """Real files, each copied into an archive until it holds a few thousand games."""
    data = test_data()
    cases = [
        ("othello/WTH_1985.wtb", 100, {}),
        ("othello/WTH_2021.pgn", 30, {}),
        ("othello/transcripts.csv", 100, {"game": "othello"}),
        ("gomoku/0_3_0_1.psq", 3000, {}),
        ("hex/moh-pan-1.sgf", 3000, {}),
        (min((data / "go-scored").glob("*.sgf")), 3000, {}),
    ]
    for name, copies, options in cases:
        file = data / name
        with zipfile.ZipFile("records.zip", "w") as archive:
            for copy in range(copies):
                archive.write(file, f"{copy}{file.suffix}")
        read = partial(connectgen.read, skip_invalid=True, workers=1, **options)
        games = read(file).num_rows
        small = f"one file {1000 * _cpu_seconds(partial(read, file)):.2f} ms"
        seconds = _cpu_seconds(partial(read, "records.zip"))
        work = f"read, a game of {file.parent.name}/*{file.suffix} in a zip"
        yield Row(work, [1e6 * seconds / (games * copies)], " µs", ours=small)


def slow_formats() -> Iterator[Row]:
    """JSON and SGF against CSV, as whole commands, and `analyze` of one line."""
    with _scratch_folder():
        outputs = ("-o", "g.csv", "-o", "g.json", "-o", "g.jsonl")
        command(*HEADLINE, "-n", "1M", *outputs)
        yield from _against_csv("stats FILE", "g", (".json", ".jsonl"), 2.5, 1.3)
        for line in ON_EVERY_FORMAT[:2]:  # to write, and to verify
            yield from _against_csv(line, "go", (".sgf",), 4, 2)

    def milliseconds_a_call() -> float:
        calls = (connectgen.analyze("4 4 3", game="connect4", player=5) for _ in range(1000))
        return _cpu_seconds(partial(_drain, calls))  # the seconds of a thousand

    milliseconds_a_call()
    (samples,) = in_turn(milliseconds_a_call)
    yield Row("`analyze` of one line by skill 5", samples, " ms", 0.5, 0.1, lower=True)


def _against_csv(
    line: str, stem: str, suffixes: tuple[str, ...], floor: float, goal: float
) -> Iterator[Row]:
    def seconds(suffix: str) -> float:
        cpu: float = _run(line, stem + suffix, LARGE).cpu
        return cpu

    timers = [partial(seconds, suffix) for suffix in (".csv", *suffixes)]
    in_turn(*timers, repeats=1)  # which compiles
    csv, *others = in_turn(*timers)
    for suffix, ours in zip(suffixes, others, strict=True):
        work = f"`{line.split()[0]}`, {suffix} against .csv"
        times = {"ours": typical(ours, "s"), "peer": typical(csv, "s")}
        yield Row(work, ratios(ours, csv), "x", floor, goal, lower=True, **times)
