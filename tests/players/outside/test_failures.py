"""Engines that answer too much, read nothing, leave children, resign or give only some values."""

import os
import signal
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from helpers import TICTACTOE, cli, cli_json, load_rows, names, refusal, wait_until

import connectgen
from connectgen.core.stop import Stop
from connectgen.players.outside.process import EngineFailure, EngineProcess
from connectgen.players.registry import make_player
from connectgen.players.spec import parse_player

BOT = """
import sys, time
for line in sys.stdin:
    moves = line.split()
    free = [cell for cell in "123456789" if cell not in moves]
    {}
"""


def bot(body):
    Path("bot.py").write_text(BOT.format(body))
    return f"program:cmd={sys.executable} -u bot.py"


@pytest.fixture(autouse=True)
def games(in_scratch_folder):
    cli("generate tictactoe -p 1 -n 20 --seed 1 -o g.parquet")


@pytest.mark.parametrize("pause", [0, 0.01])
def test_an_answer_that_nobody_asked_for_is_a_failure(pause):
    twice = bot(f"time.sleep({pause}); [print(free[-1], 0) for _ in range(1 + (len(moves) == 4))]")
    said = refusal(f"export g.parquet --label '{twice}' -o r.npz", 1)
    assert "nobody asked" in said or "illegal move" in said
    assert "r.npz" not in names()
    harmless = bot("[print('resign') for _ in range(1 + (len(moves) == 4))]")
    assert "nobody asked" in refusal(f"export g.parquet --label '{harmless}' -o r.npz", 1)


@pytest.mark.parametrize("valued", ["len(moves) > 3", "len(moves) <= 3"])
def test_values_are_kept_wherever_they_are_given_and_the_rest_are_counted(valued):
    label = bot(f"print(free[0], *[0.5] * ({valued}))")
    said = cli(f"export g.parquet --label '{label}' -o r.npz").err
    rows = load_rows("r.npz")
    given = (rows["ply"] > 3) == (">" in valued)
    assert (rows["value"][given] == 0.5).all()
    assert np.isnan(rows["value"][~given]).all()
    assert f"{(~given).sum()} rows have the value NaN" in said
    (own,) = cli_json(f"review g.parquet -p '{label}'")["players"].values()
    assert 0 < own["unvalued"] < own["moves"]


def test_a_value_that_comes_too_late_for_a_column_is_refused():
    first = " ".join(connectgen.move_names("tictactoe")[cell] for cell in first_cells())
    label = bot(f"print(free[0], *[0.5] * (line.strip() == {first!r}))")
    assert "no column" in refusal(f"export g.parquet --label '{label}' -o r.npz", 1)


def first_cells():
    return next(connectgen.tokens("g.parquet"))["tokens"][0, :4]


def test_a_resignation_is_a_loss_in_a_label_in_targets_and_in_an_env():
    quitter = bot("print('resign' if len(moves) >= 4 else f'{free[0]} 0')")
    cli(f"export g.parquet --label '{quitter}' -o r.npz")
    rows = load_rows("r.npz")
    assert (rows["value"] == -(rows["ply"] >= 4).astype(int)).all()
    assert rows["ply"].max() > 5
    assert np.allclose(rows["policy"].sum(axis=1), 1)
    table = connectgen.generate("tictactoe", 3, player=quitter, targets=True)
    assert table["value"].to_pylist() == [[0] * 4] * 3
    env = connectgen.Env("tictactoe", 2)
    env.load(["1 2 3 4", "1"])
    env.step(env.choose(quitter))
    env.close()
    assert (env.done.tolist(), env.result[0], env.ply.tolist()) == ([True, False], -1, [4, 2])


