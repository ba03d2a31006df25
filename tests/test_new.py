import json
import os
import re
import resource
import shutil
import subprocess
import sys
from functools import partial
from itertools import count
from pathlib import Path

import datafusion
import duckdb
import numpy as np
import psutil
import pyarrow.parquet as pq
import pytest
import sabotage
from helpers import (
    ROOT,
    VARIANTS,
    cli,
    cli_json,
    contents,
    joined,
    linear_network,
    load_rows,
    manifest_of,
    names,
    refusal,
    save_onnx,
    start,
    wait_until,
    warnings_in,
    with_column,
)
from test_replacing import NEW, OLD, games_in
from test_sgf import GAME, read

import connectgen


def least_images(boards):
    turns = [np.rot90(face, n, (1, 2)) for face in (boards, boards[:, ::-1]) for n in range(4)]
    return [min(turn[row].tobytes() for turn in turns) for row in range(len(boards))]


@pytest.mark.parametrize("more", ["", "--unique", "--sample 3 --shuffle"])
def test_a_split_by_both_shares_nothing_and_training_loses_no_row(more):
    cli("generate --board 4 --connect 3 -p 1 -n 900 --seed 1 -o g.parquet")
    line = "export g.parquet --split 70,15,15"
    assert "held-out rows whose position" in cli(f"{line} {more} --split-by both -o b.npz").err
    cli(f"{line} {more.replace('--unique', '')} -o g.npz")
    cli(f"{line} {more} --split-by both -o b/")
    earlier, games = set(), set()
    for part in ("train", "valid", "test"):
        rows, dealt = load_rows(f"b.{part}.npz"), load_rows(f"g.{part}.npz")
        own = least_images(rows["board"])
        kept = [board for board in least_images(dealt["board"]) if board not in earlier]
        assert set(own) == set(kept) and (more == "--unique" or sorted(own) == sorted(kept))
        assert own and games.isdisjoint(rows["game_id"])
        folder = pq.read_table(sorted(Path("b").glob(f"{part}-*")))
        assert sorted(folder["game_id"].to_pylist()) == sorted(rows["game_id"])
        earlier |= set(own)
        games |= set(rows["game_id"])


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Stochastic Optimizer")
def test_a_split_by_both_does_not_flatter_a_model_as_one_by_position_does():
    from sklearn.neural_network import MLPClassifier

    def examples(name):
        rows = load_rows(name)
        stones = rows["board"].reshape(len(rows["ply"]), -1)
        return np.c_[stones > 0, stones < 0].astype("f4"), rows["outcome"]

    for seed, name in enumerate(("g", "fresh")):
        cli(f"generate go --skill 3 --opening 4 -n 500 --seed {seed} -o {name}.parquet")
    cli("export fresh.parquet -o fresh.npz")
    flattery = {}
    for way in ("position", "both"):
        done = cli(f"export g.parquet --split 70,30 --split-by {way} -o {way}.npz")
        assert ("result leaks" in done.err) == (way == "position")
        model = MLPClassifier((64,), max_iter=12, random_state=0, learning_rate_init=3e-3)
        model.fit(*examples(f"{way}.train.npz"))
        held_out, true = (
            model.score(*examples(f"{name}.npz")) for name in (f"{way}.test", "fresh")
        )
        flattery[way] = held_out - true
    assert flattery["position"] > 0.15 and abs(flattery["both"]) < 0.05, flattery


def fixed_net(seed):
    logits = np.random.default_rng(seed).normal(size=43)
    return connectgen.Net(lambda p: (np.tile(logits, (len(p), 1)), np.zeros(len(p))), sims=0)


def test_the_sequential_test_counts_distinct_pairs_and_stops_when_they_run_out(caplog):
    for seed in range(4):
        report = connectgen.match("connect4", map(fixed_net, (seed, 9)), 1000, sprt=(0, 20))
        (pair,), said = report["pairs"], warnings_in(caplog)
        assert report["sprt"]["verdict"] is None and sum(report["sprt"]["pairs"]) == 1
        assert pair["wins"] + pair["draws"] + pair["losses"] == 202
        assert "no verdict" in said and "opening" in said and "noise=1" in said
        assert max(report["ratings"].values()) < 150  # two games show no more than that


