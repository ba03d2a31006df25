"""Real Go records in, and out again, against sgfmill and GNU Go."""

import json
import re
import resource
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import ROOT, cli, cli_json, joined, manifest_of, names, refusal, warnings_in
from hypothesis import given, settings
from hypothesis import strategies as st
from sgfmill import boards, sgf, sgf_grammar, sgf_moves

import connectgen
from connectgen.games.playing.playthrough import Playthrough
from connectgen.games.registry import make_rules


def sgf_games():
    cli("generate go --board 7 --komi 6 -p shuffle -n 6 --seed 1 -o g.sgf -o g.csv")
    rules = make_rules("go", board=7, komi=6)
    trees = sgf_grammar.parse_sgf_collection(Path("g.sgf").read_bytes())
    for tree, moves in zip(trees, connectgen.read("g.csv")["moves"].to_pylist(), strict=True):
        yield (
            sgf.Sgf_game.from_coarse_game_tree(tree),
            Playthrough(rules, map(rules.cell_of, moves)),
        )


@pytest.mark.slow
def test_sgfmill_sees_the_same_final_board():
    for record, game in sgf_games():
        board, plays = sgf_moves.get_setup_and_moves(record)
        for colour, point in plays:
            if point:
                board.play(*point, colour)
        stones = [{"b": 1, "w": -1, None: 0}[board.get(6 - c // 7, c % 7)] for c in range(49)]
        assert stones == game.board.tolist()
        assert record.get_komi() == 6
        assert record.get_winner() == {1: "b", -1: "w", 0: None}[game.result]
    cli("convert g.csv -o again.sgf")
    assert Path("again.sgf").read_bytes() == Path("g.sgf").read_bytes()


@pytest.mark.slow
def test_gnu_go_sees_the_same_final_board(gnugo):
    _, game = next(sgf_games())
    asked = "loadsgf g.sgf\nlist_stones black\nlist_stones white\n"
    answers = subprocess.check_output([gnugo, "--mode", "gtp"], input=asked, text=True).split("=")
    for answer, stone in zip(answers[2:], (1, -1), strict=True):
        ours = {game.rules.move_name(cell) for cell in range(49) if game.board[cell] == stone}
        assert set(answer.split()) == ours


def test_player_names_stay_text_in_sgf():
    import pyarrow as pa

    table, name = connectgen.generate("go", 1, board=5), "a]B[aa];\\"
    pq.write_table(table.set_column(8, "player_x", pa.array([name])), "g.parquet")
    cli("convert g.parquet -o g.sgf")
    assert sgf.Sgf_game.from_bytes(Path("g.sgf").read_bytes()).get_player_name("b") == name


@pytest.mark.parametrize(
    ("record", "cause"), [("55:65535,65535,65534;", "O won"), ("55:0;", "stop")]
)
def test_sgf_never_gets_an_invented_result(record, cause):
    Path("g.csv").write_text(record)
    assert cause in refusal("convert g.csv --game go -o g.sgf", 1)
    assert names() == ["g.csv"]


STONES = {"b": 1, "w": -1, None: 0}


GAME = "(;SZ[9]KM[6.5]RE[B+R]PB[Ann];B[cc];W[gg])"


CAUSES = {
    "no moves": lambda nodes: not any("B" in node or "W" in node for node in nodes),
    "midway": lambda nodes: any({"AB", "AW", "AE"} & {*node} for node in nodes[1:]),
    "twice in a row": lambda nodes: re.search(
        "BB|WW", "".join(c for n in nodes for c in "BW" if c in n)
    ),
}


def read(text, name="g.sgf", **options):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return connectgen.read(name, **options)


def as_sgfmill_plays_it(tree):
    """The board before each move, +1 for its mover, with the mover; and the final board."""
    nodes = list(sgf_grammar.main_sequence_iter(tree))
    size = int(nodes[0].get("SZ", [19])[0])
    game, board, rows, passes = sgf.Sgf_game(size), boards.Board(size), [], 0
    for properties in nodes:
        node = game.extend_main_sequence()
        for name in properties.keys() & {"AB", "AW", "AE", "B", "W"}:
            node.set_raw_list(name, properties[name])
        board.apply_setup(*node.get_setup_stones())
        colour, point = node.get_move()
        if colour and passes < 2:
            if rows and rows[-1][1] == STONES[colour]:
                rows, handicap = [], True
            elif not rows:
                handicap = False
            rows.append((grid(board) * STONES[colour], STONES[colour]))
            passes = 0 if point else passes + 1
            if point:
                board.play(*point, colour)
    return rows[handicap:], grid(board)


def grid(board):
    return np.array([[STONES[stone] for stone in row] for row in board.board[::-1]])


def every_record(data):
    for path in sorted([*data.glob("go-*/*.sgf"), *data.glob("sgf*/*.sgf")]):
        try:
            trees = sgf_grammar.parse_sgf_collection(path.read_bytes())
        except ValueError:
            trees = []
        yield path, trees


@pytest.mark.slow
def test_every_real_record_is_read_as_sgfmill_plays_it_or_refused_for_its_true_cause(data):
    games, refused = 0, {}
    for path, trees in every_record(data):
        try:
            table = connectgen.read(path)
        except connectgen.DataError as error:
            assert path.name in str(error)
            refused[path.name] = str(error)
            for cause, holds in CAUSES.items():
                assert cause not in str(error) or any(
                    holds(list(sgf_grammar.main_sequence_iter(t))) for t in trees
                )
            continue
        results = table["result"].to_pylist()
        known = table.set_column(3, "result", pa.array([result or 0 for result in results]))
        rows = joined(connectgen.positions(known))
        for number, (tree, result) in enumerate(zip(trees, results, strict=True)):
            expected = as_sgfmill_plays_it(tree)[0]
            own = rows["game_id"] == number
            games = games + 1
            assert result == {b"B": 1, b"W": -1}.get(tree.sequence[0].get("RE", [b""])[0][:1]), path
            np.testing.assert_equal(rows["board"][own], [board for board, _ in expected], path.name)
            assert rows["outcome"][own].tolist() == [(result or 0) * mover for _, mover in expected]
    assert games >= 44
    assert "UTF-16" in refused.pop("sabaki-utf16le.sgf")
    assert "syntax" in refused.pop("sabaki-nihon-kiin.sgf")
    assert all(any(cause in message for cause in CAUSES) for message in refused.values()), refused


@pytest.mark.slow
@pytest.mark.parametrize("side", [9, 13, 19])
def test_real_records_survive_parquet_and_gnu_go_sees_the_same_board(data, gnugo, side):
    cli(f"convert {data}/sgf --board {side} --skip-invalid -o a.parquet")
    cli("convert a.parquet -o a.sgf")
    table, rules = connectgen.read("a.parquet"), make_rules("go", board=side, ko="simple")
    assert connectgen.read("a.sgf").to_pylist() == table.to_pylist()
    assert cli_json("verify a.parquet a.sgf")["invalid"] == 0
    asked, trees = "", sgf_grammar.parse_sgf_collection(Path("a.sgf").read_bytes())
    for number, tree in enumerate(trees):
        Path(f"{number}.sgf").write_bytes(sgf_grammar.serialise_game_tree(tree))
        asked += f"loadsgf {number}.sgf\n1 list_stones black\n1 list_stones white\n"
    answers = iter(
        re.findall(
            "=1(.*)", subprocess.check_output([gnugo, "--mode", "gtp"], input=asked, text=True)
        )
    )
    for moves in table["moves"].to_pylist():
        board = Playthrough(rules, map(rules.cell_of, moves)).board
        for stone in (1, -1):
            assert set(next(answers).split()) == {
                *map(rules.move_name, np.flatnonzero(board == stone))
            }


@settings(max_examples=40)
@given(
    st.tuples(st.integers(5, 11), st.integers(4, 11)),
    st.text("BW.", max_size=10),
    st.sampled_from("BW"),
    st.sampled_from(["B+R", "W+T", "W+F", "B+3.5", "W+", "0", None]),
    st.sampled_from([0, 0.5, -3, 6.75]),
    st.text(st.characters(exclude_categories=["C", "Z"]), min_size=2, max_size=9)
    | st.just("a]B[aa];\\"),
)
def test_games_with_set_ups_round_trip(size, stones, first, result, komi, name):
    points = [f"{chr(97 + n % 5)}{chr(97 + n // 5 * 2)}".encode() for n in range(len(stones))]
    root = {"SZ": ["{}:{}".format(*size).encode()], "KM": [f"{komi:g}".encode()], "CA": [b"UTF-8"]}
    root |= {"PW": [sgf_grammar.escape_text(name.encode())]} | (
        {"RE": [result.encode()]} if result else {}
    )
    for colour in {*stones} - {"."}:
        root[f"A{colour}"] = sorted(
            p for p, stone in zip(points, stones, strict=True) if stone == colour
        )
    tree = sgf_grammar.Coarse_game_tree()
    tree.sequence = [root, {first: [b"ad"]}, {"BW"[first == "B"]: [b""]}, {first: [b"bd"]}]
    connectgen.write(read(sgf_grammar.serialise_game_tree(tree)), "g.parquet", force=True)
    connectgen.write("g.parquet", "again.sgf", force=True)
    again = sgf_grammar.parse_sgf_game(Path("again.sgf").read_bytes())
    kept = {
        key: sorted(again.sequence[0][key])
        for key in again.sequence[0].keys() & {*root, "AB", "AW", "RE"} - {"SZ"}
    }
    assert kept | {"SZ": root["SZ"]} == root
    assert again.sequence[1:] == tree.sequence[1:]
    assert connectgen.read("again.sgf") == connectgen.read("g.parquet")


@pytest.mark.slow
def test_our_own_games_come_back_whole():
    cli("generate go --board 5x4 --komi 3 -p shuffle --opening 3 -n 50 -o g.parquet -o g.sgf.gz")
    ours, again = connectgen.read("g.parquet"), connectgen.read("g.sgf.gz")
    assert again.drop_columns("komi") == ours
    assert manifest_of(again)["rules"] == manifest_of(ours)["rules"]


@pytest.mark.slow
def test_set_up_stones_are_shown_but_are_no_labels_and_no_last_move():
    for text in (
        "(;SZ[9]RE[W+1]AB[cc][gg];W[ee];B[ce])",
        "(;SZ[9]RE[W+1];B[cc];B[gg];W[ee];B[ce])",
    ):
        rows = joined(
            connectgen.positions(read(text), min_ply=0, extra=["planes", "side", "margin"])
        )
        assert (rows["move"].tolist(), rows["side"].tolist(), rows["margin"].tolist()) == (
            [40, 38],
            [1, 0],
            [1, -1],
        )
        assert rows["board"][0].sum() == -2
        assert not rows["planes"][0, 4:6].any()
        assert not rows["komi"].any()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no SGF"),
        (GAME[:-1], "ends inside"),
        ("(;SZ[9];B)", "syntax"),
        ("(;SZ[9]AB[aa])", "no moves"),
        ("(;SZ[9];B[aa];AW[bb];W[cc])", "midway"),
        ("(;SZ[9];B[aa];W[bb];B[cc];B[dd])", "Black moves twice in a row"),
        ("(;SZ[9];B[aa];W[aa])", "move 2, A9, is illegal: the cell is occupied"),
        ("(;SZ[9];B[zz])", "off the board"),
        ("(;SZ[9]AB[aa]AW[ab][ba];B[ee])", "set-up stone"),
        ("(;SZ[25];B[aa])", r"SZ\[25\]"),
        ("(;GM[2]SZ[8];B[aa])", "another game"),
        ("(;KM[lots];B[aa])", "komi"),
        ("(;KM[450];B[aa])", "komi, 450, is absurd"),
        ("(;KM[50]AP[foxwq];B[aa])", "komi, 50, is absurd"),
        ("(;SZ[9]HA[4]RE[B+R];W[aa];B[bb])", "handicap"),
        ("(;" * 20_000, "limit of 10,000"),
        ("(;C[" + "x" * (40 << 20), "limit of 16 MB"),
    ],
    ids=lambda value: value[:30],
)
def test_a_record_that_is_no_game_is_named_with_its_cause(text, cause):
    with pytest.raises(connectgen.DataError, match=f"g.sgf.*{cause}"):
        read(text)
    Path("h.sgf").write_text(GAME)
    assert len(connectgen.read(["g.sgf", "h.sgf"], skip_invalid=True, board=9)) == 1


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (
            GAME.replace("Ann]", "\u80fd]CA[Shift_JIS]").encode("shift_jis"),
            "\u80fd",
        ),  # its second byte is \
        (GAME.replace("Ann]", "\xe9]").encode("latin-1"), r"\xe9"),
        (GAME.replace("Ann]", "\xe9]CA[none such]").encode("latin-1"), r"\xe9"),
        (
            (
                "\ufeffFrom: a (friend)\r\n" + GAME.replace(";", "\r\n; ").replace("SZ", "SiZe")
            ).encode(),
            "Ann",
        ),
    ],
)
def test_names_and_wrappings_do_not_cost_the_game(content, name):
    (game,) = read(content).to_pylist()
    assert (game["moves"], game["player_x"], game["komi"]) == ([0x202, 0x606], name, 6.5)


