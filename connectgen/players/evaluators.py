"""The seam between the search and a network: planes in, logits and values out."""

import math
import os
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import DataError, RunError, UsageError, require_extra
from connectgen.core.version import KEY
from connectgen.games.playing.cells import transposed_cells
from connectgen.games.playing.planes import X_TO_MOVE, plane_shape
from connectgen.games.spec import Rules
from connectgen.jit.rng import constant_keys
from connectgen.players.model_file import Header, read_model, reading_model
from connectgen.players.python import Blaming, users_function
from connectgen.players.spec import PlayerSpec

# the kind of model, and the last key of its metadata
NET = "net"
CHECKSUM = "connectgen crc32"
CACHE_BYTES = 8 << 20
SOFTMAX_TOLERANCE = 0.01  # of a row's sum, which allows for the rounding of bfloat16
_CHECKSUM_TAG = b"\x12\x08"  # what protobuf writes between that key and its eight digits
_INPUT_TYPES = {"tensor(float)": "f4", "tensor(float16)": "f2", "tensor(double)": "f8"}


class Evaluator:
    """Asks the user's function, the user's model or a network of ours, and checks the answers."""

    def __init__(self, spec: PlayerSpec, rules: Rules) -> None:
        self.name = spec["fn"] or spec["path"]
        self.moves = rules.cells + 1
        self.header: Header | None = None  # only `train net` writes one
        self.has_answered = False
        if spec["fn"]:
            self.function = users_function(spec)
            return
        session = open_session(Path(spec["path"]), spec.digest, spec["device"])
        self.header = header_of(session, self.name, rules)
        self.function = (
            _OwnNetwork(session, rules) if self.header else _users_model(session, self.name, rules)
        )

    def set_rules(self, rules: Rules) -> None:
        if isinstance(self.function, _OwnNetwork):
            self.function.teaching = rules.teaching

    def __call__(self, planes: Array) -> tuple[Array, Array]:
        """Both answers come flat. The search checks their numbers, which is quicker there."""
        with Blaming(self.name):
            answer = self.function(planes)
            is_pair = isinstance(answer, tuple | list) and len(answer) == 2
            arrays = [_as_array(each) for each in answer] if is_pair else []
        if not arrays:
            raise RunError(f"{self.name} must return (logits, value), not {type(answer).__name__}")
        (logits, values) = arrays
        count = len(planes)
        if logits.shape != (count, self.moves) or values.shape not in ((count,), (count, 1)):
            raise RunError(
                f"{self.name} returned the shapes {logits.shape} and {values.shape}, but must "
                f"return {(count, self.moves)} and {(count,)}: a logit for each cell and one for "
                "the pass, and a value"
            )
        if not self.has_answered and not self.header and _are_probabilities(logits):
            raise RunError(
                f"{self.name} returned probabilities, and must return logits: remove the softmax "
                "from the end of its policy head, or take their logarithm"
            )
        self.has_answered = True  # a softmax shows in every batch, so one check is enough
        return logits.ravel(), values.ravel()

    def blame(self, logits: Array, values: Array) -> RunError:
        """For answers that the search has refused."""
        if not logits.max() < np.inf or np.isnan(values).any():
            return RunError(f"{self.name} returned NaN or infinity")
        return RunError(
            f"{self.name} returned a value of size {abs(values).max():g}, out of the range from "
            "-1 to 1: end the value head with tanh"
        )


def _are_probabilities(logits: Array) -> bool:
    """Whether every row looks like a softmax, over all moves or over the cells alone."""
    return any(
        (rows >= 0).all() and (abs(rows.sum(axis=1, dtype=float) - 1) < SOFTMAX_TOLERANCE).all()
        for rows in (logits, logits[:, :-1])
    )


