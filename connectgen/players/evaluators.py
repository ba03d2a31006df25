"""The seam between the search and a network: planes in, logits and values out."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import DataError, RunError, UsageError, require_extra
from connectgen.engine.planes import plane_shape
from connectgen.games.spec import Rules
from connectgen.players.model_file import read_model
from connectgen.players.python import Blaming, users_function
from connectgen.players.spec import PlayerSpec

_INPUT_TYPES = {"tensor(float)": "f4", "tensor(float16)": "f2", "tensor(double)": "f8"}


class Evaluator:
    def __init__(self, spec: PlayerSpec, rules: Rules) -> None:
        self.name, self.moves = spec["fn"] or spec["path"], rules.cells + 1
        self.function = users_function(spec) if spec["fn"] else _onnx_model(spec, rules)

    def __call__(self, planes: Array) -> tuple[Array, Array]:
        """Both answers come flat. The search checks their numbers, which is quicker there."""
        with Blaming(self.name):
            answer = self.function(planes)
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


def _onnx_model(spec: PlayerSpec, rules: Rules) -> Callable[[Array], Any]:
    """Loaded from its bytes, so it can name no other file, and no operator but the runtime's."""
    require_extra("onnxruntime", "onnx", "net:path")
    import onnxruntime

    path, provider = spec["path"], f"{spec['device'].upper()}ExecutionProvider"
    if provider not in onnxruntime.get_available_providers():
        raise UsageError("device=cuda needs a GPU, and onnxruntime-gpu in place of onnxruntime")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # each worker has one core
    options.log_severity_level = 4
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", os.devnull
    )
    content = read_model(Path(path), spec.digest)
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
            f"{path} is not an ONNX model that loads on {spec['device']}: {cause}"
        ) from None
    if provider not in session.get_providers():
        raise RunError(
            f"ONNX Runtime could not start CUDA, and would run {path} on the CPU: check that its "
            "CUDA and cuDNN libraries are installed, or use device=cpu"
        )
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
