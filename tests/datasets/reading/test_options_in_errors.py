"""An error about an input names its cure as a keyword in Python, and as a flag in a command."""

from pathlib import Path

import pytest
from helpers import cli

import connectgen

HEX = "(;GM[11]SZ[4];B[a1])"


@pytest.mark.parametrize(
    ("name", "text", "options", "keyword", "flag"),
    [
        ("g.txt", "5 1\n", {}, "game='othello'", "--game othello"),
        ("g.txt", "5 5\n", {"game": "tictactoe"}, "skip_invalid=True", "(--skip-invalid leaves"),
        ("g.sgf", HEX + HEX.replace("4", "5"), {}, "with board", "with --board"),
        ("g.sgf", HEX, {"game": "othello"}, "leave out game", "leave out --game"),
        ("g.sgf", HEX, {"encoding": "utf-16"}, "encoding takes", "--encoding takes"),
    ],
)
def test_each_face_spells_the_option_its_own_way(name, text, options, keyword, flag):
    Path(name).write_text(text)
    with pytest.raises(connectgen.ConnectgenError) as caught:
        connectgen.read(name, **options)
    assert keyword in str(caught.value)
    flags = " ".join(f"--{option} {value}" for option, value in options.items())
    status = 2 if isinstance(caught.value, connectgen.UsageError) else 1
    assert flag in cli(f"stats {name} {flags}", status).err