class _OwnNetwork:
    """One from `train net`. It keeps its latest answers, by a 64-bit hash of their planes, since a
    search meets many positions that the search of the move before has met.
    """

    def __init__(self, session: Any, rules: Rules) -> None:
        self.session = session
        self.teaching = rules.teaching
        self.by_byte = constant_keys(-(-math.prod(plane_shape(rules, True)) // 8))
        size = CACHE_BYTES // (4 * (rules.cells + 1)) | 1
        self.keys = np.zeros(size, np.int64)
        self.values = np.zeros(size, np.float32)
        self.logits = np.zeros((size, rules.cells + 1), np.float32)

    def __call__(self, planes: Array) -> Any:
        keys = np.packbits(planes.reshape(len(planes), -1) > 0, axis=1) @ self.by_byte
        keys ^= np.float64(self.teaching.bonus).view(np.int64)
        slots = keys % len(self.keys)
        logits = self.logits[slots]
        values = self.values[slots]
        if len(new := np.flatnonzero(self.keys[slots] != keys)):
            logits[new], values[new] = self._ask(planes[new])
            slots, first = np.unique(slots[new], return_index=True)
            kept = new[first]
            self.keys[slots], self.logits[slots] = keys[kept], logits[kept]
            self.values[slots] = values[kept]
        return logits, values

    def _ask(self, planes: Array) -> Any:
        if not self.teaching.transposed:
            return self._run(planes)
        logits = np.empty((len(planes), self.logits.shape[1]), np.float32)
        values = np.empty(len(planes), np.float32)
        is_x = planes[:, X_TO_MOVE, 0, 0] > 0
        if len(rows := np.flatnonzero(is_x)):
            logits[rows], values[rows] = self._run(planes[rows])
        if len(rows := np.flatnonzero(~is_x)):
            cells = transposed_cells(*planes.shape[2:])
            logits[rows[:, None], cells], values[rows] = self._run(planes[rows].swapaxes(2, 3))
        return logits, values

    def _run(self, planes: Array) -> Any:
        bonus = np.array([self.teaching.bonus], np.float32)
        return self.session.run(None, {"planes": planes, "bonus": bonus})


def _as_array(tensor: Any) -> Array:
    plain = tensor.detach().cpu().float() if hasattr(tensor, "detach") else tensor  # PyTorch's
    return np.ascontiguousarray(plain, np.float32)


def open_session(path: Path, digest: str = "", device: str = "cpu") -> Any:
    """Load an ONNX file, and refuse one that is damaged or cannot run on this device.

    It is loaded from its bytes, so it can name no other file, and no operator but the runtime's.
    """
    require_extra("onnxruntime", "onnx", "a network")
    import onnxruntime

    content = read_model(path, digest)
    is_signed = _check_checksum(content, path)
    if device == "cuda" and b"QLinearConv" in content:
        raise UsageError(
            f"{path} has 8-bit convolutions, as every file from train net does, and CUDA cannot "
            "run those: leave out device=cuda"
        )
    provider = f"{device.upper()}ExecutionProvider"
    if provider not in onnxruntime.get_available_providers():
        raise UsageError("device=cuda needs a GPU, and onnxruntime-gpu in place of onnxruntime")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # each worker has one core
    options.log_severity_level = 4
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", os.devnull
    )
    try:
        session = onnxruntime.InferenceSession(content, options, [provider], enable_fallback=0)
    except Exception as error:
        cause = str(error).partition("\n")[0][-200:]
        if os.devnull in str(error) or "external" in str(error).lower():
            raise DataError(
                f"{path} keeps its weights in another file, and they must be in the one file: "
                "export it with torch.onnx.export(..., external_data=False)"
            ) from None
        raise DataError(
            f"{path} is damaged, or not an ONNX model that loads on {device}: {cause}"
        ) from None
    if provider not in session.get_providers():
        raise RunError(
            f"ONNX Runtime could not start CUDA, and would run {path} on the CPU: check that its "
            "CUDA and cuDNN libraries are installed, or use device=cpu"
        )
    if KEY in _metadata(session, path) and not is_signed:
        raise DataError(f"{path} is damaged, or was changed after train net: it has no checksum")
    return session


def _check_checksum(content: bytes, path: Path) -> bool:
    """Refuse a file whose checksum is wrong, and return whether it has one."""
    signed, key, checksum = content.rpartition(CHECKSUM.encode())
    if key and checksum != _CHECKSUM_TAG + checksum_of(signed):
        raise DataError(f"{path} is damaged, or was changed after train net: it fails its checksum")
    return bool(key)


def _metadata(session: Any, path: Path) -> dict[str, str]:
    """Return a model's metadata, and refuse the model if any text that we read of it is broken."""
    try:
        for tensor in (*session.get_inputs(), *session.get_outputs()):
            _ = tensor.name, tensor.shape  # the runtime decodes text only when it is asked for it
        return dict(session.get_modelmeta().custom_metadata_map)
    except UnicodeDecodeError:
        raise DataError(f"{path} is damaged: its metadata is not text") from None


def checksum_of(content: bytes) -> bytes:
    """A file from `train net` ends with this, since ONNX would not notice a changed weight."""
    return b"%08x" % zlib.crc32(content)


def header_of(session: Any, name: str, rules: Rules) -> Header | None:
    """That of a network from `train net`, which must suit these rules. Any other has none."""
    if (text := session.get_modelmeta().custom_metadata_map.get(KEY)) is None:
        return None
    with reading_model(name):
        header = Header.parse(text, name)
    header.require(name, NET, rules, rules.shares_networks)
    inputs = {each.name: each.shape[1:2] for each in session.get_inputs()}
    planes = plane_shape(rules, True)[0]
    if inputs != {"planes": [planes], "bonus": []} or len(session.get_outputs()) != 2:
        raise DataError(
            f"{name} does not take the {planes} planes that {rules.game} has: train it again"
        )
    return header


def _users_model(session: Any, path: str, rules: Rules) -> Callable[[Array], Any]:
    inputs = session.get_inputs()
    outputs = session.get_outputs()
    if (len(inputs), len(outputs)) != (1, 2):
        raise UsageError(f"{path} must have one input, the planes, and two outputs: logits, value")
    shape = inputs[0].shape
    wanted = plane_shape(rules)
    if len(shape) != 4 or any(
        isinstance(has, int) and has != needs for has, needs in zip(shape[1:], wanted, strict=True)
    ):
        raise UsageError(f"{path} takes planes of shape {shape[1:]}, but {rules} has {[*wanted]}")
    if isinstance(shape[0], int):
        raise UsageError(f"{path} takes only batches of {shape[0]}: export it with a dynamic axis")
    kind = _INPUT_TYPES.get(inputs[0].type)
    if not kind:
        raise UsageError(f"{path} takes {inputs[0].type}, and must take floating-point planes")
    return lambda planes: session.run(None, {inputs[0].name: planes.astype(kind, copy=False)})
