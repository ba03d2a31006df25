"""Settings as people type them, and the small pieces of mathematics."""

import numpy as np
import pytest

from connectgen.analysis.distinct import DistinctCount
from connectgen.analysis.ratings import elo_ratings
from connectgen.analysis.statistics import interval
from connectgen.core.errors import UsageError
from connectgen.core.numbers import whole_number
from connectgen.games.registry import make_rules
from connectgen.parallel.limits import memory_limit, usable_cpus
from connectgen.players.spec import parse_player


@pytest.mark.parametrize("text", ["1000000", "1_000_000", "1,000,000", "1e6", "1M", "1000k", " 1m"])
def test_counts(text):
    assert whole_number("-n", text) == 1_000_000


@pytest.mark.parametrize("text", ["", "1.5", "1,5", "-1", "nan", "1e99", "ten", "1MM"])
def test_bad_counts(text):
    with pytest.raises(UsageError, match="-n"):
        whole_number("-n", text)


@pytest.mark.parametrize(
    ("typed", "canonical", "digit"),
    [
        ("Expert", "5", 5),
        ("random:epsilon=0", "1", 1),
        ("3:epsilon=0.10", "3:epsilon=0.1", 0),
        ("MCTS: temperature = 1.0, sims=4e2", "mcts:sims=400,temperature=1", 0),
        ('gtp:cmd="go --a,b"', 'gtp:cmd="go --a,b"', 0),
    ],
)
def test_players_have_one_spelling(typed, canonical, digit):
    player = parse_player(typed)
    assert (str(player), player.digit, parse_player(canonical)) == (canonical, digit, player)


@pytest.mark.parametrize(
    ("typed", "named"),
    [
        ("6", "unknown player '6'"),
        ("mcts:depth=3", "no key 'depth'"),
        ("mcts:sims=0", "sims must be"),
        ("5:epsilon=nan", "epsilon must be"),
        ("alphabeta:depth=2,depth=3", "twice"),
        ("gtp", "needs cmd="),
        ("gtp:cmd=a,b", "double quotes"),
        ("gtp:cmd=katago -override-config a=1,numSearchThreads=1", "double quotes"),
        ("net", "either fn="),
        ("mlp:path=absent.npz", "absent.npz"),
    ],
)
def test_bad_players(typed, named):
    with pytest.raises(UsageError, match=named):
        parse_player(typed)


@pytest.mark.parametrize(
    ("game", "options", "named"),
    [
        ("chess", {}, "unknown game"),
        ("connect", {"board": "2x9"}, "from 3 to 32"),
        ("connect", {"board": 33}, "from 3 to 32"),
        ("connect", {"board": 4}, "--connect"),
        ("connect", {"board": "axb"}, "--board"),
        ("connect", {"komi": 7}, "--komi does not apply"),
        ("nineboard", {"board": 9}, "--board does not apply"),
        ("othello", {"board": 5}, "4x4 or 6x6 or 8x8, not '5x5'"),
        ("othello", {"board": "6x8"}, "not '6x8'"),
        ("othello", {"board": 10}, "not '10x10'"),
        ("go", {"board": 20}, "from 2 to 19"),
        ("go", {"komi": float("nan")}, "--komi"),
        ("go", {"gravity": False}, "--gravity does not apply"),
    ],
)
def test_bad_rules(game, options, named):
    with pytest.raises(UsageError, match=named):
        make_rules(game, **options)


def test_intervals_are_scipys():
    from scipy.stats import binomtest

    for successes, trials in ((0, 10), (3, 10), (10, 10), (4213, 10_000)):
        expected = binomtest(successes, trials).proportion_ci(method="wilson")
        assert interval(successes, trials) == pytest.approx(tuple(expected), abs=1e-6)


def test_ratings_follow_the_elo_curve_and_stay_finite():
    gap = np.subtract(*elo_ratings(np.array([[0, 75_000], [25_000, 0]])))
    assert gap == pytest.approx(400 * np.log10(3), abs=0.1)
    sweep = elo_ratings(np.triu(np.full((5, 5), 1e6), 1))
    assert np.isfinite(sweep).all() and (np.diff(sweep) < 0).all()


def test_distinct_is_exact_to_two_million_and_close_beyond():
    values, count = np.random.default_rng(0).integers(-(2**63), 2**63, 5_000_000), DistinctCount()
    for _ in range(2):
        count.add(values[:2_000_000])
    assert (count.count, count.exact) == (2_000_000, True)
    count.add(values)
    assert count.count == pytest.approx(5_000_000, rel=0.01) and not count.exact


@pytest.mark.parametrize(
    ("files", "limited"),
    [
        ({"sys/fs/cgroup/cpu.max": "max 100000"}, False),
        ({"sys/fs/cgroup/cpu.max": "50000 100000"}, True),
        ({"proc/self/cgroup": "0::/a/b", "sys/fs/cgroup/a/cpu.max": "100000 100000"}, True),
        (
            {
                "sys/fs/cgroup/cpu/cpu.cfs_quota_us": "-1",
                "sys/fs/cgroup/cpu/cpu.cfs_period_us": "9",
            },
            False,
        ),
        (
            {"sys/fs/cgroup/cpu/cpu.cfs_quota_us": "9", "sys/fs/cgroup/cpu/cpu.cfs_period_us": "9"},
            True,
        ),
    ],
)
def test_workers_respect_affinity_and_quotas(tmp_path, monkeypatch, files, limited):
    monkeypatch.setattr("os.sched_getaffinity", lambda pid: {0, 3, 5}, raising=False)
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert usable_cpus(tmp_path) == (1 if limited else 3)


@pytest.mark.parametrize(
    ("group", "file"),
    [
        ("0::/slurm/job_7/step_0", "slurm/job_7/memory.max"),
        ("4:memory:/job", "memory/job/memory.limit_in_bytes"),
    ],
)
def test_the_memory_limit_is_that_of_the_job(tmp_path, group, file):
    files = {
        "proc/self/cgroup": group,
        "sys/fs/cgroup/memory.max": "max",
        f"sys/fs/cgroup/{file}": "1234567",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert memory_limit(tmp_path) == 1234567