def test_a_folder_is_not_resumed_once_the_bots_code_has_changed():
    Path("own.py").write_text("def policy(board, legal):\n    return legal\n")
    label = bot("print(free[0])")
    for line, file in (
        (f"export g.parquet --label '{label}' --part-size 10 -o rows/ --resume", "bot.py"),
        ("generate tictactoe -p python:fn=own.policy -n 5 -o games/ --resume", "own.py"),
    ):
        cli(line), cli(line)
        Path(file).write_text(Path(file).read_text() + "\n# edited\n")
        assert "has changed" in refusal(line)
    assert len(names("rows")) == 3
    cli(f"export g.parquet --label '{label}' -o usual/")
    assert len(names("usual")) == 2


def child_is_gone():
    pids = map(int, Path("children").read_text().split())
    alive = [psutil.Process(pid) for pid in pids if psutil.pid_exists(pid)]
    return all(each.status() == psutil.STATUS_ZOMBIE for each in alive)


@pytest.mark.parametrize(
    ("line", "number"),
    [
        ("export g.parquet -o r.npz --label", None),
        ("match tictactoe -n 2 --forfeit -p 1 -p", None),
        ("review g.parquet -p", signal.SIGTERM),
        ("export g.parquet -o r.npz --label", signal.SIGKILL),
    ],
)
def test_an_engines_children_end_with_it(launch, line, number):
    Path("bot.sh").write_text("sleep 77 & echo $! >> children; wait")
    run = launch(f"{line} 'program:cmd=sh bot.sh,timeout={60 if number else 0.3}'")
    wait_until(lambda: Path("children").exists() and Path("children").read_text())
    if number:
        run.send_signal(number)
    run.communicate(timeout=60)
    wait_until(child_is_gone, 5)


def test_an_engine_that_never_reads_cannot_hang_the_run():
    assert "nobody asked" in refusal(
        "export g.parquet -o r.npz --label 'program:cmd=yes resign'", 1
    )
    deaf = EngineProcess("it", ["sleep", "60"], 0.2, Stop())
    deaf.send("x" * (1 << 20))
    with pytest.raises(EngineFailure, match="did not answer"):
        next(deaf.replies("anything"))
    deaf.close(0)


def test_an_answer_has_a_limit():
    Path("flood.sh").write_text("read _; echo =; yes flood")
    assert "over 1 MB" in refusal("analyze go --board 5 -p 'gtp:cmd=sh flood.sh'", 1)


def test_an_engine_on_the_path_is_started_by_its_full_path():
    Path("own-bot").write_text("#!/bin/sh\nread _; echo 5\n")
    Path("own-bot").chmod(0o755)
    os.environ["PATH"], usual = f"{Path.cwd()}:{os.environ['PATH']}", os.environ["PATH"]
    try:
        player = make_player(parse_player("program:cmd=own-bot"), TICTACTOE, Stop())
    finally:
        os.environ["PATH"] = usual
    assert player.command == [str(Path("own-bot").absolute())]


def test_gomocup_lines_end_as_its_protocol_says_and_unknown_is_a_failure():
    Path("brain.py").write_text(
        "import sys\n"
        "for line in sys.stdin.buffer:\n"
        "    open('heard', 'ab').write(line)\n"
        "    print({b'STAR': 'OK', b'BEGI': sys.argv[1]}.get(line[:4], ''), flush=True)\n"
    )
    line = f"analyze --json -p 'gomocup:cmd={sys.executable} brain.py"
    cli(f"{line} 4,4'".replace("cmd=", 'cmd="').replace("4,4", '4,4"'))
    heard = Path("heard").read_bytes()
    assert heard.endswith(b"END\r\n")
    assert heard.count(b"\r") == heard.count(b"\r\n") == heard.count(b"\n")
    assert "UNKNOWN" in refusal(f"{line} UNKNOWN'", 1)


def test_a_python_players_illegal_answer_forfeits_only_that_game():
    Path("own.py").write_text(
        "def policy(board, legal):\n    return legal * (board[:, 1, 1] >= 0)[:, None]\n"
    )
    line = "match tictactoe -p python:fn=own.policy -p 1 -n 50 --seed 1"
    assert "no weight" in cli(line, 1).err
    assert 0 < cli_json(f"{line} --forfeit")["forfeits"] < 50
