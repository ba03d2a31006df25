"""Loading an ONNX file safely, and the checksum that a file from `train net` ends with.

ONNX would not notice a changed weight. So the last entry of such a file's metadata, and with it
the last bytes of the file, is a CRC-32 of all that comes before the entry's key.
"""

import os
import zlib
from functools import lru_cache
from pathlib import Path
from typing import Any

from connectgen.core.errors import DataError, RunError, UsageError, require_extra
from connectgen.core.version import KEY
from connectgen.players.model_file import read_model

CHECKSUM = "connectgen crc32"  # the key of that entry
_CHECKSUM_TAG = b"\x12\x08"  # what protobuf writes between that key and its eight digits


def open_session(path: Path, digest: str = "", device: str = "cpu") -> Any:
    """Load an ONNX file, and refuse one that is damaged or cannot run on this device.

    It is loaded from its bytes, so it can name no other file, and no operator but the runtime's.
    """
    require_extra("onnxruntime", "onnx", "a network")
    content = read_model(path, digest)
    if _check_checksum(content, path):
        return _shared_session(content, path, device)
    session = _new_session(content, path, device)
    if KEY in _metadata(session, path):
        raise DataError(f"{path} is damaged, or was changed after train net: it has no checksum")
    return session


@lru_cache(maxsize=4)
def _shared_session(content: bytes, path: Path, device: str) -> Any:
    """Return the session of a file from `train net`, which takes longer to load than to ask."""
    session = _new_session(content, path, device)
    _metadata(session, path)
    return session


def _new_session(content: bytes, path: Path, device: str) -> Any:
    """Hand a model to the runtime."""
    import onnxruntime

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
    options.log_severity_level = 4  # fatal errors only, since we report the others ourselves
    # Weights in other files are looked for in a folder that can hold none.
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
    """Return the CRC-32 of some bytes, as eight hexadecimal digits."""
    return b"%08x" % zlib.crc32(content)
