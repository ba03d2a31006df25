"""Other people's records, apart from Go's, and archives of any."""

import bz2
import gzip
import io
import json
import shutil
import tarfile
import zipfile
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from helpers import EVERY_VARIANT, ROOT, SAMPLES, cli, cli_json, manifest_of, refusal, warnings_in

import connectgen
from connectgen import DataError
from connectgen.datasets.reading.stated import Stated

SHORTEST = "e6f4e3f6g5d6e7f5c5"  # X takes every disc
GAMES = [SHORTEST, "f5d6c3"]
PGN = f"""[Event "A"]\n[Black "Dark"]\n[White "Light"]\n[Result "64-0"]
1. {SHORTEST} {{a rout}} 64-0

[Black "Light"][White "Dark"][Result "20-44"] 1. F5 D6\n2. C3"""
PSQ = "Piskvorky 15x15, 11:11, 0\n" + "".join(f"{a},1,0\n{a},2,9\n" for a in range(1, 5))
PSQ += "5,1,0\n"


def wthor(lines, discs, count=None):
    header = bytes([20, 21, 1, 1, len(lines) if count is None else count, *[0] * 7, 8, 0, 0, 0])
    moves = [
        [10 * int(b) + ord(a) - 96 for a, b in zip(s[::2], s[1::2], strict=True)] for s in lines
    ]
    return header + b"".join(
        bytes([0, 0, 7, 0, 9, 0, own, 0, *game]).ljust(68, b"\0")
        for game, own in zip(moves, discs, strict=True)
    )


def read(name, content, **options):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return connectgen.read(name, **options)


def facts(table, *names):
    return [table[name].to_pylist() for name in names or ("moves", "result", "end", "margin")]


@pytest.mark.parametrize("rules", EVERY_VARIANT)
def test_txt_survives_a_round_trip(rules):
    options = {"game": rules.game, **Stated.of(rules).options}
    games = connectgen.generate(games=100, player=1, opening=1, seed=1, **options)
    connectgen.write(games, "g.txt.gz")
    assert facts(connectgen.read("g.txt.gz"), "opening") == facts(games, "opening")
    bare = read("bare.txt", gzip.decompress(Path("g.txt.gz").read_bytes()), **options)
    connectgen.write(bare, "again.csv")
    assert facts(connectgen.read("g.txt.gz")) == facts(bare) == facts(games)
    assert facts(connectgen.read("again.csv"), "moves", "result") == facts(games)[:2]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("g.TXT", f"\ufeffMy games\r\n\r\n{SHORTEST.upper()}\r\n# a note\r\nf5, d6, c3,,\r\n"),
        ("g.txt", f"{SHORTEST}\rf5 d6 c3"),
        ("g.csv", f"id,num_moves,Game_Moves\n1,9,{SHORTEST}\n,,\n\n2,3,f5d6c3\n"),
        ("g.csv", f'\ufeffAll moves of 2021;\n"id";"Transcript"\r\n1;{SHORTEST};\r\n2;"f5;d6\nc3"'),
        ("g.csv", f"moves\n{SHORTEST}\nf5,d6,c3"),
        ("g.csv", f"moves\ttime\n{SHORTEST}\t12:30\nf5 d6 c3\t10:15"),
    ],
)
def test_lines_as_people_save_them(name, content):
    table = read(name, content, game="othello")
    assert table == connectgen.read(GAMES, game="othello")
    assert facts(table, "result", "end", "plies") == [[1, None], ["blocked", "unfinished"], [9, 3]]


def test_a_table_of_lines_and_stdin():
    frame = pd.DataFrame({"n_moves": ["9", "3"], "transcript": GAMES})
    assert connectgen.read(frame, game="othello") == connectgen.read(GAMES, game="othello")
    for text in ("\n".join(GAMES), frame.to_csv(), PGN):
        assert cli_json("stats - --game othello", stdin=text)["lengths"] == {"3": 1, "9": 1}


