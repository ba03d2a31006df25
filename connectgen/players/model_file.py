"""Model files: `.npz` archives of arrays, with a JSON header. Nothing is unpickled."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import DataError, UsageError, reporting
from connectgen.core.version import FORMAT_VERSION, KEY, check_format_version
from connectgen.games.registry import UnknownGame, rules_from_json
from connectgen.games.spec import Rules

MAX_BYTES = 512 << 20  # unpacked


@dataclass(frozen=True)
class Model:
    kind: str
    rules: Rules
    arrays: dict[str, Array]
    name: str = "the model"
    command: str = ""  # that makes it again

    def array(
        self, key: str, shape: tuple[int, ...] | None = None, kind: type = np.float32
    ) -> Array:
        """An array that is safe to hand to a kernel."""
        found = self.arrays.get(key)
        if found is None or found.dtype != kind or shape not in (None, found.shape):
            raise DataError(f"{self.name} is damaged: {key} is missing or of the wrong shape")
        if not np.isfinite(found).all():
            raise DataError(f"{self.name} is damaged: {key} holds values that are not finite")
        return np.ascontiguousarray(found)

    def to_bytes(self) -> bytes:
        header = {
            "format_version": FORMAT_VERSION,
            "kind": self.kind,
            "rules": self.rules.to_json(),
        }
        header |= {"command": self.command} if self.command else {}
        archive = io.BytesIO()
        members = {KEY: np.array(json.dumps(header)), **self.arrays}
        np.savez_compressed(archive, **members)  # type: ignore[arg-type]
        return archive.getvalue()


def read_model(path: Path, digest: str) -> bytes:
    with reporting(DataError, f"read the model {path}"):
        if path.stat().st_size > MAX_BYTES:
            raise DataError(f"{path} is over the limit of {MAX_BYTES >> 20} MB for a model")
        content = path.read_bytes()
    if digest and digest != hashlib.sha256(content).hexdigest():
        raise DataError(f"{path} has changed since the run began")
    return content


def load_model(
    path: Path,
    kind: str,
    rules: Rules,
    digest: str = "",
    suits: Callable[[Rules], bool] | None = None,
) -> Model:
    """Load a model, which must be of this kind, and have any digest given.

    It must be for these very rules, unless `suits` says which others will do.
    """
    content = read_model(path, digest)
    try:
        model = _unpack(content, str(path))
    except UnknownGame as error:
        raise DataError(f"{path} is for an {error}") from None
    except (
        ValueError, KeyError, TypeError, EOFError, RuntimeError, MemoryError,
        zipfile.BadZipFile, zlib.error,
    ) as error:  # fmt: skip
        raise DataError(f"{path} is not a model from connectgen train ({error})") from None

    if model.kind != kind:
        raise UsageError(f"{path} holds a {model.kind} model, not a {kind}")
    if model.rules != rules and not (suits and suits(model.rules)):
        raise UsageError(f"{path} was trained for {model.rules}, and cannot play {rules}")
    return model


def _unpack(content: bytes, name: str) -> Model:
    unpacked = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist())
    if unpacked > MAX_BYTES:
        raise DataError(f"{name} is over the limit of {MAX_BYTES >> 20} MB for a model")
    with np.load(io.BytesIO(content), allow_pickle=False) as archive:
        header = json.loads(str(archive[KEY]))
        check_format_version(header["format_version"], name)
        arrays = {key: np.asarray(archive[key]) for key in archive.files if key != KEY}
    return Model(str(header["kind"]), rules_from_json(header["rules"]), arrays, name)
