"""What a command gives with no options is right, or else refused."""

import json
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import ROOT, cli, cli_json, joined, load_rows, names, refusal, slow

import connectgen


def boards(rows):
    return {
        board.tobytes() for turned in (rows["board"], rows["board"][..., ::-1]) for board in turned
    }


@pytest.mark.parametrize("split", ["90,10", "80,10,10"])
def test_a_split_shares_no_game_and_no_position(split):
    cli("generate connect4 -n 2000 --seed 1 -o g.parquet")
    cli(f"export g.parquet --split {split} -o r.npz")
    parts = [load_rows(name) for name in names() if name.startswith("r.")]
    for each in (lambda rows: set(rows["game_id"]), boards):
        assert sum(len(each(rows)) for rows in parts) == len(set().union(*map(each, parts)))
    cli(f"export g.parquet --split {split} --split-by game -o by-game.npz")
    assert len(load_rows("by-game.train.npz")["ply"]) == len(load_rows("r.train.npz")["ply"])
    cli(f"export g.parquet --as tokens --split {split} -o tokens.npz")


@pytest.mark.parametrize("output", ["t.jsonl", "t/"])
def test_an_empty_test_set_is_refused_with_the_split_that_suits(output):
    cli("generate tictactoe -p 1 -n 100k --seed 1 -o g.parquet")
    line = (
        f"export g.parquet --as chat --label perfect --decisive --unique --split 90,10 -o {output}"
    )
    assert "--split-by position" in refusal(line, 1) and names() == ["g.parquet"]
    cli(f"{line} --split-by position")


def test_a_loaders_workers_need_shards(monkeypatch):
    games = connectgen.generate("tictactoe", 10, seed=1)
    made_early = connectgen.positions(games)
    loading = SimpleNamespace(get_worker_info=lambda: SimpleNamespace(id=0, num_workers=2))
    monkeypatch.setitem(sys.modules, "torch.utils.data", loading)
    for rows in (made_early, connectgen.tokens(games), connectgen.positions(seed=1)):
        with pytest.raises(connectgen.UsageError, match=r"shard=\(info.id \+ 1"):
            next(rows)
    assert next(connectgen.positions(games, shard=(1, 2))) and next(connectgen.positions())


def test_each_epoch_draws_afresh_unless_it_is_seeded():
    games = connectgen.generate("connect4", 100, seed=1)

    def plies(**seed):
        return joined(connectgen.positions(games, sample=4, shuffle=1000, **seed))["ply"].tolist()

    assert plies() != plies() and plies(seed=0) == plies(seed=0)


def test_shards_of_unique_rows_add_up_to_the_unsharded_ones():
    games = connectgen.generate("tictactoe", 1000, player=1, seed=1)
    playing = {"game": "tictactoe", "games": 1000, "player": 1, "seed": 1}
    for source in ({"path": games}, {"path": games, "sample": 2, "seed": 3}, playing):

        def rows(shard, source=source):
            found = joined(connectgen.positions(**source, unique=True, shard=shard))
            return list(zip(found["game_id"], found["ply"], strict=True))

        assert sorted(rows((1, 3)) + rows((2, 3)) + rows((3, 3))) == rows(None)
    for source in ({"path": games, "sample": 2}, {"seed": 1}, {"games": 5}):
        with pytest.raises(connectgen.UsageError, match="seed"):
            connectgen.positions(**source, unique=True, shard=(1, 2))


def test_analyze_reads_notation_and_goes_on_past_a_long_line():
    by_name, by_hash = (
        cli_json(f"analyze tictactoe -p perfect --scores {moves}")
        for moves in ("--moves 1,2", "--hashes --moves 0,256")
    )
    assert by_name == by_hash and by_name["value"] == 1
    assert "--hashes" in refusal("analyze --moves 1028,1029")
    done = cli("analyze tictactoe --moves - --json", 1, stdin="5" * 200_000 + "\n5\n")
    assert ["error" in json.loads(line) for line in done.out.splitlines()] == [True, False]


def test_replay_needs_its_game():
    with pytest.raises(connectgen.UsageError, match="game="):
        connectgen.replay([[19, 18]])


@pytest.mark.parametrize(
    ("game", "label"),
    [
        ("connect4", 5),
        slow("connect4", "alphabeta:depth=3"),
        slow("connect4", "mcts:sims=20"),
        slow("connect4", "master:nodes=300"),
        slow("othello", "master:nodes=300"),
        slow("gomoku", "master:nodes=300"),
    ],
)
def test_asking_for_scores_changes_no_other_column(game, label):
    games = connectgen.generate(game, 4, player=3, seed=1)
    plain, scored = (
        joined(connectgen.positions(games, label=label, extra=extra, seed=0))
        for extra in ((), ["scores"])
    )
    assert all(np.array_equal(plain[name], scored[name]) for name in plain) and "scores" in scored


def test_a_label_with_no_value_gives_no_column():
    cli("generate tictactoe -p 1 -n 9 -o g.parquet")
    Path("own.py").write_text("def policy(board, legal):\n    return legal\n")
    for label in (f"mlp:path={ROOT}/tests/stored/format-1/mlp.npz", "python:fn=own.policy"):
        said = cli(f"export g.parquet --label {label} -o r.npz --force").err
        assert load_rows("r.npz").keys() & {"policy", "value"} == {"policy"} and "Warn" not in said


@pytest.mark.parametrize("line", ["generate -o t.csv", "generate --no-output", "match -p 1"])
def test_targets_that_no_output_keeps_are_refused(line):
    assert ".parquet" in refusal(f"{line} tictactoe -p mcts --targets") and not names()


def test_a_prompt_is_never_without_rules():
    cli("generate misere -n 5 -o g.parquet")
    said = refusal("export g.parquet --as chat -o t.jsonl")
    assert "summary" in said and "--template" in said
    Path("own.txt").write_text("Avoid three in a row.\n{board}")
    cli("export g.parquet --as chat --template own.txt -o t.jsonl")


def test_rows_are_not_games():
    Path("rows.test.npz").touch()
    assert "numpy.load" in refusal("stats rows.test.npz")
