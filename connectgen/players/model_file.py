"""Model files: a JSON header, and arrays in an `.npz` archive.

The *header* says what kind of model a file holds, and for which rules. A network from `train net`
has the same header inside its ONNX file. A file may come from anyone, so all of it is checked, and
nothing is unpickled.
"""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import ConnectgenError, DataError, UsageError, reporting
from connectgen.core.version import KEY, check_format_version
from connectgen.games.registry import UnknownGame, rules_from_json
from connectgen.games.spec import Rules

MAX_MEGABYTES = 512  # of a model, whether packed or unpacked
MAX_BYTES = MAX_MEGABYTES << 20
SUREST = 0.999  # the largest value that is not a proof
# What numpy, zipfile and json raise for a file that they cannot read.
_DAMAGE = (
    ValueError,
    KeyError,
    TypeError,
    EOFError,
    OSError,
    RuntimeError,
    MemoryError,
    zipfile.BadZipFile,
    zlib.error,
)


class Calibration(NamedTuple):
    """A logistic curve for each stage of a game, from a search's values to expected results.

    A *stage* is the number of plies played, divided by the number of cells. Between two stages, the
    curves are interpolated.
    """

    stages: tuple[float, ...] = (0.0,)
    slopes: tuple[float, ...] = (1.0,)  # all positive, so that the order of moves stays
    leads: tuple[float, ...] = (0.0,)  # X's advantage, added for X and subtracted for O

    def applied(self, values: Array, stage: Array, signs: Array) -> Array:
        """Return the expected results for these values. 1, -1 and NaN stay as they are.

        A value's sign in `signs` is 1 if it is X's, -1 if it is O's, and 0 if that is not settled.
        """
        slope = np.interp(stage, self.stages, self.slopes)
        lead = np.interp(stage, self.stages, self.leads)
        odds = slope * np.arctanh(values.clip(-SUREST, SUREST)) + signs * lead
        return np.where(abs(values) < 1, np.tanh(odds).clip(-SUREST, SUREST), values)

    @classmethod
    def from_json(cls, stored: dict[str, list[float]]) -> Self:
        """Read a calibration from a header, or raise ValueError if it could not be applied."""
        numbers = np.array([stored[key] for key in cls._fields], float)
        if numbers.ndim == 2 and numbers.size and np.isfinite(numbers).all():
            calibration = cls(*map(tuple, numbers.tolist()))
            if min(calibration.slopes) > 0:
                return calibration
        raise ValueError("its calibration is damaged")


class Header(NamedTuple):
    """What a model file says about itself. `str()` gives the JSON that the file holds."""

    kind: str  # such as "qtable" or "net"
    rules: Rules  # that it was trained for
    command: str = ""  # that trains it again
    calibration: Calibration | None = None

    @classmethod
    def parse(cls, text: str, name: str) -> Self:
        """Read the header of the file `name`. Call this inside `reading_model`."""
        stored = json.loads(text)
        check_format_version(stored["format_version"], name)
        calibration = None
        if "calibration" in stored:
            calibration = Calibration.from_json(stored["calibration"])
        rules = rules_from_json(stored["rules"])
        return cls(str(stored["kind"]), rules, str(stored.get("command", "")), calibration)

    def __str__(self) -> str:
        stored = {
            "format_version": self.rules.format_version,
            "kind": self.kind,
            "rules": self.rules.to_json(),
        }
        if self.command:
            stored["command"] = self.command
        if self.calibration:
            stored["calibration"] = self.calibration._asdict()
        return json.dumps(stored)

    def require(
        self, name: str, kind: str, rules: Rules, suits: Callable[[Rules], bool] | None
    ) -> None:
        """Refuse a model of another kind, or for other rules unless `suits` accepts those.

        A model never serves another variant than its own, whatever `suits` says.
        """
        if self.kind != kind:
            raise UsageError(f"{name} holds a {self.kind} model, not a {kind}")
        is_same_variant = self.rules.variants == rules.variants
        if self.rules != rules and not (is_same_variant and suits and suits(self.rules)):
            raise UsageError(f"{name} was trained for {self.rules}, and cannot play {rules}")


@dataclass(frozen=True)
class Model:
    """The contents of a model file: its header, and its arrays by name."""

    header: Header
    arrays: dict[str, Array]
    name: str = "the model"  # for errors

    def array(
        self, key: str, shape: tuple[int, ...] | None = None, kind: type = np.float32
    ) -> Array:
        """Return one of the arrays, checked so that it is safe to hand to a kernel."""
        found = self.arrays.get(key)
        if found is None or found.dtype != kind or shape not in (None, found.shape):
            raise DataError(f"{self.name} is damaged: {key} is missing or of the wrong shape")
        if not np.isfinite(found).all():
            raise DataError(f"{self.name} is damaged: {key} holds values that are not finite")
        return np.ascontiguousarray(found)

    def to_bytes(self) -> bytes:
        """Return the model as the bytes of its file."""
        archive = io.BytesIO()
        members = {KEY: np.array(str(self.header)), **self.arrays}
        np.savez_compressed(archive, **members)  # type: ignore[arg-type]
        return archive.getvalue()


def read_model(path: Path, digest: str) -> bytes:
    """Return a model file's bytes. Refuse one that is too large, or unlike a given SHA-256."""
    with reporting(DataError, f"read the model {path}"):
        if path.stat().st_size > MAX_BYTES:
            raise DataError(f"{path} is over the limit of {MAX_MEGABYTES} MB for a model")
        content = path.read_bytes()
    if digest and digest != hashlib.sha256(content).hexdigest():
        raise DataError(f"{path} has changed since the run began")
    return content


@contextmanager
def reading_model(name: str) -> Iterator[None]:
    """Turn whatever a damaged or foreign file causes into one DataError."""
    try:
        yield
    except UnknownGame as error:
        raise DataError(f"{name} is for an ", *error.args) from None
    except _DAMAGE as error:
        cause = error.args if isinstance(error, ConnectgenError) else [str(error)]
        raise DataError(
            f"{name} is damaged, or is not a model from connectgen train (", *cause, ")"
        ) from None


def load_model(
    path: Path,
    kind: str,
    rules: Rules,
    digest: str = "",
    suits: Callable[[Rules], bool] | None = None,
) -> Model:
    """Load a model, which must be of this kind and suit these rules.

    A `digest`, if given, must be the file's SHA-256. `suits` is asked about the rules that the
    model was trained for, if they differ from these.
    """
    content = io.BytesIO(read_model(path, digest))
    name = str(path)
    with reading_model(name):
        members = zipfile.ZipFile(content)
        if sum(member.file_size for member in members.infolist()) > MAX_BYTES:
            raise DataError(f"{name} is damaged, or over the limit of {MAX_MEGABYTES} MB")
        # numpy would parse an array's header before its checksum is reached.
        if members.testzip():
            raise DataError(f"{name} is damaged: it fails its checksum")
        content.seek(0)
        with np.load(content, allow_pickle=False) as archive:
            header = Header.parse(str(archive[KEY]), name)
            arrays = {key: np.asarray(archive[key]) for key in archive.files if key != KEY}
    header.require(name, kind, rules, suits)
    return Model(header, arrays, name)
