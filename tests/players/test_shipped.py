"""The weights that come with connectgen: their digests, their games, and their arithmetic."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from pins import checksum

import connectgen
from connectgen import UsageError
from connectgen.games.registry import PRESETS
from connectgen.players.identity import MASTER_EDITION, SHIPPED, SHIPPED_TABLE, file_digest
from connectgen.players.spec import parse_player

# Never change an edition's entries. Raise MASTER_EDITION, and add new ones.
WEIGHTS = {
    "4": {
        "connect4.npz": "4972a3a0",
        "five.npz": "b20222d6",
        "go.onnx": "a4ac096e",
        "hex.onnx": "4e80b06a",
        "nineboard.npz": "dafe5c0d",
        "othello.npz": "cc53a280",
        "ultimate.npz": "73d13677",
    }
}
GAMES = {"4": {"go": "fd24392a", "hex": "201a6a81"}}
GO_OF_EDITION_3 = Path(__file__).parents[1] / "stored" / "format-2" / "0.4" / "go.onnx"


def constants_of(content):
    stored = onnx.load_model_from_string(content).graph.initializer
    return {each.name: numpy_helper.to_array(each) for each in stored}


def distance_from_a_tie(content):
    """How near, in steps, any sum of an activation and a block's change comes to a half."""
    constants = constants_of(content)
    levels = np.arange(256, dtype=np.float32)
    kept = levels * constants["step"]
    added = (levels - constants["middle"]) * constants["wide_step"]
    sums = (kept[:, None] + added) / constants["step"]
    return abs(sums % 1 - 0.5).min()


def test_other_weights_need_another_edition():
    found = {path.name: file_digest(path)[:8] for path in SHIPPED.iterdir()}
    assert found == WEIGHTS[MASTER_EDITION]


def test_the_table_never_changes_since_it_has_no_edition():
    assert file_digest(SHIPPED_TABLE).startswith("cf01e6e8")


@pytest.mark.parametrize(("game", "file"), [("go", "go.onnx"), ("gomoku", "five.npz")])
def test_master_is_spelled_with_the_digest_of_its_weights(game, file):
    spec = parse_player("master:nodes=9", PRESETS[game])
    weights = WEIGHTS[MASTER_EDITION][file]
    assert str(spec) == f"master:edition={MASTER_EDITION},nodes=9,weights={weights}"


def test_that_spelling_names_the_same_player():
    spec = parse_player("master", PRESETS["hex"])
    assert parse_player(str(spec), PRESETS["hex"]) == spec


def test_a_spelling_with_other_weights_is_refused():
    with pytest.raises(UsageError, match="not weights=01234567"):
        connectgen.generate("hex", 1, player="master:weights=01234567")


@pytest.mark.slow
@pytest.mark.parametrize("game", ["go", "hex"])
def test_other_games_on_the_default_board_need_another_edition(game):
    arguments = {"game": game, "player": "master", "opening": 2, "games": 3}
    assert checksum(arguments) == GAMES[MASTER_EDITION][game]


@pytest.mark.parametrize("game", ["go", "hex"])
def test_no_residual_sum_of_a_shipped_network_is_a_tie(game):
    assert distance_from_a_tie((SHIPPED / f"{game}.onnx").read_bytes()) > 0.09


@pytest.mark.slow
def test_no_residual_sum_of_a_new_network_is_a_tie():
    pytest.importorskip("torch")
    from connectgen.learning.net.graph import to_onnx
    from connectgen.learning.net.tower import Tower
    from connectgen.players.model_file import Header

    content = to_onnx(Tower(8, 4, 1, False), Header("net", PRESETS["connect4"]))
    assert distance_from_a_tie(content) > 0.09


def test_the_check_for_ties_finds_those_of_edition_3():
    assert distance_from_a_tie(GO_OF_EDITION_3.read_bytes()) < 0.001


@pytest.mark.slow
def test_a_network_from_before_its_games_hints_still_plays():
    old = f"master:path={GO_OF_EDITION_3}"
    games = connectgen.generate("go", 10, player_x=3, player_o=old, seed=1)
    assert games["result"].to_pylist().count(-1) >= 9