def test_an_interval_holds_the_score_beside_it():
    for players in ([5, 4], [3, 5], [5, 1]):
        (pair,) = connectgen.match("connect4", players, 2000, seed=1)["pairs"]
        assert pair["interval"][0] <= pair["score"] <= pair["interval"][1]


def test_a_verdict_claims_only_what_was_shown():
    line = "match connect4 --opening 4 --seed 1 --sprt 0,20"
    assert "if it has one, is less than 20 Elo" in cli(f"{line} -p 3 -p 5").out
    assert "is more than 0 Elo" in cli(f"{line} -p 5 -p 3").out


@pytest.mark.parametrize("keys", [{"sims": 2}, {"sims": 32}, {"sims": 200, "noise": 1}])
def test_a_position_that_is_won_at_once_has_the_value_one(keys):
    Path("o.txt").write_text("414141")
    net = connectgen.Net(lambda p: (np.zeros((len(p), 43)), np.zeros(len(p))), **keys)
    games = connectgen.generate("connect4", 20, player=net, openings="o.txt", targets=True, seed=1)
    assert [values[6] for values in games["value"].to_pylist()] == [1] * 20


@pytest.mark.parametrize("game", ["connect4", "connect", "othello"])
def test_replay_takes_a_tables_moves_for_hashes(game, caplog):
    table = connectgen.generate(game, 30, player=1, seed=1)
    for moves in (table["moves"], table, table.to_pandas()["moves"]):
        checked = connectgen.replay(moves, game=game)
        assert checked["legal_plies"].tolist() == table["plies"].to_pylist()
    assert connectgen.replay(table)["done"].all() and not warnings_in(caplog)
    connectgen.replay(table["moves"].to_pylist(), game=game)
    assert "hashes" in warnings_in(caplog)


def test_replay_takes_an_iterator_and_names_what_is_likely_wrong(caplog):
    rows = [[19, 18, 17], [19, 19]]
    assert connectgen.replay(iter(rows), game="othello")["legal_plies"].tolist() == [3, 1]
    assert not warnings_in(caplog)
    assert connectgen.replay(rows)["legal_plies"].tolist() == [3, 1]
    assert "no game=" in warnings_in(caplog)
    connectgen.replay([[3, 3], [4]], game="connect4")
    assert "every row fails" in warnings_in(caplog)


def test_hashes_that_could_be_notation_name_the_option():
    done = cli("analyze connect4 --moves 5,4,3")
    assert "--notation" in done.err and "skill 5 plays" in done.out
    assert "--notation" in refusal("analyze connect4 --moves 4453")
    assert "--notation" not in cli("analyze connect4 --moves 773,772").err


def test_a_player_with_no_opinion_has_no_value():
    Path("mine.py").write_text("def pick(board, legal): return legal")
    assert cli_json("analyze connect4 -p python:fn=mine.pick")["value"] is None


def test_a_repeated_option_keeps_its_last_value_and_names_the_other():
    done = cli("generate connect4 --seed 7 --seed 8 -n 5 -n 5 -p 1 -p 2 --no-output --json")
    assert json.loads(done.out)["seed"] == 8 and "7 is dropped" in done.err
    assert done.err.count("dropped") == 1


def test_the_variety_warning_reaches_the_logger(caplog):
    net = fixed_net(0)
    connectgen.generate("connect4", 50, player=net)
    assert "noise=1" in warnings_in(caplog)
    list(connectgen.positions(game="connect4", games=50, player=net))
    assert "noise=1" in warnings_in(caplog)
    connectgen.match("connect4", [net, fixed_net(1)], 50)
    assert "2 of the 50" in warnings_in(caplog)
    connectgen.generate("connect4", 50, player=1, seed=1)
    assert not warnings_in(caplog)


def test_unique_counts_the_side_unless_the_sides_are_alike(tmp_path):
    """In this game O may pass at once. Then X and O each face one stone of the other's."""
    games = shutil.copytree(ROOT / "tests/games/misere", "games/misere").replace("misere", "")
    spec, rules = Path(games, "misere/spec.py"), Path(games, "misere/rules.py")
    rules.write_text(
        rules.read_text()
        .replace("return move < 9 and", "return pos.ply == 0 if move == 9 else")
        .replace("pos.board[move] = stone", "pos.board[move] = stone * (move < 9)")
    )
    plain = spec.read_text().replace('game = "misere"', 'game = "misere"\n    has_pass = True')
    env = {"CONNECTGEN_GAMES_PATH": str(Path(games).absolute())}
    for declared, empty_boards in (("", 2), (" sides_alike =", 1)):
        spec.write_text(plain.replace("has_pass =", f"has_pass ={declared}"))
        cli("generate misere -p 1 -n 200 --seed 1 -o g.parquet --force", env=env)
        cli("export g.parquet --unique --max-ply 1 -o r.npz --force", env=env)
        assert (~load_rows("r.npz")["board"].any(axis=(1, 2))).sum() == empty_boards