@pytest.mark.slow
def test_folders_boards_and_merging():
    for number in range(600):
        Path(f"in/{number % 3}").mkdir(parents=True, exist_ok=True)
        Path(f"in/{number % 3}/{number}.SGF").write_text(
            GAME if number % 100 else "(;PB[\x1b[2J];B[aa])"
        )
    assert "594 on 9x9, 6 on 19x19" in refusal("stats in")
    done = cli("stats in --board 19 --json")
    assert json.loads(done.out)["no_result"] == 6
    assert "left out 594" in done.err
    assert "\x1b" not in cli("show in --board 19").out
    assert "6 games with no result" in refusal("export in --board 19 -o r.npz -q", 1)
    cli("generate go -n 4 -o g.parquet")
    assert "Parquet" in cli("convert in --board 9 -o m.csv", 2).err
    cli("convert in g.parquet --board 9 -j 2 -o m/")
    merged = connectgen.read("m")
    assert merged["komi"].to_pylist() == [6.5] * 594 + [7.5] * 4
    assert manifest_of(merged)["format_version"] == 2
    assert cli_json("verify m")["invalid"] == 0
    assert "learned from" in cli("train mlp in --board 9 --epochs 1 -o n.npz").out
    assert "594 games that were not played out" in cli("export m --with ownership -o r.npz").err


@pytest.mark.slow
def test_a_label_uses_each_games_own_komi():
    table = read("".join(f"(;SZ[5]KM[{komi}]RE[B+1];B[cc];W[])" for komi in (-40, 40, -40)))
    assert joined(connectgen.positions(table, max_ply=0, label="mcts:sims=9"))[
        "value"
    ].tolist() == [1, -1, 1]


def test_files_of_format_version_2_still_open():
    stored = ROOT / "tests/stored/format-2"
    expected = json.loads((stored / "expected.json").read_text())
    for name in ("imported.parquet", "imported", "imported.sgf"):
        assert connectgen.read(stored / name).to_pylist() == expected
    assert cli_json(f"verify {stored}/openings.parquet")["games"] == 4
    assert (
        len(joined(connectgen.positions(stored / "openings.parquet", label="recorded"))["ply"]) > 9
    )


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
    assert read("(;SZ[9]RE[?];B[aa])")["result"].null_count
    assert not warnings_in(caplog)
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
    assert not warnings_in(caplog)
    assert name in cli(f"show g.sgf --encoding {codec}").out
    assert read(record.encode())["player_x"][0].as_py() == name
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
