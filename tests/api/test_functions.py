"""The public Python API."""

import inspect
import multiprocessing
import subprocess
import sys
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import cli, joined, load_rows

import connectgen

SELF_PLAY = "player player_x player_o opening openings balance targets"
# What the last release took: the positional parameters, in their order, and then the others.
PROMISED = {
    "generate": ("game games", f"seed start workers {SELF_PLAY}"),
    "generate_batches": ("game games", f"seed start workers {SELF_PLAY}"),
    "read": ("path", "game workers skip_invalid encoding"),
    "read_batches": ("path", "game workers skip_invalid encoding"),
    "write": ("games path", "force game workers encoding"),
    "match": ("game players games", "opening openings balance targets sprt forfeit seed workers"),
    "replay": ("tokens", "game vocab"),
    "Env": ("game games", "seed"),
    "Net": ("evaluate", "sims noise temperature batch device epsilon name"),
    "analyze": ("lines", "game player seed workers skip_invalid skip_unsolved"),
    "reward": ("completions", "legal best ignored"),
    "graded_reward": ("completions", "legal values ignored"),
    "grade": ("completions", "legal best depth ignored"),
    "answer": ("completions", "legal"),
    "prompt": ("lines", "game template question"),
    "draw": ("line", "game player seed"),
    "move_names": ("game", ""),
    "tokens": (
        "path",
        "game games batch_size vocab extra augment shuffle seed shard workers skip_invalid "
        f"encoding {SELF_PLAY}",
    ),
    "positions": (
        "path",
        "game games batch_size label min_ply max_ply sample augment seed shard workers extra "
        "shuffle unique symmetry skip_invalid skip_unsolved decisive only_move win_in depth "
        f"max_chance encoding {SELF_PLAY}",
    ),
}


@pytest.mark.parametrize("name", PROMISED)
def test_a_released_function_keeps_its_parameters(name):
    """Programs rely on these: add to them, and never take away."""
    positional, others = map(str.split, PROMISED[name])
    parameters = list(inspect.signature(getattr(connectgen, name)).parameters)
    assert parameters[: len(positional)] == positional
    assert set(others) <= set(parameters)


def test_generate_and_read_give_the_commands_table():
    game = "go --board 4x3 --ko simple --komi 0"
    cli(f"generate {game} --player-x 2 --player-o shuffle -n 30k --seed 4 -o g.parquet")
    rules = {"board": (4, 3), "ko": "simple", "komi": 0}
    options = rules | {"player_x": 2, "player_o": "shuffle", "seed": 4}
    table, stored = connectgen.generate("go", "30k", **options), pq.read_table("g.parquet")
    assert table == stored == connectgen.read(Path("g.parquet"))
    assert table.schema.metadata == stored.schema.metadata
    for batches in (
        connectgen.generate_batches("go", 30_000, **options),
        connectgen.read_batches("g.parquet"),
    ):
        batches = list(batches)
        assert len(batches) > 1 and pa.Table.from_batches(batches) == table


def test_positions_from_a_file_and_from_self_play_are_the_exports():
    cli("generate connect4 -p 3 --opening 2 -n 500 --seed 5 -o g.csv")
    cli("export g.csv --as positions --sample 9 --augment --seed 5 -o r.npz")
    recipe = {"sample": 9, "augment": True, "seed": 5, "batch_size": 1000}
    playing = {"game": "connect4", "player": 3, "opening": 2, "games": 500}
    for source in ({"path": "g.csv"}, playing):
        batches = list(connectgen.positions(**source, **recipe))
        assert {len(batch["move"]) for batch in batches[:-1]} == {1000}
        np.testing.assert_equal(joined(batches), load_rows("r.npz"))


@pytest.mark.parametrize(
    "source", [{"path": "g.csv"}, {"game": "tictactoe", "games": 50_000, "seed": 1}]
)
def test_shards_share_out_the_games(source):
    cli("generate tictactoe -n 50000 -o g.csv")
    shares = [joined(connectgen.positions(**source, max_ply=0, shard=(k, 3))) for k in (1, 2, 3)]
    assert sorted(joined(shares)["game_id"].tolist()) == list(range(50_000))


def count_endless_rows(_):
    return sum(len(rows["move"]) for rows in islice(connectgen.positions(batch_size=10), 5))


def test_it_works_in_a_daemon_process_as_a_dataloader_worker_is():
    assert count_endless_rows(None) == 50
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(count_endless_rows, [None]) == [50]


def test_a_script_needs_no_main_guard_and_hears_nothing():
    Path("script.py").write_text(
        "import connectgen\n"
        "endless = connectgen.positions(game='tictactoe')\n"
        "print(len(connectgen.generate(games=100_000, workers=2)), len(next(endless)['move']))\n"
    )
    done = subprocess.run(
        [sys.executable, "script.py"], capture_output=True, text=True, timeout=120
    )
    assert (done.stdout, done.stderr, done.returncode) == ("100000 4096\n", "", 0)


@pytest.mark.parametrize(
    ("call", "kind"),
    [
        (lambda: connectgen.generate("chess"), connectgen.UsageError),
        (lambda: connectgen.generate(games=0), connectgen.UsageError),
        (lambda: connectgen.generate(bord=9), connectgen.UsageError),
        (lambda: connectgen.positions("g.csv", player=1), connectgen.UsageError),
        (lambda: connectgen.read("absent.csv"), connectgen.DataError),
        (
            lambda: connectgen.generate("connect4", 1, player="perfect:nodes=9", opening=0),
            connectgen.RunError,
        ),
    ],
)
def test_it_raises_its_own_exceptions(call, kind):
    with pytest.raises(kind):
        call()


@pytest.mark.parametrize("games", [3, 1000, 10_000])
def test_shards_of_self_play_are_even(games):
    options = {"game": "connect4", "games": games, "max_ply": 0, "opening": 0, "seed": 1}
    shares = [
        [int(n) for rows in connectgen.positions(**options, shard=(k, 4)) for n in rows["game_id"]]
        for k in (1, 2, 3, 4)
    ]
    assert sorted(chain(*shares)) == list(range(games)) and np.ptp([*map(len, shares)]) <= 1