@pytest.mark.parametrize(
    ("column", "spoil"),
    [
        ("value", lambda row: [*row[:-1], 9]),
        ("value", lambda row: [*row[:-1], None]),
        ("policy_weights", lambda row: [*row[:-1], [-5] * len(row[-1])]),
        ("policy_weights", lambda row: [*row[:-1], [None] * len(row[-1])]),
        ("policy_weights", lambda row: [*row[:-1], [7] * len(row[-1])]),
        ("policy_moves", lambda row: [*row[:-1], [row[2][0] + 1] * len(row[-1])]),
        ("policy_moves", lambda row: [*row[:-1], [65535] * len(row[-1])]),
        ("opening", lambda row: 99),
    ],
)
def test_unsound_targets_are_named(column, spoil):
    player = connectgen.Net(linear_network(VARIANTS["connect4"]), sims=4)
    table = connectgen.generate("connect4", 4, player=player, opening=2, targets=True, seed=1)
    rows = table[column].to_pylist()
    pq.write_table(with_column(table, column, [*rows[:2], spoil(rows[2]), rows[3]]), "g.parquet")
    assert [fault["game"] for fault in cli_json("verify g.parquet", 1)["faults"]] == [2]
    assert "game 2" in refusal("export g.parquet --label recorded -o r.npz", 1)


@pytest.mark.parametrize("output", ["-o r.npz", "-o r.parquet", "--as features -o r.csv"])
def test_a_new_split_leaves_no_part_of_an_old_one(output):
    cli("generate tictactoe -p 1 -n 99 -o g.parquet")
    cli(f"export g.parquet --split 80,10,10 {output}")
    assert "earlier export" in cli(f"export g.parquet {output}").err
    cli(f"export g.parquet --split 90,10 {output} --force")
    assert not any("valid" in name for name in names())
    (mine := Path("r.valid." + output.rpartition(".")[2])).write_text("my own")
    cli(f"export g.parquet --split 90,10 {output} --force")
    assert mine.read_text() == "my own"


def test_a_kill_never_leaves_parts_of_two_splits():
    Path("old").mkdir()
    cli("generate tictactoe -p 1 -n 99 -o g.parquet")
    cli("export g.parquet --split 40,30,30 -o old/r.npz")
    old = contents("old")
    for step in count():
        folder = shutil.copytree("old", f"step-{step}")
        line = f"export g.parquet --split 80,20 -o {folder}/r.npz --force"
        if not cli(line, None, prepare=partial(sabotage.kill_at, step)).returncode:
            break
        left = {name: part == old[name] for name, part in contents(folder).items() if name in old}
        assert len(set(left.values())) <= 1
        assert "r.train.npz" not in left or "r.test.npz" in left
    assert step > 4


def test_resuming_an_export_notices_any_change_to_what_its_rows_come_from():
    def exported(source, options, column):
        cli(f"export {source} {options} -o {column}/ --resume")
        return pq.read_table(f"{column}/part-00000.parquet")[column].to_pylist()[0]

    for margin, komi in ((3, 5), (4, 5), (4, 6)):
        Path("k.sgf").write_text(f"(;SZ[5];B[aa])(;SZ[5]KM[{komi}]RE[B+{margin}];B[cc];W[bb])")
        assert exported("k.sgf", "--with side", "komi") == komi
        assert exported("k.sgf", "--with margin", "margin") == margin
    table = connectgen.generate("tictactoe", 2, player="perfect", targets=True)
    for value in (0.25, 0.5):
        changed = [[value] * len(row) for row in table["value"].to_pylist()]
        pq.write_table(with_column(table, "value", changed), "g.parquet")
        assert exported("g.parquet", "--label recorded", "value") == value


