"""Model files."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pytest
from helpers import POLICIES, ROOT, TICTACTOE, VARIANTS, cli, cli_json, names, play, versus

import connectgen
from connectgen import DataError, UsageError

STORED = ROOT / "tests" / "stored" / "format-1"


@pytest.mark.bounds
@pytest.mark.parametrize("kind", ["qtable", "mlp"])
def test_models_of_format_version_1_still_play(kind):
    path = STORED / f"{kind}.npz"
    assert versus(TICTACTOE, f"{kind}:path={path}", 1, 1000).points > 750
    table = connectgen.generate("tictactoe", 1, player=f"{kind}:path={path}")
    name = f"{kind}:sha256={hashlib.sha256(path.read_bytes()).hexdigest()}"
    assert json.loads(table.schema.metadata[b"connectgen"])["runs"][0]["players_x"] == [name]


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("ran"),)


def test_bad_models_are_refused_and_never_run():
    good = dict(np.load(STORED / "mlp.npz"))
    with pytest.raises(UsageError, match=r"trained for connect 3x3.*cannot play nineboard"):
        play(VARIANTS["nineboard"], 1, f"mlp:path={STORED}/mlp.npz")
    with pytest.raises(UsageError, match="holds a mlp"):
        play(TICTACTOE, 1, f"qtable:path={STORED}/mlp.npz")
    for change in (
        {"hidden_bias": np.array([Trap()])},
        {"output_bias": good["output_bias"][:3]},
        {"output_bias": good["output_bias"] * np.nan},
        {"connectgen": np.array('{"format_version": 4}')},
        {"connectgen": np.array("[]")},
    ):
        np.savez("m.npz", **good | change)
        with pytest.raises(DataError, match=r"m\.npz"):
            play(TICTACTOE, 1, "mlp:path=m.npz")
    assert names() == ["m.npz"]


def test_reading_a_manifest_runs_nothing_that_it_names():
    Path("mine.py").write_text(POLICIES)
    cli("generate --board 4x3 --connect 3 -p python:fn=mine.first -n 2 -o g.json")
    Path("mine.py").write_text("open('ran', 'w')")
    assert cli_json("verify g.json")["invalid"] == 0
    assert "ran" not in names()
