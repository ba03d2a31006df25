"""Writing a `Tower` as an ONNX file, and reading it back to train on.

The file holds only numbers and ONNX's standard operators, and its graph is written below in ONNX's
own text syntax.

The tower's convolutions are *quantised*: they run on bytes, which is up to three times as fast. A
byte counts *steps* of a fixed size, up from a zero point. The heads stay in floats, and are
convolutions too, since a matrix product could round differently in batches of different sizes.
"""

import numpy as np
import onnx
import torch
from onnx import numpy_helper

from connectgen.core.batch import Array
from connectgen.core.version import KEY
from connectgen.games.playing.planes import X_TO_MOVE
from connectgen.learning.net.tower import CEILING, Tower
from connectgen.players.model_file import Header
from connectgen.players.net import LEAD_WEIGHT
from connectgen.players.onnx_file import CHECKSUM, checksum_of

LARGEST_WEIGHT = 63  # not 127, whose sums overflow on processors with AVX2 and no VNNI
STEP = CEILING / 255  # of an activation
# A block's change has a wider step. At 8/5, a residual sum is a whole number of fifths of a step,
# and so never a half, which Arm rounds up and x86 rounds to even.
WIDE_RATIO = 1.6
HEADS = ("by_cell", "hidden", "by_board")  # the tower's layers that are stored as floats
LEAST_RANGE = 1e-4  # of a filter's weights, so that one of zeros still has a scale

# Residual block n: convolutions a and b, whose result is added to the block's input. Quantising
# with a zero point of 0 cuts off what is negative, and so serves as the ReLU.
_BLOCK = """
    inner{n} = QLinearConv <pads = [1, 1, 1, 1]> (
        x{n}, step, zero, w{a}, scale{a}, signed_zero, step, zero, b{a})
    change{n} = QLinearConv <pads = [1, 1, 1, 1]> (
        inner{n}, step, zero, w{b}, scale{b}, signed_zero, wide_step, middle, b{b})
    kept{n} = DequantizeLinear (x{n}, step, zero)
    added{n} = DequantizeLinear (change{n}, wide_step, middle)
    sum{n} = Add (kept{n}, added{n})
    x{next} = QuantizeLinear (sum{n}, step, zero)
"""
# The value in a game that is counted, as `Tower` computes it: the mover's lead follows from who
# will own each cell and from O's bonus, and then moves the odds of the result.
_COUNTED_VALUE = """
    owners = Tanh (owner_odds)
    mean_owner = GlobalAveragePool (owners)
    share = Flatten (mean_owner)
    board = Shape <start = 1> (cells)
    cell_count = Cast <to = 1> (board)
    area = Mul (share, cell_count)
    corner = Slice (planes, corner_from, corner_to, corner_axes)
    is_x = Flatten (corner)
    twice = Add (is_x, is_x)
    mover = Sub (twice, one)
    given = Mul (mover, bonus)
    points = Sub (area, given)
    side = Sqrt (cell_count)
    lead = Div (points, side)
    root = Add (certainty, one)
    sureness = Mul (root, root)
    counted = Mul (lead, sureness)
    odds = Add (guess, counted)
    result = Tanh (odds)
    size = Softsign (lead)
    of_result = Mul (result, result_weight)
    of_lead = Mul (size, lead_weight)
    column = Add (of_result, of_lead)
"""
# The whole network: the stem, the blocks, a head for each cell and a head for the whole board.
_GRAPH = """
<ir_version: 9, opset_import: ["" : 18]>
tower (float[n, {planes}, rows, columns] planes, float[1] bonus)
    => (float[n, moves] logits, float[n] value) {{
    flags = QuantizeLinear (planes, one, zero)
    x0 = QLinearConv <pads = [1, 1, 1, 1]> (
        flags, one, zero, w0, scale0, signed_zero, step, zero, b0)
    {blocks}
    features = DequantizeLinear (x{last}, step, zero)
    by_cell = Conv (features, by_cell_weight, by_cell_bias)
    grid, owner_odds = Split <axis = 1, num_outputs = 2> (by_cell)
    cells = Flatten (grid)
    mean = GlobalAveragePool (features)
    most = GlobalMaxPool (features)
    pooled = Concat <axis = 1> (mean, most)
    hidden = Conv (pooled, hidden_weight, hidden_bias)
    active = Relu (hidden)
    by_board = Conv (active, by_board_weight, by_board_bias)
    whole = Flatten (by_board)
    passing, guess, certainty = Split <axis = 1, num_outputs = 3> (whole)
    logits = Concat <axis = 1> (cells, passing)
    {value}
    value = Squeeze (column, axis_1)
}}
"""
_CONSTANTS = {
    "zero": np.uint8(0),
    "middle": np.uint8(128),
    "signed_zero": np.int8(0),
    "one": np.float32(1),
    "step": np.float32(STEP),
    "wide_step": np.float32(STEP * WIDE_RATIO),
    "result_weight": np.float32(1 - LEAD_WEIGHT),
    "lead_weight": np.float32(LEAD_WEIGHT),
    "axis_1": [1],
    "corner_from": [X_TO_MOVE, 0, 0],
    "corner_to": [X_TO_MOVE + 1, 1, 1],
    "corner_axes": [1, 2, 3],
}