def test_a_refused_run_changes_nothing_that_a_killed_one_left():
    Path("old").mkdir()
    cli(f"{OLD} -o old/o.csv -o old/o.json")
    for step in count():
        folder = shutil.copytree("old", f"step-{step}")
        outputs = f"-o {folder}/o.csv -o {folder}/o.json"
        if not cli(
            f"{NEW} {outputs} --force", None, prepare=partial(sabotage.kill_at, step)
        ).returncode:
            break
        games, left = games_in(f"{folder}/o.csv"), contents(folder)
        assert "--force" in refusal(f"{NEW} {outputs}") and contents(folder) == left
        refusal(f"{NEW} -o {folder}/o.csv -o {folder}/o.json/no.csv --force")
        assert games_in(f"{folder}/o.csv") == games
    assert step > 4


def test_a_card_that_outlives_its_data_is_mentioned():
    cli(f"{OLD} -o g/")
    cli("stats g --card g/README.md")
    assert "--part-size" in Path("g/README.md").read_text()
    assert "README.md is older" in cli("generate tictactoe -n 9 -o g/ --force").err


@pytest.mark.slow
@pytest.mark.parametrize(
    "line",
    [
        "from .geometry import SIGN",
        "import outside; SIGN = outside.SIGN",
        "SIGN = int(open('sign.txt').read())",
    ],
)
def test_any_change_to_a_games_tables_compiles_it_again(line, tmp_path):
    rules = Path(shutil.copytree(ROOT / "tests/games/misere", "games/misere"), "rules.py")
    text = rules.read_text().replace("LINE, -stone", "LINE, SIGN * stone")
    rules.write_text(text.replace("GRID = ", f"{line}\nGRID = ", 1))
    env = {"CONNECTGEN_GAMES_PATH": str(tmp_path / "games"), "PYTHONDONTWRITEBYTECODE": "1"}
    wins = []
    for sign in (-1, 1):
        for name in ("games/misere/geometry.py", "outside.py"):
            Path(name).write_text(f"SIGN = {sign}")
        Path("sign.txt").write_text(str(sign))
        report = cli_json("generate misere -p 1 -n 99 --seed 1 --no-output", env=env)
        wins.append((report["x_wins"], report["o_wins"]))
    assert wins[0] == wins[1][::-1] != wins[1]


@pytest.mark.parametrize(
    ("header", "komi", "result", "margin"),
    [
        ("KM[375]RU[Chinese]RE[W+3.25]AP[foxwq]", 7.5, -1, -6.5),
        ("KM[275]RE[B+0.25]", 5.5, 1, 0.5),
        ("KM[3.25]RE[B+1.75]", 6.5, 1, 3.5),
        ("KM[350]RE[B+1]", 7, 1, 2),
        ("KM[650]RE[B+2.50]", 6.5, 1, 2.5),
        ("KM[750]RE[W+R]", 7.5, -1, None),
        ("KM[0]RU[Chinese]AP[GNU Go:3.8]AP[foxwq]RE[B+1.5]", 0, 1, 3),
        ("KM[0]RE[B+0.02]", 0, 1, None),
        ("KM[-10.5]RE[W]", -10.5, -1, None),
        ("RE[Black wins by 3.5]", 0, 1, 3.5),
    ],
)
def test_komi_and_results_as_servers_write_them(header, komi, result, margin):
    table = read(f"(;SZ[19]{header};B[pd];W[dp])")
    assert table.select(["komi", "result", "margin"]).to_pylist() == [
        {"komi": komi, "result": result, "margin": margin}
    ]
    assert manifest_of(table)["rules"]["komi"] == komi


def test_a_record_without_its_first_parenthesis_is_one_game():
    text = ";SZ[19]RE[W+R];B[pd];W[dp](;B[pp];W[dd])(;B[dd];W[pp]))"
    assert read(text)["plies"].to_pylist() == [4]
    with pytest.raises(connectgen.DataError, match="moves outside"):
        read(f"A title\n{text}")


def test_what_is_odd_about_records_is_counted_in_a_warning(caplog):
    assert read("(;SZ[9];B[aa];W[bb]RE[W+R])")["result"].to_pylist() == [-1]
    assert read("(;SZ[9]RE[?];B[aa])")["result"].null_count and not warnings_in(caplog)
    assert read("(;SZ[9]RE[White resigns];B[aa])" * 3)["result"].null_count == 3
    assert re.search("3 records.*RE cannot be understood", warnings_in(caplog))
    read("(;FF[4]SZ[13]RE[W];W[mf];B[kj])")
    assert "White moves first" in warnings_in(caplog)