@pytest.mark.parametrize(("name", "content"), [("g.pgn", PGN), ("g.wtb", wthor(GAMES, [64, 20]))])
def test_a_game_that_stops_early_keeps_its_records_result(name, content):
    table = read(name, content)
    assert facts(table)[1:] == [[1, -1], ["blocked", "counted"], [13, -24]]
    assert table["player_o"][0].as_py() in ("Light", "wthor:9")
    cli(f"convert {name} -o g.parquet")
    assert connectgen.read("g.parquet") == table
    assert cli_json("verify g.parquet")["invalid"] == 0
    assert "moves stop before its end" in refusal(f"convert {name} -o g.csv")
    assert "drops" in cli(f"convert {name} -o g.txt").err
    assert not Path("g.csv").exists()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("g.txt", "f5\n\nf5 a1", "g.txt, line 3: move 2, a1, is illegal: it flips no disc"),
        ("g.txt", "f5\nz9", "line 2: 'z9' is not a move"),
        ("g.txt", "-" * 64 + " X\nf5", "line 1: it is a board"),
        ("g.txt", "f5".encode("utf-16"), "UTF-8"),
        ("g.txt", "f5" * 2_000_000, "limit of 1 MB"),
        ("g.csv", "a,moves\n1,f5\n2,f5,d6", "row 3: it has 3 cells"),
        ("g.csv", "black_moves,white_moves\nf5,d6", "may both hold"),
        ("g.csv", "num_moves\n45", "no header with a column"),
        ("g.wtb", wthor(GAMES, [64, 20])[:-9], "ends inside game 1"),
        ("g.wtb", wthor(GAMES, [64, 20], count=3), "header says 3"),
        ("g.wtb", wthor(["f5", "f5a1"], [1, 1]), "g.wtb, game 1: move 2, a1"),
        ("g.wtb", PGN, "not that of a WTHOR file"),
        ("g.pgn", PGN.replace("D6", "Nf3"), "line 7: 'Nf3'"),
        ("g.pgn", '[FEN "x"]\n1. f5', "starts from a board"),
        ("g.pgn", "f5d6", "holds no PGN"),
        ("g.zip", "PK", "no zip archive"),
        ("g.tar.gz", "x" * 999, "no tar.gz archive"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_bad_record_is_named(name, content, cause):
    with pytest.raises(DataError) as error:
        read(name, content, game="othello")
    assert cause in str(error.value)


def test_skip_invalid_counts_and_lines_need_their_game(caplog):
    assert len(read("g.txt", "f5\nf6\n" * 300, game="othello", skip_invalid=True)) == 300
    assert "left out 300 invalid games, such as g.txt, line 2" in warnings_in(caplog)
    assert cli_json("verify g.txt --game othello", 1)["invalid"] == 300
    Path("g.7z").write_text("7z")
    assert "--game" in refusal("stats g.txt", 1)
    assert "unpack" in refusal("stats g.7z")


def test_psq_takes_its_result_from_the_moves():
    table = read("g.psq", PSQ + "ONE.zip\nTWO.zip\n-1\n2,Freestyle\n")
    assert facts(table, "result", "player_x", "player_o") == [[1], ["ONE"], ["TWO"]]
    assert facts(read("g.psq", PSQ[:-6] + "-1\n1,Renju"), "result") == [[None]]
    six = PSQ.replace("5,1,0", "6,1,0\n9,9,0\n5,1,0")
    assert facts(read("g.psq", six + "1,Standard"), "result") == [[None]]
    for content, cause in (
        (six + "2,Renju", "loses in renju"),
        (PSQ.replace("3,2,9", "3,2"), "move 6"),
    ):
        with pytest.raises(DataError, match=cause):
            read("g.psq", content)
    Path("g.psq").write_text(PSQ), Path("h.psq").write_text(PSQ.replace("15x15", "20x20"))
    assert "--board" in refusal("stats .")
    assert cli_json("stats . --board 20")["games"] == 1


def test_hex_sgf_survives_a_round_trip():
    options = {"board": 5, "swap": True, "player": [1, 3], "opening": 2, "seed": 1}
    games = connectgen.generate("hex", 200, **options)
    connectgen.write(games, "g.sgf")
    assert "swap-pieces" in Path("g.sgf").read_text()
    assert connectgen.read("g.sgf").to_pydict() == games.to_pydict()


def test_hexs_two_swaps_are_one_game():
    proper = read("a.sgf", "(;GM[11]SZ[5];B[b1];W[swap-pieces];B[c4];W[e2];B[resign])")
    seats = read("b.sgf", "(;GM[11]SZ[5];B[b1];W[SWAP];W[d3];B[b5];W[resign])")
    assert proper == seats
    assert facts(proper, "result", "end", "plies") == [[-1], ["resign"], [4]]
    connectgen.write(proper, "c.sgf")
    assert connectgen.read("c.sgf") == proper
    with pytest.raises(DataError, match="White moves out of turn"):
        read("a.sgf", "(;GM[11];B[b1];W[c1];W[d1])")


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "bztar"])
@pytest.mark.parametrize(
    ("name", "content"), [("g.pgn", PGN), ("g.psq", PSQ), ("g.sgf", "(;SZ[9]RE[B+R];B[aa])")]
)
def test_an_archive_is_read_as_its_folder_is(kind, name, content):
    for path in (f"d/a/{name}", f"d/b/{name.upper()}", f"d/.hidden/{name}", "d/README.txt"):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(content)
    archive = shutil.make_archive("all", kind, "d")
    assert connectgen.read(archive) == connectgen.read("d")
    assert len(connectgen.read("d")) in (2, 4)
    Path(archive).write_bytes(Path(archive).read_bytes()[: 1536 if kind == "tar" else -30])
    with pytest.raises(DataError, match="all"):
        connectgen.read(archive)


