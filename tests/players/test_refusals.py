"""Models and keys that cannot give right answers get one clear error."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from helpers import CONNECT4, ROOT, TICTACTOE, VARIANTS, linear_network, manifest_of, save_onnx

import connectgen
from connectgen import DataError, RunError, UsageError
from connectgen.core.version import KEY
from connectgen.players.evaluators import open_evaluator
from connectgen.players.identity import SHIPPED
from connectgen.players.model_file import Header, Model, load_model
from connectgen.players.onnx_file import open_session
from connectgen.players.registry import require_memory
from connectgen.players.spec import parse_player

PLANES = np.random.default_rng(0).integers(2, size=(5, 8, 6, 7)).astype("f4")


def softmax(logits):
    return np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)


def with_head(head):
    def evaluate(planes):
        logits, value = linear_network(CONNECT4)(planes)
        return head(logits), value

    return connectgen.Net(evaluate)


def softmax_of_cells(logits):
    return np.pad(softmax(logits[:, :-1]), ((0, 0), (0, 1)), constant_values=-np.inf)


def softmax_in_half_precision(logits):
    return softmax(logits).astype("f2")


@pytest.mark.parametrize("head", [softmax, softmax_of_cells, softmax_in_half_precision])
def test_a_function_that_ends_in_a_softmax_is_refused(head):
    with pytest.raises(RunError, match="remove the softmax"):
        connectgen.generate("connect4", 1, player=with_head(head))


def test_a_file_that_ends_in_a_softmax_is_refused():
    save_onnx("net.onnx", CONNECT4)
    model = onnx.load("net.onnx")
    model.graph.node.append(onnx.helper.make_node("Softmax", ["logits"], ["policy"]))
    model.graph.output[0].name = "policy"
    onnx.save(model, "net.onnx")
    with pytest.raises(RunError, match="remove the softmax"):
        connectgen.generate("connect4", 1, player="net:path=net.onnx")


@pytest.mark.parametrize("head", [np.zeros_like, np.abs, lambda x: np.log(softmax(x))])
def test_logits_are_not_taken_for_probabilities(head):
    logits, _ = open_evaluator(parse_player(with_head(head)), CONNECT4)(PLANES, CONNECT4)
    np.testing.assert_equal(logits, head(linear_network(CONNECT4)(PLANES)[0]).ravel())


def test_cuda_is_refused_for_a_network_that_it_cannot_run():
    with pytest.raises(UsageError, match="leave out device=cuda"):
        connectgen.generate("hex", 1, player=f"net:path={SHIPPED}/hex.onnx,device=cuda")


def write_flipped(path, content, byte, bit):
    changed = bytearray(content)
    changed[byte] ^= 1 << bit
    path.write_bytes(changed)


def test_a_flipped_bit_in_the_metadata_of_our_network_is_called_damage():
    content = (SHIPPED / "hex.onnx").read_bytes()
    path = Path("net.onnx")
    start = content.index(KEY.encode()) - 5  # with the tags and lengths before the first key
    for byte in range(start, len(content)):
        write_flipped(path, content, byte, 7)  # the top bit makes text invalid
        with pytest.raises(DataError, match="is damaged"):
            open_session(path)


@pytest.mark.parametrize("text", [b"author", b"somebody", b"planes", b"batch"])
def test_broken_text_in_a_users_network_is_called_damage(text):
    path = Path("net.onnx")
    save_onnx(path, TICTACTOE, batch="batch")
    model = onnx.load(path)
    onnx.helper.set_model_props(model, {"author": "somebody"})
    path.write_bytes(model.SerializeToString().replace(text, b"\xff" + text[1:]))
    with pytest.raises(DataError, match="is damaged"):
        open_session(path)


@pytest.mark.slow
def test_a_flipped_bit_in_an_archive_is_called_damage_or_changes_nothing():
    model = Model(Header("mlp", TICTACTOE), {"weights": np.zeros(5000, np.float32)})
    content = model.to_bytes()
    path = Path("model.npz")
    for byte, bit in np.ndindex(len(content), 8):
        write_flipped(path, content, byte, bit)
        try:
            loaded = load_model(path, "mlp", TICTACTOE)
            weights = loaded.array("weights", (5000,))
        except DataError as error:
            assert "is damaged" in str(error)
        else:
            assert loaded.header == model.header
            assert not weights.any()


@pytest.mark.parametrize(
    ("player", "advice"),
    [
        ("master:nodes=1e12", "lower nodes"),
        (f"net:path={SHIPPED}/go.onnx,sims=1e7,batch=60000", "lower sims or batch"),
    ],
    ids=["master", "net"],
)
def test_trees_that_do_not_fit_name_the_players_own_keys(player, advice):
    spec = parse_player(player, VARIANTS["go"])
    with pytest.raises(UsageError, match=f"{advice}$"):
        require_memory([spec], VARIANTS["go"], workers=1)


def test_a_dataset_whose_players_have_a_key_that_is_refused_still_opens():
    stored = ROOT / "tests" / "stored" / "format-1"
    Path("games.csv").write_bytes((stored / "games.csv").read_bytes())
    manifest = json.loads((stored / "games.csv.manifest").read_text())
    manifest["runs"][0]["players_x"] = ["5:cleanup=false"]
    Path("games.csv.manifest").write_text(json.dumps(manifest))
    games = connectgen.read("games.csv")
    assert games["moves"] == connectgen.read(stored / "games.csv")["moves"]
    assert manifest_of(games)["runs"][0]["players_x"] == ["5:cleanup=false"]
