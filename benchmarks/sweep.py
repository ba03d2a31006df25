"""`sweep` against a loop over the release's `generate`."""

import json
import os
import tempfile
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path

from benchmarks.commands import _packages
from benchmarks.measure import Row, command, ratios, typical

BOARDS = range(7, 13)
LENGTHS = (4, 5)
SKILLS = (3, 5)
SHARED = ("connect", "-n", "100k", "--opening", 2, "--seed", 1, "-q", "--json")
RESULTS = ("x_wins", "o_wins", "draws", "distinct")


def against_a_loop(repeats: int = 3) -> Iterator[Row]:
    """Both start from an empty cache, and must find the same results."""
    clone, release = _packages()
    swept = ["--board", _listed(BOARDS), "--connect", _listed(LENGTHS), "-p", _listed(SKILLS)]
    loop = [
        ("generate", *SHARED, "--board", board, "--connect", length, "-p", skill, "--no-output")
        for board, length, skill in product(BOARDS, LENGTHS, SKILLS)
    ]
    ours = []
    theirs = []
    for _ in range(repeats):
        seconds, (table,) = _from_empty_cache(clone, [("sweep", *SHARED, *swept)])
        ours.append(seconds)
        seconds, reports = _from_empty_cache(release, loop)
        theirs.append(seconds)
        for row, report in zip(table["rows"], reports, strict=True):
            assert [row[key] for key in RESULTS] == [report[key] for key in RESULTS], row
    times = {"ours": typical(ours, "s"), "peer": typical(theirs, "s")}
    work = "`sweep` of 24 rows, from an empty cache"
    yield Row(work, ratios(ours, theirs), "x", 0.6, 0.25, lower=True, **times)


def _listed(values: Iterable[int]) -> str:
    return ",".join(map(str, values))


def _from_empty_cache(package: Path, lines: list[tuple]) -> tuple[float, list[dict]]:
    """Run some commands with one new cache. Return their total time, and their reports."""
    with tempfile.TemporaryDirectory() as folder:
        env = os.environ | {"CONNECTGEN_CACHE_DIR": f"{folder}/cache", "PYTHONPATH": str(package)}
        runs = [command(*line, env=env, cwd=folder) for line in lines]
    return sum(run.seconds for run in runs), [json.loads(run.output) for run in runs]