def test_an_archive_names_its_members_and_has_limits():
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("x/g.txt", "f5\nf6")
    assert "a.zip: x/g.txt, line 2" in refusal("stats a.zip --game othello", 1)
    huge = tarfile.TarInfo("g.sgf")
    huge.size = 1 << 30
    with tarfile.open("a.tar", "w") as archive:
        archive.addfile(tarfile.TarInfo("empty"), io.BytesIO())
        archive.fileobj.write(huge.tobuf())
    assert "limit of 256 MB" in refusal("stats a.tar", 1)


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("WTH_2021.wtb", (154, 160, 6)),
        ("WTH_2021.pgn", (154, 160, 6)),
        ("WTH_1985.wtb", (447, 477, 30)),
        ("transcripts.csv", (148, 139, 13)),
    ],
)
def test_real_othello_records_give_the_published_counts(data, name, counts):
    table = connectgen.read(data / "othello" / name, game="othello")
    results = Counter(table["result"].to_pylist())
    assert (results[1], results[-1], results[0]) == counts
    assert len(table) == sum(counts)
    assert table["end"].to_pylist().count("counted") == 8 * ("1985" in name)
    if name.endswith("pgn"):
        assert facts(table) == facts(connectgen.read(data / "othello/WTH_2021.wtb"))


def test_real_gomoku_and_hex_records(data):
    files = sorted((data / "gomoku").glob("*.psq"))
    results = connectgen.read(data / "gomoku")["result"].to_pylist()
    named = [(0, 1, -1)[int(path.stem[-1])] for path in files]  # each file's name gives its winner
    assert all(ours in (None, theirs) for ours, theirs in zip(results, named, strict=True))
    assert results.count(None) < len(files) / 4
    assert len(connectgen.read(data / "hex")) == 13


@pytest.mark.slow
def test_stored_files_of_the_later_kinds_still_open():
    stored = ROOT / "tests/stored/format-2/later"
    for name, expected in json.loads((stored / "expected.json").read_text()).items():
        assert connectgen.read(stored / name).to_pylist() == expected
        assert cli_json(f"verify {stored / name}")["invalid"] == 0
    cli(f"stats {stored}/tasks --card c.md")
    assert "the right answers" in Path("c.md").read_text()
    assert cli_json(f"analyze othello -p master:nodes=9,path={stored}/patterns.npz")["move"]


RECORDS = SAMPLES / "records"


def plies_in(path, **options):
    return connectgen.read(path, **options)["plies"].to_pylist()


@pytest.mark.parametrize(
    ("name", "options", "rules", "results", "plies"),
    [
        ("league", {}, {"game": "connect", "exact": False}, [1], [9]),
        ("hex-folder", {}, {"game": "hex"}, [1, -1, 1], [5, 6, 5]),
        ("standard-league.psq", {}, {"exact": True}, [-1], [12]),
        ("little-golem.hsgf", {}, {"game": "hex"}, [1], [5]),
        ("othello-passes.txt", {"game": "othello"}, {}, [None] * 3, [10] * 3),
        ("two-dates.pgn", {}, {"game": "othello"}, [1], [9]),
    ],
)
def test_records_as_other_programs_write_them(name, options, rules, results, plies):
    table = connectgen.read(RECORDS / name, **options)
    assert (table["result"].to_pylist(), table["plies"].to_pylist()) == (results, plies)
    assert rules.items() <= manifest_of(table)["rules"].items()


def test_little_golem_is_hex_whatever_its_suffix_and_swaps():
    Path("g.sgf").write_text("(;FF[4]EV[hex.ch]SZ[3]RE[B];W[ba];B[swap];W[cc];B[resign])")
    table = connectgen.read("g.sgf")
    assert (table["moves"].to_pylist(), table["result"].to_pylist()) == ([[256, 65535, 514]], [1])


