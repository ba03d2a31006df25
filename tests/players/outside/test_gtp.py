"""Outside Go engines: GNU Go, and small ones that misbehave."""

import json
import os
import pty
import sys
from pathlib import Path

import psutil
import pytest
from helpers import cli, cli_json, load_rows, names, refusal, start, wait_until

import connectgen
from connectgen.players.outside import process

ENGINE = """
import os, sys, time
open(f"pid-{os.getpid()}", "w").close()
if "noisy" in sys.argv:
    print("Engine 1.0\\n====\\nloading\\n", flush=True)
for line in sys.stdin:
    answer = ""
    if line.startswith("quit"):
        open("quit", "w").close()
        break
    if "noisy" in sys.argv:
        print("thinking 50%\\r\\x07", end="\\n\\x01")
    if line.startswith("genmove"):
        answer = sys.argv[1]
        if answer == "die":
            sys.exit("cannot open the network")
        if answer == "ask":
            open("/dev/tty").read()
        if answer == "hang":
            time.sleep(600)
    print("? no" if answer == "refuse" else f"= {answer}", end="\\n\\n", flush=True)
"""


def engine(answer, more=""):
    Path("engine.py").write_text(ENGINE)
    return f"'gtp:cmd={sys.executable} engine.py {answer}{more}'"


def started():
    return [int(path.name[4:]) for path in Path().glob("pid-*")]


def all_gone():
    def runs(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return started() and not any(map(runs, started()))


@pytest.mark.slow
@pytest.mark.thorough
def test_gnu_go_beats_a_beginner(gnugo):
    player = f"gtp:cmd={gnugo} --mode gtp --level 1 --chinese-rules --capture-all-dead"
    line = f"match go --board 7 -p '{player} --positional-superko' -p 1 -n 4 --seed 1"
    report = cli_json(f"{line} -o g.csv")
    assert report["pairs"][0]["wins"] == 4
    assert cli_json("verify g.csv")["invalid"] == 0


def test_an_engine_that_resigns_loses():
    cli(
        f"generate go --player-x {engine('resign')} -n 2 --opening 2 -o g.csv -o g.parquet -o g.sgf"
    )
    games = connectgen.read("g.parquet").to_pydict()
    assert (games["result"], games["end"], games["plies"]) == ([-1] * 2, ["resign"] * 2, [2] * 2)
    assert json.loads(Path("g.csv.manifest").read_text())["resignations"] is True
    assert "RE[W+R]" in Path("g.sgf").read_text()
    assert cli_json("verify g.csv g.parquet")["invalid"] == 0
    Path("g.csv.manifest").unlink()
    assert cli_json("verify g.csv --game go", 1)["invalid"] == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("die", "died before it answered 'genmove black'; its last words: cannot open the network"),
        ("hang", "did not answer"),
        ("A1", "illegal move 'A1' at ply 2"),
        ("nonsense", "illegal move"),
        ("refuse", "? no"),
    ],
)
def test_a_broken_engine_ends_the_run_and_is_gone(answer, cause):
    line = f"generate go --player-x {engine(answer, ',timeout=3')} --player-o 1 --seed 1 -n 4 -j 2"
    assert cause in refusal(f"{line} --opening 0 -o g.csv", 1)
    wait_until(all_gone, 5)
    assert not [name for name in names() if "g.csv" in name]


@pytest.mark.slow
def test_killing_the_run_takes_a_hung_engine_with_it():
    with start(f"generate go -p {engine('hang')} -n 1 -j 1 --no-output") as run:
        wait_until(started)
        run.kill()
    wait_until(all_gone, 5)


def test_no_shell_runs_the_command():
    assert "not found" in refusal("generate go -p 'gtp:cmd=nothing; touch ran' --no-output", 1)
    assert not names()


@pytest.mark.slow
@pytest.mark.thorough
def test_an_engine_that_passes_is_asked_to_capture_dead_stones(gnugo):
    engine = f"gtp:cmd={gnugo} --mode gtp --level 1"
    line = f"match go -p 3 -p '{engine}' -n 10 --seed 1 -o g.parquet --json"
    done = cli(line)
    assert json.loads(done.out)["pairs"][0]["losses"] == 10
    assert "Warning" not in done.err


PASSER = """
import sys
for line in sys.stdin:
    word, *rest = line.split()
    open("heard", "a").write(line)
    known = "true" if rest == sys.argv[2:3] else "false"
    answers = {"genmove": sys.argv[1], "known_command": known, "final_status_list": "A1"}
    print("=", answers.get(word, ""), end="\\n\\n", flush=True)
"""


@pytest.mark.parametrize("knows", ["final_status_list", "nothing"])
def test_an_engine_that_cannot_clean_up_does_not_pass_with_dead_stones_left(knows):
    Path("passer.py").write_text(PASSER)
    player = f"gtp:cmd={sys.executable} passer.py pass {knows}"
    wall = "C1 A1 C2 pass C3 pass C4 pass C5 pass"
    for moves, passes in ((wall, False), (wall.replace("A1", "pass"), True)):
        (move,) = connectgen.analyze([moves], game="go", board=5, player=player)["move"]
        assert (move == 25) == passes