def _convolutions(tower: Tower) -> list[tuple[torch.Tensor, torch.Tensor, float]]:
    """Return each quantised convolution's weights and biases, and the size of its input's step."""
    assert tower.stem.bias is not None
    inner = [(tower.kernel(layer), bias, STEP) for layer, bias in enumerate(tower.biases)]
    return [(tower.stem.weight, tower.stem.bias, 1.0), *inner]


def to_onnx(tower: Tower, header: Header) -> bytes:
    """Return the bytes of a tower's file, with this header and a checksum."""
    # 1. Write the graph.
    count = len(tower.kernels) // 2
    blocks = (_BLOCK.format(n=n, next=n + 1, a=2 * n + 1, b=2 * n + 2) for n in range(count))
    value = _COUNTED_VALUE if tower.counts else "column = Tanh (guess)"
    planes = tower.stem.in_channels
    text = _GRAPH.format(planes=planes, blocks="".join(blocks), last=count, value=value)

    # 2. Quantise each filter's weights by a scale of its own, and copy the heads as they are.
    arrays: dict[str, Array] = {name: np.array(value) for name, value in _CONSTANTS.items()}
    for layer, (weights, biases, step) in enumerate(_convolutions(tower)):
        exact = weights.numpy(force=True)
        scale = np.maximum(abs(exact).max(axis=(1, 2, 3)), LEAST_RANGE) / LARGEST_WEIGHT
        arrays[f"scale{layer}"] = scale
        arrays[f"w{layer}"] = np.round(exact / scale[:, None, None, None]).astype(np.int8)
        arrays[f"b{layer}"] = np.round(biases.numpy(force=True) / scale / step).astype(np.int32)
    for name, tensor in tower.state_dict().items():
        if name.startswith(HEADS):
            arrays[name.replace(".", "_")] = tensor.numpy(force=True)

    # 3. Join the two. The checksum's eight digits are the file's last bytes, and go in at the end.
    model = onnx.parser.parse_model(text)
    model.graph.initializer.extend(numpy_helper.from_array(arrays[name], name) for name in arrays)
    onnx.helper.set_model_props(model, {KEY: str(header), CHECKSUM: "00000000"})
    content: bytes = model.SerializeToString()
    return content[:-8] + checksum_of(content.rpartition(CHECKSUM.encode())[0])


@torch.no_grad()
def from_onnx(content: bytes, planes: int, counts: bool) -> Tower:
    """Rebuild a tower from its file, with its weights as they were rounded there.

    The tower takes `planes` planes, with weights of 0 for the last ones if the file has fewer.
    `counts` says whether its game is counted. Raises KeyError, ValueError or RuntimeError if the
    file holds another network.
    """
    stored = onnx.load_model_from_string(content).graph.initializer
    arrays = {each.name: torch.tensor(numpy_helper.to_array(each)) for each in stored}
    width, known_planes = arrays["w0"].shape[:2]
    new_weights = torch.zeros(width, planes - known_planes, 3, 3)
    arrays["w0"] = torch.cat([arrays["w0"], new_weights], dim=1)
    convolutions = sum(name.startswith("scale") for name in arrays)  # the stem, and two a block
    tower = Tower(planes, width, convolutions // 2, counts)
    for layer, (weights, biases, step) in enumerate(_convolutions(tower)):
        scale = arrays[f"scale{layer}"]
        weights.copy_(arrays[f"w{layer}"] * scale[:, None, None, None])
        biases.copy_(arrays[f"b{layer}"] * scale * step)
    for name, tensor in tower.state_dict().items():
        if name.startswith(HEADS):
            tensor.copy_(arrays[name.replace(".", "_")])
    return tower
