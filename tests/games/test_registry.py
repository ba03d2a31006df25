"""Finding games, and refusing bad rules."""

from pathlib import Path

import pytest
from helpers import SAMPLES, cli, cli_json, outside_game, refusal

from connectgen.cli.flags import with_flags
from connectgen.core.errors import UsageError
from connectgen.games.registry import make_rules

BAD_RULES = [
    ("chess", {}, "unknown game"),
    ("connect", {"board": "2x9"}, "from 3 to 32"),
    ("connect", {"board": 33}, "from 3 to 32"),
    ("connect", {"board": 4}, "--connect"),
    ("connect", {"board": "axb"}, "--board"),
    ("connect", {"komi": 7}, "--komi does not apply"),
    ("nineboard", {"board": 9}, "--board does not apply"),
    ("othello", {"board": 5}, "4x4 or 6x6 or 8x8, not '5x5'"),
    ("othello", {"board": "6x8"}, "not '6x8'"),
    ("othello", {"board": 10}, "not '10x10'"),
    ("go", {"board": 20}, "from 2 to 19"),
    ("go", {"komi": float("nan")}, "--komi"),
    ("go", {"gravity": False}, "--gravity does not apply to go, which takes --board, --komi, --ko"),
    ("go", {"ko": "none"}, "--ko must be superko or simple"),
    ("nineboard", {"when_full": "lose"}, "--when-full must be"),
    ("hex", {"board": "3x4", "swap": True}, "--swap needs a square board"),
    ("ultimate", {"board": 9}, "which takes --tie-break, --misere"),
]


@pytest.mark.parametrize(("game", "options", "named"), BAD_RULES)
def test_bad_rules_are_refused_by_name(game, options, named):
    with pytest.raises(UsageError) as refused:
        make_rules(game, **options)
    assert named in with_flags(refused.value.args)


@pytest.mark.parametrize(("game", "options", "named"), BAD_RULES)
def test_a_python_user_is_shown_no_flag(game, options, named):
    with pytest.raises(UsageError) as refused:
        make_rules(game, **options)
    assert "--" not in str(refused.value)


@pytest.mark.slow
def test_othello_refuses_by_name():
    assert "may not pass" in refusal("analyze othello --notation --moves 'f5d6 pass'")
    assert "flips no disc" in refusal("analyze othello --notation --moves a1")
    assert "--vocab" in refusal(
        f"export {SAMPLES}/clean.csv --game tictactoe --as tokens --vocab othello-gpt -o t.npz"
    )
    assert cli_json("analyze othello --board 4 -p perfect")["value"] == -1


@pytest.mark.slow
def test_the_worked_example_is_shown_and_played():
    cli("generate misere -n 9 -o g.csv")
    assert "Ply" in cli("show g.csv").out and cli_json("analyze misere -p perfect")["value"] == 0
    assert "O wins. Score" in cli("play misere -p human", stdin="0,0\n1,1\n0,1\n2,1\n0,2\n").out
    assert "Last move: O" in cli("play misere", stdin="1,1\n").out


def test_a_stray_package_stops_no_other_game():
    env = outside_game("spec.py", "PRESETS = ", "PRESTES = ")
    Path("games/stray").mkdir()
    Path("games/stray/__init__.py").touch()
    assert "connectgen" in cli("--version", env=env).out
    said = refusal("generate misere", env=env)
    assert "misere/spec.py" in said and "PRESETS" in said and "stray/spec.py" in said


def test_an_option_with_a_commands_name_stops_only_its_own_game():
    declared = "\n    opening: int = 0\n    options = (Option('opening', int, 'Mine.'),)\n"
    env = outside_game("spec.py", "    rows: int = 3\n", f"    rows: int = 3{declared}")
    spec = Path("games/misere/spec.py")
    spec.write_text(spec.read_text().replace("import Rules", "import Option, Rules"))
    assert "--opening" in cli("generate --help", env=env).out
    assert cli_json("generate tictactoe --opening 2 -n 9 --no-output", env=env)["games"] == 9
    assert "option named opening" in refusal("generate misere", env=env)


def test_a_file_of_an_unknown_game_is_not_called_damaged():
    cli("generate misere -n 3 -o g.parquet")
    said = refusal("stats g.parquet", 1, env={"CONNECTGEN_GAMES_PATH": ""})
    assert "unknown game 'misere'" in said and "GAMES_PATH" in said and "damaged" not in said


@pytest.mark.slow
def test_an_outside_game_hides_a_built_in_one():
    env = outside_game("rules.py", "GRID = ", "GRID = ", folder="hex")
    assert cli_json("generate hex -n 9 --no-output", env=env)["max_plies"] <= 9