@pytest.mark.parametrize(
    ("name", "codec", "label"),
    [
        ("\u4e95\u5c71", "utf-8", "UTF-8"),
        ("\u4e57", "gbk", "gb2312"),  # GBK alone has it, and its second byte is a backslash
        ("\u8a55", "shift_jis", "Shift_JIS"),  # its second byte is a ]
        ("\u8a31", "big5", "Big5"),
    ],
)
def test_records_are_decoded_before_they_are_parsed(name, codec, label, caplog):
    record = f"(;SZ[9]PB[{name}]RE[W+R]C[{name} :) (];B[aa];W[bb])"
    labelled = record.replace("RE[", f"CA[{label}]RE[").encode(codec)
    mixed = read(labelled + record.replace("RE[", "CA[utf-8]RE[").encode() + labelled)
    told = read(record.encode(codec) * 3, encoding=codec)
    for table in (mixed, told):
        assert (
            table.select(["player_x", "result"]).to_pylist()
            == [{"player_x": name, "result": -1}] * 3
        )
    assert not warnings_in(caplog) and name in cli(f"show g.sgf --encoding {codec}").out
    read(record.encode())
    assert "--encoding" in warnings_in(caplog)
    assert "--encoding" in refusal("stats g.sgf --encoding zlib")


def test_katagos_files_are_read_and_may_be_empty():
    Path("in").mkdir()
    Path("in/a.sgfs").write_text(f"{GAME}\n{GAME}\n")
    Path("in/b.sgfs").touch()
    assert len(connectgen.read("in")) == len(connectgen.read("in/a.sgfs")) == 2


@pytest.mark.parametrize(
    "filling",
    [
        "A" * 100_000,
        ";" * 15_000_000,
        " " * 2_000_000 + "A",
        "(;)" * 5_000_000,
        ";AB[aa:ii]" * 50_000,
    ],
    ids=lambda filling: repr(filling[:5]),
)
def test_a_bloated_record_is_refused_within_a_cpu_limit(filling):
    Path("g.sgf").write_text(f"(;SZ[9]{filling};B[aa])")
    Path("h.sgf").write_text(GAME)
    cli("verify h.sgf")  # which compiles
    limit = partial(resource.setrlimit, resource.RLIMIT_CPU, (6, 6))
    assert re.search("syntax|limit", cli("verify g.sgf", 1, prepare=limit).err)


def test_every_record_of_the_servers_has_its_true_komi_and_result(data):
    points = {325: 6.5, 375: 7.5, 650: 6.5, 750: 7.5}
    files = [*data.glob("go-servers/*/*"), *data.glob("sgf-more/*")]
    games = 0
    for path in files:
        content = path.read_text("latin-1")
        for text in content.splitlines() if path.suffix == ".sgfs" else [content]:
            try:
                (game,) = read(text.encode("latin-1")).to_pylist()
            except connectgen.DataError as error:
                assert re.search("no moves|midway|twice in a row|suicide", str(error)), path
                continue
            komi = float([*re.findall(r"Ko?Mi?\[(.*?)\]", text), 0][0])
            winner, lead = [*re.findall(r"RE\[([BW0])\+?([\d.]*)", text), (None, "")][0]
            assert (game["komi"], game["result"]) == (
                points.get(komi, komi),
                {"B": 1, "W": -1, "0": 0}.get(winner),
            ), path
            if lead not in ("", "0.02"):
                assert abs(game["margin"]) == float(lead) * (2 if komi in (325, 375) else 1), path
            assert lead != "0.02" or game["margin"] is None
            games += 1
    assert games > 80


def test_datafusion_can_skip_rows():
    cli("generate connect4 -p 1 -n 9000 --seed 1 -o g.parquet")
    config = datafusion.SessionConfig().set("datafusion.execution.parquet.pushdown_filters", "true")
    session = datafusion.SessionContext(config)
    session.register_parquet("games", "g.parquet")
    found = session.sql("select game_id from games where plies = 42 order by 1").to_pydict()
    games = pq.read_table("g.parquet").to_pylist()
    assert found["game_id"] == [game["game_id"] for game in games if game["plies"] == 42] != []


def test_every_converted_type_has_its_logical_type():
    cli("generate connect4 -p 1 -n 9 -o g.parquet")
    types = duckdb.sql("select converted_type, logical_type from parquet_schema('g.parquet')")
    assert {bool(old) == bool(new) for old, new in types.fetchall()} == {True}