def test_leagues_of_other_rules_are_named():
    standard = (RECORDS / "standard-league.psq").read_text()
    Path("caro.psq").write_text(standard.replace("Standard1", "Caro"))
    assert "Caro" in refusal("stats caro.psq", 1)
    mixed = f"{RECORDS}/standard-league.psq {RECORDS}/league/0_0_1_1.psq"
    assert "1 with --exact, 1 with --no-exact" in refusal(f"stats {mixed}")
    done = cli(f"stats {mixed} --no-exact --json")
    assert json.loads(done.out)["x_wins"] == 1
    assert "left out 1 records with --exact" in done.err


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("g.csv", "moves\nf5d6c3\nf5f6e6\nmoves\nc4e3f6\n"),
        ("g.csv", "\ufeffid,moves\n1,f5d6c3\n2,f5f6e6\n\ufeffmoves,id\nc4e3f6,3\n"),
        ("g.csv", "game moves,note\nf5d6c3,won in four moves\nf5f6e6,\nc4e3f6,\n"),
        ("g.csv", "My best moves\nmoves\nf5d6c3\nf5f6e6\nc4e3f6\n"),
        ("g.txt", "\ufefff5d6c3\nf5f6e6\n\ufeffc4e3f6\n"),
    ],
)
def test_joined_files_lose_no_game(name, text):
    Path(name).write_text(text)
    assert plies_in(name, game="othello") == [3, 3, 3]


@pytest.mark.parametrize("name", ["clean.csv", "blank-lines.jsonl", "clipboard.txt"])
def test_our_own_formats_may_be_joined_with_byte_order_marks(name):
    Path(name).write_bytes(2 * (b"\xef\xbb\xbf" + (SAMPLES / name).read_bytes() + b"\n"))
    assert len(plies_in(name, game="tictactoe")) == 8


def test_every_record_of_the_game_in_a_folder_is_read_and_the_rest_is_counted():
    Path("d").mkdir(), Path("elsewhere").mkdir()
    Path("d/new.txt").write_text("f5d6\n")
    Path("d/README.txt").write_text("Games look like this:\nf5d6c3\n")
    Path("d/notes.txt").write_text("Collected in\n2021\n")
    Path("d/go.sgf").write_text("(;SZ[9];B[aa])")
    Path("elsewhere/a.pgn.bz2").write_bytes(bz2.compress((RECORDS / "two-dates.pgn").read_bytes()))
    Path("d/link").symlink_to("../elsewhere"), Path("elsewhere/loop").symlink_to("../d")
    with zipfile.ZipFile("d/old.zip", "w") as archive:
        archive.writestr("old.txt", "f5d6c3\n")
        archive.writestr("inner.zip", "")
    done = cli("verify d --game othello")
    assert "All 3 games" in done.out
    assert "1 .sgf, 2 .txt, 1 .zip" in done.err
    assert sorted(plies_in("d", game="othello")) == [2, 3, 9]
    assert "othello and go" in refusal("verify d")
    Path("d/go.sgf").unlink()
    assert plies_in("d") == [9]
    assert "4 .txt, 1 .zip; lines need --game" in cli("verify d").err


def test_what_is_left_out_is_counted_truly():
    Path("g.txt").write_text("game f5d6c3\ngame f5f6e6\nf5d6\n")
    assert cli_json("verify g.txt --game othello", 1)["invalid"] == 2
    games = "".join(f'[Event "{n}"]\n1. f5 d6\n' for n in range(40_000))
    for name, text in (
        ("g.pgn.gz", games),
        ("g.sgf.gz", games.replace('[Event "', "(;SZ[9];B[aa]C[").replace('"]\n1. f5 d6', "])")),
    ):
        whole = gzip.compress(text.encode())
        Path(name).write_bytes(whole[: len(whole) // 2])
        said = cli(f"stats {name} --skip-invalid", None).err
        assert "cut short" in said
        assert "later games are missing" in said


def test_sgf_is_utf_8_unless_it_says_otherwise_and_keeps_other_bytes():
    def name(written, **options):
        Path("g.sgf").write_bytes(b"(;SZ[9]" + written + b";B[aa])")
        return connectgen.read("g.sgf", **options)["player_x"][0].as_py()

    assert name("PB[Zoë]".encode()) == name(b"CA[latin-1]PB[Zo\xeb]") == "Zoë"
    assert (name(b"PB[Zo\xeb]"), name(b"PB[Zo\xeb]", encoding="latin-1")) == ("Zo\\xeb", "Zoë")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("g.psq", "\n" * 900_000, "does not begin"),
        ("g.pgn", '[Event "x"]\n' + "{ " * 400_000, "not a move"),
        ("g.pgn", '[Event "x"]\n' + "1/" * 400_000, "not a move"),
        ("g.sgf", "(;SZ[9]C[" + "x" * (17 << 20) + "];B[aa])", "limit of 16 MB"),
    ],
    ids=range(4),
)
def test_files_that_would_take_quadratic_time_or_pass_a_limit_are_refused(name, text, cause):
    Path(name).write_text(text)
    assert cause in refusal(f"stats {name}", 1)
