"""Each protocol, against small engines that behave and that do not."""

import json
import sys
from pathlib import Path

import pytest
from helpers import ROOT, cli, cli_json, load_rows, refusal

import connectgen

# It plays the first empty cell of a 5x5 board, and misbehaves on its second move of every game.
ENGINE = """
import re, sys, time
protocol, habit = sys.argv[1:3]
taken, deaf = [], False
def say(text):
    print(text, end="\\n\\n" if protocol == "gtp" else "\\n", flush=True)
def move():
    cells = [(a, b) for b in range(5) for a in range(5)]
    names = [f"{'abcde'[a]}{b + 1}" if protocol == "gtp" else f"{a},{b}" for a, b in cells]
    name = next(name for name in names if name not in taken)
    if habit == "chatters":
        print("MESSAGE depth 3\\nthinking...\\n\\nDEBUG 1,1\\n" * 400, flush=True)
    if len(taken) >= 2:
        if habit == "dies":
            sys.exit("out of ideas")
        if habit == "hangs":
            time.sleep(600)
        while habit == "babbles":
            print("MESSAGE still thinking", flush=True)
        if habit == "cheats":
            name = taken[0]
    taken.append(name)
    say("= " + name if protocol == "gtp" else name)
for line in sys.stdin:
    print(line.strip(), file=open("heard", "a"))
    word, *rest = line.split() or [""]
    if habit == "drops" and deaf:
        deaf = False
        print("ERROR Unknown command: " + rest[0] if rest else "", flush=True)
        continue
    deaf = word in ("BEGIN", "DONE")
    if protocol == "program":
        taken = line.split()
        move()
    elif word in ("genmove", "BEGIN", "DONE", "TURN"):
        taken += rest * (word == "TURN")
        move()
    elif protocol == "gtp":
        taken = [] if word == "clear_board" else taken + rest[1:] * (word == "play")
        say("? unknown command" if word == "known_command" else "=")
    elif word in ("START", "RESTART"):
        taken = []
        say("UNKNOWN" if (word, habit) == ("RESTART", "chatters") else "OK")
    elif word[:1].isdigit():
        taken.append(word[:-2])
"""
GAMES = {"gtp": "hex --board 5", "gomocup": "connect --board 5", "program": "connect --board 5"}
every_protocol = pytest.mark.parametrize("protocol", GAMES)


OUTPUTS = "--opening 0 --seed 1 -o g.parquet -o g.csv"


def match(protocol, habit, keys=""):
    Path("engine.py").write_text(ENGINE)
    player = f"'{protocol}:cmd={sys.executable} -S engine.py {protocol} {habit}{keys}'"
    return f"match {GAMES[protocol]} -p {player} -p 1 -n 2 -j 1 {OUTPUTS}"


@every_protocol
@pytest.mark.parametrize("forfeit", ["", "--forfeit"])
def test_a_missing_engine_is_an_error(protocol, forfeit):
    assert "not found" in refusal(
        f"match {GAMES[protocol]} -p {protocol}:cmd=none -p 1 {forfeit}", 1
    )


@every_protocol
@pytest.mark.parametrize("forfeit", ["", "--forfeit"])
def test_chatter_and_unknown_commands_cost_no_game(protocol, forfeit):
    assert cli_json(f"{match(protocol, 'chatters')} {forfeit}")["forfeits"] == 0
    assert cli_json("verify g.parquet g.csv")["invalid"] == 0


@every_protocol
@pytest.mark.parametrize(
    ("habit", "cause"),
    [
        ("dies", "its last words: out of ideas"),
        ("cheats", "illegal move"),
        pytest.param("hangs", "did not answer", marks=pytest.mark.slow),
        pytest.param("babbles", "printed 'MESSAGE still thinking' last", marks=pytest.mark.slow),
    ],
)
def test_a_failure_ends_the_run_or_with_forfeit_the_game(protocol, habit, cause):
    line = match(protocol, habit, ",timeout=1.5" * ("answer" in cause or "printed" in cause))
    said = refusal(line, 1)
    assert cause in said
    assert "game 0 of" in said
    assert "ply 2, moves: " in said
    assert said.partition("moves: ")[2].split()[0] in ("a1", "0,0")
    done = cli(f"{line} --forfeit --json")
    report = json.loads(done.out)
    games = connectgen.read("g.parquet").to_pydict()
    assert report["forfeits"] == report["pairs"][0]["losses"] == 2
    assert cause in done.err
    assert (games["end"], games["plies"]) == (["forfeit"] * 2, [2, 3])
    assert cli_json("verify g.parquet g.csv")["invalid"] == 0
    assert "by forfeit" in cli("show g.parquet").out


def test_gomocup_is_told_the_rule_the_limits_and_whose_stones_they_are():
    Path("o.txt").write_text("0,0 4,4 2,2")
    cli(match("gomocup", "behaves", ",nodes=77,ms=50") + " --exact --openings o.txt")
    heard = Path("heard").read_text().splitlines()
    assert {"START 5", "INFO rule 1", "INFO max_node 77", "INFO timeout_turn 50", "END"} <= {*heard}
    assert "BOARD 0,0,2 4,4,1 2,2,2 DONE" in " ".join(heard)
    assert "TURN" in " ".join(heard)
    assert "five in a row" in refusal("generate connect4 -p gomocup:cmd=true")


def test_the_example_bot_plays_passes_a_test_and_labels():
    bot = f"'program:cmd={sys.executable} -S {ROOT}/examples/connect4_bot.py'"
    report = cli_json(
        f"match connect4 -p {bot} -p 1 --opening 4 --sprt 0,100 --seed 1 -o g.parquet"
    )
    assert report["sprt"]["verdict"] == "H1"
    cli(f"generate connect4 -p {bot} --opening 6 -n 9 --seed 1 --targets -o t.parquet")
    for source, label in (("g", bot), ("t", "recorded")):
        cli(f"export {source}.parquet --label {label} --with planes -o {source}.npz")
        rows = load_rows(f"{source}.npz")
        wins = (rows["planes"][:, 6] & rows["planes"][:, 2]).any(axis=(1, 2))
        assert wins.any()
        assert ((rows["value"] == 1) == wins).all()


@pytest.mark.parametrize(
    ("answer", "cause"), [("4 37", "not from -1 to 1"), ("9", "illegal move '9'")]
)
def test_a_programs_bad_answer_is_named(answer, cause):
    assert cause in refusal(f"analyze connect4 -p 'program:cmd=yes {answer}'", 1)


def test_an_engine_without_values_records_no_targets():
    Path("first.py").write_text(
        "import sys\nfor line in sys.stdin: print(min('1234567', key=line.count), flush=True)"
    )
    never = f"'program:cmd={sys.executable} first.py'"
    assert "gives values" in refusal(f"generate connect4 -p {never} --targets")


def test_an_engine_that_drops_the_command_after_its_move_is_asked_again():
    assert cli_json(match("gomocup", "drops", ",timeout=5"))["forfeits"] == 0
    assert cli_json("verify g.parquet")["invalid"] == 0