def test_after_a_swap_an_engine_is_told_the_mirrored_stone():
    Path("passer.py").write_text(PASSER)
    player = f"gtp:cmd={sys.executable} passer.py e5"
    connectgen.analyze(["b1 swap c3"], game="hex", board=5, swap=True, player=player)
    assert "clear_board\nplay white a2\nplay black c3\ngenmove white" in Path("heard").read_text()


def test_banners_progress_and_control_characters_are_skipped_and_the_engine_is_asked_to_quit():
    assert cli_json(f"generate go -p {engine('pass noisy')} -n 2 --no-output")["o_wins"] == 2
    assert "quit" in names()


def test_an_engine_that_reads_the_terminal_is_an_error_and_not_a_hang():
    ours, theirs = pty.openpty()

    def take_terminal():
        os.setsid()
        os.close(os.open(os.ttyname(theirs), os.O_RDWR))

    line = f"generate go -p {engine('ask', ',timeout=3')} -n 1 --no-output"
    assert "gtp engine" in refusal(line, 1, afresh=True, prepare=take_terminal)
    os.close(ours), os.close(theirs)


@pytest.mark.slow
def test_an_engine_labels_positions_with_its_move(gnugo):
    cli("generate go --board 7 -p 3 -n 2 --seed 1 -o g.parquet")
    cli(f"export g.parquet --label 'gtp:cmd={gnugo} --mode gtp --level 1' --max-ply 9 -o r.npz")
    rows = load_rows("r.npz")
    assert "value" not in rows
    assert (rows["policy"].max(axis=1) == 1).all()
    assert len(rows["ply"]) == 20
    assert rows["legal"][rows["policy"] > 0].all()
    assert all(0 < place < 6 for place in divmod(rows["policy"][0].argmax(), 7))
    assert "--with scores" in refusal(
        f"export g.parquet --label gtp:cmd={gnugo} --with scores -o s.npz"
    )


def test_on_windows_backslashes_belong_to_the_path(monkeypatch):
    monkeypatch.setattr(process.sys, "platform", "win32")
    words = process.split_command(r'"C:\Program Files\go.exe" -m C:\nets\b6.gz')
    assert words == [r"C:\Program Files\go.exe", "-m", r"C:\nets\b6.gz"]


def test_whole_matches_with_grhino_include_passes(grhino):
    line = f"match othello -p 'gtp:cmd={grhino} -l 1 -b 0' -p 1 -n 10 --opening 2 --seed 1"
    assert cli_json(f"{line} -o g.parquet")["pairs"][0]["wins"] >= 8
    assert sum(65535 in moves for moves in connectgen.read("g.parquet")["moves"].to_pylist()) > 2
    assert cli_json("verify g.parquet")["invalid"] == 0


# White is ahead just if the komi is positive. Its argument says whose win rate it reports.
KATAGO = """
import sys
plain, white = False, 0.5
for line in sys.stdin:
    word, *rest = line.split()
    answer = "true" if word == "known_command" and "kata" in rest[0] else ""
    if word == "kata-set-param":
        plain = rest == ["playoutDoublingAdvantage", "0"]
    if word == "komi" and plain:
        white = 0.9 if float(rest[0]) > 0 else 0.1
    if word == "kata-genmove_analyze":
        rate = white if {"mover": rest[0]}.get(sys.argv[1], sys.argv[1]) == "white" else 1 - white
        moves = ["A1 visits 6 order 0", "C1 visits 6 isSymmetryOf A1 order 1"]
        moves.append("B2 visits 2 order 2")
        report = " ".join(f"info move {each} winrate {rate} pv A1" for each in moves)
        answer = "\\n" + (report + "\\n") * (sys.argv[1] != "raw") + "play A1"
    if word == "kata-raw-nn":
        answer = f"symmetry 0\\nwhiteWin {white}\\nwhiteLoss {1 - white}\\npolicy\\n"
        answer += "0 0 NAN\\n0 0.25 0\\n0.375 0 0.375\\npolicyPass 0"
    print(f"= {answer}", end="\\n\\n", flush=True)
"""


@pytest.mark.parametrize("view", ["mover", "black", "white", "raw"])
def test_katagos_values_are_the_movers_whoever_it_reports_for(view):
    Path("engine.py").write_text(KATAGO)
    Path("g.sgf").write_text("(;SZ[3]KM[5]RE[W+R];B[ca];W[aa])(;SZ[3]KM[-5]RE[B+R];B[ca];W[aa])")
    cli(f"export g.sgf --label 'gtp:cmd={sys.executable} engine.py {view}' -o r.npz")
    rows = load_rows("r.npz")
    assert rows["value"] == pytest.approx([-0.8, 0.8, 0.8, -0.8])
    assert rows["policy"].tolist() == [[0, 0, 0, 0, 0.25, 0, 0.375, 0, 0.375, 0]] * 4
