"""Real Go records in, and out again, against sgfmill and GNU Go."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from helpers import ROOT, cli, cli_json, joined, manifest_of, refusal
from hypothesis import given, settings
from hypothesis import strategies as st
from sgfmill import boards, sgf, sgf_grammar

import connectgen
from connectgen.games.playthrough import Playthrough
from connectgen.games.registry import make_rules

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
    assert games >= 44 and "UTF-16" in refused.pop("sabaki-utf16le.sgf")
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
    assert kept | {"SZ": root["SZ"]} == root and again.sequence[1:] == tree.sequence[1:]
    assert connectgen.read("again.sgf") == connectgen.read("g.parquet")


@pytest.mark.slow
def test_our_own_games_come_back_whole():
    cli("generate go --board 5x4 --komi 3 -p shuffle --opening 3 -n 50 -o g.parquet -o g.sgf.gz")
    ours, again = connectgen.read("g.parquet"), connectgen.read("g.sgf.gz")
    assert (
        again.drop_columns("komi") == ours
        and manifest_of(again)["rules"] == manifest_of(ours)["rules"]
    )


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
        assert (
            rows["board"][0].sum() == -2
            and not rows["planes"][0, 4:6].any()
            and not rows["komi"].any()
        )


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
        (GAME.replace("Ann]", "\xe9]").encode("latin-1"), "\xe9"),
        (GAME.replace("Ann]", "\xe9]CA[none such]").encode("latin-1"), "\ufffd"),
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
    assert json.loads(done.out)["no_result"] == 6 and "left out 594" in done.err
    assert "\x1b" not in cli("show in --board 19").out
    assert "6 games with no result" in refusal("export in --board 19 -o r.npz -q", 1)
    cli("generate go -n 4 -o g.parquet")
    assert "Parquet" in cli("convert in --board 9 -o m.csv", 2).err
    cli("convert in g.parquet --board 9 -j 2 -o m/")
    merged = connectgen.read("m")
    assert (
        merged["komi"].to_pylist() == [6.5] * 594 + [7.5] * 4
        and manifest_of(merged)["format_version"] == 2
    )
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