def test_one_file_can_be_written_where_locks_are_mandatory():
    line = "generate -p 1 -n 300k --seed 1 -j 2 -q -o"
    cli(f"{line} smb.parquet", prepare=sabotage.on_an_smb_mount)
    cli(f"{line} local.parquet")
    assert Path("smb.parquet").read_bytes() == Path("local.parquet").read_bytes()


def test_onnx_models_as_pytorch_saves_them():
    save_onnx("half.onnx", VARIANTS["connect4"], kind="f2")
    assert cli_json("analyze connect4 -p net:path=half.onnx")["move"] is not None
    save_onnx("two.onnx", VARIANTS["connect4"], save_as_external_data=True, size_threshold=0)
    message = refusal("analyze connect4 -p net:path=two.onnx", 1)
    assert "external_data=False" in message and os.devnull not in message


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_cuda_never_falls_back_to_the_cpu(monkeypatch, capsys):
    import onnxruntime

    usual = onnxruntime.InferenceSession
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr(onnxruntime, "InferenceSession", lambda model, *_, **__: usual(model))
    save_onnx("n.onnx", VARIANTS["connect4"])
    with pytest.raises(connectgen.RunError, match="CUDA"):
        connectgen.generate("connect4", 1, player="net:path=n.onnx,device=cuda")


@pytest.mark.slow
def test_a_long_games_rows_are_made_a_few_megabytes_at_a_time():
    from connectgen.jobs.export import open_stream_of_rows
    from connectgen.storage.datasets import open_datasets
    from connectgen.storage.reading import merged_batches
    from connectgen.training.recipe import Recipe

    table = connectgen.generate("go", 2, board=19, player=1, seed=1)
    with open_datasets([table]) as datasets:
        stream = open_stream_of_rows(datasets, Recipe(extras=("planes", "next"), augment=True), 1)
        pieces = [rows for (rows,) in stream.stream(merged_batches(datasets, 1))]
    assert max(sum(column.nbytes for column in rows.values()) for rows in pieces) <= 8 << 20
    plies = [ply for length in table["plies"].to_pylist() for ply in range(length)]
    assert joined(pieces)["ply"][::8].tolist() == plies and stream.games == 2


def test_a_stopped_worker_ends_with_its_parent():
    run = start("generate -p 1 -n 1B --no-output -j 2")
    parent = psutil.Process(run.pid)
    workers = wait_until(lambda: len(parent.children()) == 2 and parent.children())
    wait_until(lambda: all(sum(each.cpu_times()[:2]) > 0.1 for each in workers))
    try:
        for worker in workers:
            worker.suspend()
        run.kill()
        run.wait()
        wait_until(lambda: not any(is_alive(worker) for worker in workers), 10)
    finally:
        for worker in filter(is_alive, workers):
            worker.kill()


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_an_iterator_that_has_begun_raises_in_a_forked_child():
    script = """if True:
        import os, signal, connectgen
        rows = connectgen.positions(game="tictactoe", player=1)
        next(rows)
        if not os.fork():
            signal.alarm(20)
            try:
                while True:
                    next(rows)
            except connectgen.RunError as error:
                print(error, flush=True)
            os._exit(0)
        os.wait()
        print(len(next(rows)["ply"]))
    """
    said = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "another process" in said and said.endswith("4096\n")


def test_openings_may_be_a_table_or_a_list():
    def first_moves(openings, **more):
        games = connectgen.generate("connect4", 2, openings=openings, **more)
        return [moves[:2] for moves in games["moves"].to_pylist()]

    table, expected = (
        connectgen.generate("connect4", 2, openings=["44", "1 7"]),
        [[773, 772], [5, 1541]],
    )
    assert first_moves(["44", "1 7"]) == first_moves([[38, 31], [35, 41]]) == expected
    assert first_moves(table, opening=2) == first_moves([table, table], opening=2) == expected
    with pytest.raises(connectgen.UsageError, match="hashes"):
        first_moves(expected)
    Path("o.txt").write_text("4\n" * 1_000_001)
    assert "limit of 1,000,000" in refusal("generate connect4 --openings o.txt", 1)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: connectgen.positions(shard=1), r"shard is \(k, n\)"),
        (lambda: connectgen.Env("tictactoe", 2).step([[1], [1, 2]]), "for each of the 2 games"),
        (lambda: connectgen.positions(game="go", split=(90, 10)), "no argument 'split'"),
        (lambda: connectgen.read("g.csv", colour=1), "no argument 'colour'"),
        (lambda: connectgen.generate(openings=3), "openings come as"),
    ],
)
def test_bad_arguments_get_our_own_errors(call, cause):
    with pytest.raises(connectgen.UsageError, match=cause):
        call()


