"""Openings."""

from pathlib import Path

import pyarrow.parquet as pq
import pytest
from helpers import cli, joined, manifest_of, names, refusal
from pins import STORED

import connectgen
from connectgen.games.spec import PASS_HASH


def first_plies(source, **options):
    rows = joined(connectgen.positions(source, **options))
    return {
        int(game): int(rows["ply"][rows["game_id"] == game].min()) for game in set(rows["game_id"])
    }


@pytest.mark.parametrize("released", [False, True])
def test_openings_travel_with_their_rows(released):
    cli("generate tictactoe -n 30 --opening 4 --seed 1 -o a.parquet")
    cli("generate tictactoe -n 30 --seed 2 -o b.parquet")
    cli("convert a.parquet b.parquet -o m.parquet")
    table = pq.read_table(STORED / "merged.parquet" if released else "m.parquet")
    right = {game: 4 if game < 30 else 0 for game in range(60)}
    pq.write_table(table.sort_by([("game_id", "descending")]), "sorted.parquet")
    pq.write_table(table.slice(25), "cut.parquet")
    assert first_plies("sorted.parquet") == right
    assert first_plies("cut.parquet") == {game: right[game] for game in range(25, 60)}
    cli("convert sorted.parquet --unique -o unique.parquet")
    assert connectgen.read("unique.parquet")["opening"][0].as_py() == 0
    assert "drops the opening" in cli("convert sorted.parquet -o sorted.csv").err
    assert set(first_plies("sorted.csv").values()) == {4}  # no random ply becomes a label
    if not released:
        table.to_pandas().sample(frac=1, random_state=1).to_parquet("pandas.parquet")
        assert first_plies("pandas.parquet", game="tictactoe") == right


OPENINGS = "# as typed\nf5 d6\n\nF5F6e6\n  c4, c3 \n"
# The first two moves of each, as hashes.
A = [0x504, 0x305]
B = [0x504, 0x505]
C = [0x203, 0x202]


def starts(name, plies):
    return [moves[:plies] for moves in connectgen.read(name)["moves"].to_pylist()]


def test_games_take_the_openings_in_turn():
    Path("o.txt").write_text(OPENINGS)
    cli("generate othello --openings o.txt -n 5 --start 1 --seed 1 -o g.parquet")
    games = connectgen.read("g.parquet")
    assert starts("g.parquet", 2) == [B, C, A, B, C]
    assert games["opening"].to_pylist() == [3, 2, 2, 3, 2]


def test_a_match_plays_each_opening_with_both_colours():
    Path("o.txt").write_text(OPENINGS)
    cli("match othello -p 2:name=Two -p 3 --openings o.txt -n 8 -o m.parquet")
    assert starts("m.parquet", 2) == [A, A, B, B, C, C, A, A]
    assert connectgen.read("m.parquet")["player_x"].to_pylist() == ["Two", "3"] * 4


def test_the_same_openings_saved_another_way_give_the_same_dataset():
    Path("o.txt").write_text("\ufeff" + OPENINGS, newline="\r\n")
    Path("clean.txt").write_text("f5 d6\nf5 f6 e6\nc4 c3")
    games = connectgen.generate("othello", 5, start=1, seed=1, openings="o.txt")
    again = connectgen.generate("othello", 5, start=1, seed=1, openings="clean.txt")
    assert again == games
    assert manifest_of(again) == manifest_of(games)


def test_a_folder_is_not_resumed_with_other_openings():
    Path("o.txt").write_text(OPENINGS)
    cli("generate othello --openings o.txt -n 5 -o d/")
    Path("clean.txt").write_text("f5 d6 c3")
    assert "--openings" in refusal("generate othello --openings clean.txt -o d/ --resume")


def test_a_dataset_gives_its_first_plies():
    cli("generate connect4 -p 1 -n 9 --seed 1 -o g.csv")
    cli("generate connect4 --openings g.csv --opening 5 -n 9 -o h.parquet")
    assert starts("h.parquet", 5) == starts("g.csv", 5)
    assert "--opening N" in refusal("generate connect4 --openings g.csv --no-output")
    assert "cannot open" in refusal("generate --openings g.csv --opening 5 --no-output")


def test_set_up_stones_do_not_count_among_an_openings_plies():
    Path("h.sgf").write_text("(;SZ[9]AB[cc][gg];W[ee];B[ce];W[aa])")
    cli("generate go --openings h.sgf --opening 1 -n 1 -o i.parquet")
    assert starts("i.parquet", 4) == [[0x202, PASS_HASH, 0x606, 0x404]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("5\n\n5 5", "line 3: move 2, 5, is illegal"),
        ("5\nx", "line 2: 'x'"),
        ("14253", "line 1: the game is over"),
        ("\n", "no openings"),
    ],
)
def test_a_bad_opening_is_named_before_any_game(text, cause):
    Path("o.txt").write_text(text)
    assert cause in refusal("generate tictactoe --openings o.txt -o g.csv", 1)
    assert names() == ["o.txt"]


def test_openings_may_be_a_table_or_a_list():
    def first_moves(openings, **more):
        games = connectgen.generate("connect4", 2, openings=openings, **more)
        return [moves[:2] for moves in games["moves"].to_pylist()]

    table = connectgen.generate("connect4", 2, openings=["44", "1 7"])
    expected = [[773, 772], [5, 1541]]
    assert first_moves(["44", "1 7"]) == first_moves([[38, 31], [35, 41]]) == expected
    assert first_moves(table, opening=2) == first_moves([table, table], opening=2) == expected
    with pytest.raises(connectgen.UsageError, match="hashes"):
        first_moves(expected)


def test_too_many_openings_are_refused():
    Path("o.txt").write_text("4\n" * 1_000_001)
    assert "limit of 1,000,000" in refusal("generate connect4 --openings o.txt", 1)
