"""The seam between the search and a network: planes in, logits and values out."""

import math
import os
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import DataError, RunError, UsageError, require_extra
from connectgen.core.version import KEY
from connectgen.engine.cells import transposed_cells
from connectgen.engine.planes import X_TO_MOVE, plane_shape
from connectgen.games.spec import Rules
from connectgen.jit.rng import constant_keys
from connectgen.players.model_file import Header, read_model, reading_model
from connectgen.players.python import Blaming, users_function
from connectgen.players.spec import PlayerSpec

NET, CHECKSUM = "net", "connectgen crc32"  # the kind of model, and the last key of its metadata
CACHE_BYTES = 8 << 20
_INPUT_TYPES = {"tensor(float)": "f4", "tensor(float16)": "f2", "tensor(double)": "f8"}


class _Cache:
    """A network's latest answers, by a 64-bit Zobrist hash of their planes."""

    def __init__(self, rules: Rules) -> None:
        size = CACHE_BYTES // (4 * (rules.cells + 1)) | 1
        self.by_input = constant_keys(math.prod(plane_shape(rules, True)))
        self.keys, self.values = np.zeros(size, np.int64), np.zeros(size, np.float32)
        self.logits = np.zeros((size, rules.cells + 1), np.float32)


class Evaluator:
    def __init__(self, spec: PlayerSpec, rules: Rules) -> None:
        self.name, self.moves = spec["fn"] or spec["path"], rules.cells + 1
        self.rules, self.header = rules, cast(Header | None, None)  # only `train net` writes one
        if spec["fn"]:
            self.function = users_function(spec)
            return
        self.session = open_session(Path(spec["path"]), spec.digest, spec["device"])
        self.header = header_of(self.session, self.name, rules)
        if self.header:  # no bound method as `function`: that cycle would keep old caches in memory
            self.cache = _Cache(rules)
        else:
            self.function = _users_model(self.session, self.name, rules)

    def _recall(self, planes: Array) -> Any:
        """A search meets many positions again that the search of the move before has met."""
        cache = self.cache
        keys = planes.reshape(len(planes), -1).astype(np.int64) @ cache.by_input
        keys ^= np.float64(self.rules.teaching.bonus).view(np.int64)
        slots = keys % len(cache.keys)
        logits, values = cache.logits[slots], cache.values[slots]
        if len(new := np.flatnonzero(cache.keys[slots] != keys)):
            logits[new], values[new] = self._ask_ours(planes[new])
            slots, first = np.unique(slots[new], return_index=True)
            kept = new[first]
            cache.keys[slots], cache.logits[slots] = keys[kept], logits[kept]
            cache.values[slots] = values[kept]
        return logits, values

    def _ask_ours(self, planes: Array) -> Any:
        if not self.rules.teaching.transposed:
            return self._run(planes)
        logits, values = np.empty((len(planes), self.moves), "f4"), np.empty(len(planes), "f4")
        is_x = planes[:, X_TO_MOVE, 0, 0] > 0
        if len(rows := np.flatnonzero(is_x)):
            logits[rows], values[rows] = self._run(planes[rows])
        if len(rows := np.flatnonzero(~is_x)):
            cells = transposed_cells(*planes.shape[2:])
            logits[rows[:, None], cells], values[rows] = self._run(planes[rows].swapaxes(2, 3))
        return logits, values

    def _run(self, planes: Array) -> Any:
        bonus = np.array([self.rules.teaching.bonus], np.float32)
        return self.session.run(None, {"planes": planes, "bonus": bonus})

    def __call__(self, planes: Array) -> tuple[Array, Array]:
        """Both answers come flat. The search checks their numbers, which is quicker there."""
        with Blaming(self.name):
            answer = self._recall(planes) if self.header else self.function(planes)
            is_pair = isinstance(answer, tuple | list) and len(answer) == 2
            arrays = [_as_array(each) for each in answer] if is_pair else []
        if not arrays:
            raise RunError(f"{self.name} must return (logits, value), not {type(answer).__name__}")
        (logits, values), count = arrays, len(planes)
        if logits.shape != (count, self.moves) or values.shape not in ((count,), (count, 1)):
            raise RunError(
                f"{self.name} returned the shapes {logits.shape} and {values.shape}, but must "
                f"return {(count, self.moves)} and {(count,)}: a logit for each cell and one for "
                "the pass, and a value"
            )
        return logits.ravel(), values.ravel()

    def blame(self, logits: Array, values: Array) -> RunError:
        """For answers that the search has refused."""
        if not logits.max() < np.inf or np.isnan(values).any():
            return RunError(f"{self.name} returned NaN or infinity")
        return RunError(
            f"{self.name} returned a value of size {abs(values).max():g}, out of the range from "
            "-1 to 1: end the value head with tanh"
        )


def _as_array(tensor: Any) -> Array:
    plain = tensor.detach().cpu().float() if hasattr(tensor, "detach") else tensor  # PyTorch's
    return np.ascontiguousarray(plain, np.float32)


def open_session(path: Path, digest: str = "", device: str = "cpu") -> Any:
    """Loaded from its bytes, so it can name no other file, and no operator but the runtime's."""
    require_extra("onnxruntime", "onnx", "a network")
    import onnxruntime

    provider = f"{device.upper()}ExecutionProvider"
    if provider not in onnxruntime.get_available_providers():
        raise UsageError("device=cuda needs a GPU, and onnxruntime-gpu in place of onnxruntime")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # each worker has one core
    options.log_severity_level = 4
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", os.devnull
    )
    content = read_model(path, digest)
    try:
        session = onnxruntime.InferenceSession(content, options, [provider], enable_fallback=0)
    except Exception as error:
        cause = str(error).partition("\n")[0][-200:]
        if os.devnull in str(error) or "external" in str(error).lower():
            raise DataError(
                f"{path} keeps its weights in another file, and they must be in the one file: "
                "export it with torch.onnx.export(..., external_data=False)"
            ) from None
        raise DataError(f"{path} is not an ONNX model that loads on {device}: {cause}") from None
    if provider not in session.get_providers():
        raise RunError(
            f"ONNX Runtime could not start CUDA, and would run {path} on the CPU: check that its "
            "CUDA and cuDNN libraries are installed, or use device=cpu"
        )
    signed, _, checksum = content.rpartition(CHECKSUM.encode())
    if KEY in session.get_modelmeta().custom_metadata_map and checksum[2:] != checksum_of(signed):
        raise DataError(f"{path} is damaged, or was changed after train net: it fails its checksum")
    return session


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
    inputs, outputs = session.get_inputs(), session.get_outputs()
    if (len(inputs), len(outputs)) != (1, 2):
        raise UsageError(f"{path} must have one input, the planes, and two outputs: logits, value")
    shape, wanted = inputs[0].shape, plane_shape(rules)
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