def test_go_tables_that_differ_in_komi_merge():
    tables = [
        connectgen.generate("go", 9, board=5, komi=komi, player=1, opening=opening, seed=1)
        for komi, opening in ((7.5, 0), (0.5, 2))
    ]
    connectgen.write(tables, "m.parquet")
    merged = connectgen.read("m.parquet")
    assert merged["komi"].to_pylist() == [7.5] * 9 + [0.5] * 9
    assert cli_json("verify m.parquet")["invalid"] == 0 and "imported" not in manifest_of(merged)
    apart = [joined(connectgen.positions(each, extra=["side", "margin"])) for each in tables]
    rows = joined(connectgen.positions(tables, extra=["side", "margin"]))
    for name in ("komi", "margin", "board"):
        np.testing.assert_equal(rows[name], joined(apart)[name])
    with pytest.raises(connectgen.DataError, match=r"table 0 .* table 1 "):
        connectgen.write([tables[0], connectgen.generate("tictactoe", 1)], "n.parquet")


def test_a_bad_suffix_is_refused_before_anything_is_compiled(tmp_path):
    cli(f"{OLD} -o g.parquet")
    done = cli("export g.parquet -o x.json", 2, env={"CONNECTGEN_CACHE_DIR": str(tmp_path / "c")})
    assert "Compiling" not in done.err and not names("c")


@pytest.mark.parametrize("line", ["generate -p 1 -n 9000", "export g.parquet"])
def test_no_parts_are_said_to_stay_where_there_are_none(line):
    cli("generate -p 1 -n 900 -o g.parquet")
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (4000, 4000))
    assert "finished parts" not in refusal(f"{line} -o f/", 1, prepare=limit)


def test_a_null_move_is_called_that():
    Path("g.jsonl").write_text('{"h": [0, null], "o": 1, "x": 1, "w": null}')
    said = cli("verify g.jsonl --game tictactoe", 1).err
    assert "null" in said and "65533" not in said


@pytest.mark.parametrize("line", ["stats --card", "train qtable -o", "train mlp g.csv --hidden"])
def test_an_option_without_its_value_points_to_its_own_commands_help(line):
    assert f"See: connectgen {re.split(' -| g', line)[0]} --help" in refusal(line)


def test_every_board_has_the_games_own_axes():
    cli("generate connect4 -p 1 -n 99 --seed 1 -o g.parquet")
    for line in ("analyze connect4", "stats g.parquet", "show g.parquet"):
        shown = cli(line).out
        assert re.search("1 +2 +3 +4 +5 +6 +7", shown) and "A0" not in shown


def test_show_lists_the_moves_and_says_what_its_last_line_is():
    *_, moves, label, string = cli("show 'X0303035O;512,257,513,514,258,0'").out.splitlines()
    assert moves == "Moves: 3 5 6 9 8 1" and "clipboard" in label and string.startswith("X03")


def test_bench_leaves_out_the_columns_that_it_could_not_fill():
    assert "feeds" not in cli("bench tictactoe -j 1 -n 10").out


def test_a_card_says_what_each_column_means_and_which_are_exact():
    cli(f"{OLD} -o g.parquet")
    for label, trust in (("perfect", "exact"), ("5", "the label's estimate")):
        cli(f"export g.parquet --label {label} --with planes,side,next,scores -o {label}/")
        cli(f"stats {label} --card {label}/README.md")
        lines = re.findall(
            r"^\| `(\w+)` \| .* \| (.*) \| (.*) \|$", Path(label, "README.md").read_text(), re.M
        )
        columns = {name: rest for name, *rest in lines}
        assert list(columns) == pq.read_schema(f"{label}/part-00000.parquet").names
        assert columns["value"][1] == trust and "mover sees" in columns["board"][0]
        assert "as played" in columns["move"][1] and "as played" in columns["outcome"][1]
        assert not any("option" in meaning for meaning, _ in columns.values())
