"""Model files: a JSON header, and arrays in an `.npz` archive. Nothing is unpickled."""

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
from connectgen.core.errors import DataError, UsageError, reporting
from connectgen.core.version import FORMAT_VERSION, KEY, check_format_version
from connectgen.games.registry import UnknownGame, rules_from_json
from connectgen.games.spec import Rules

MAX_BYTES = 512 << 20  # unpacked
SUREST = 0.999  # of the values that are not proven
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
    """Turns a search's values into expected results: a logistic curve for each stage of a game.

    Between the stages, which are plies for each cell of the board, the curves are interpolated.
    """

    stages: tuple[float, ...] = (0.0,)
    slopes: tuple[float, ...] = (1.0,)  # all positive, so that the order of moves stays
    leads: tuple[float, ...] = (0.0,)  # for X

    def applied(self, values: Array, plies: Array, cells: int) -> Array:
        """Proofs, which are 1 or -1, and NaN stay as they are."""
        slope, lead = (np.interp(plies / cells, self.stages, each) for each in self[1:])
        odds = slope * np.arctanh(values.clip(-SUREST, SUREST)) + lead * (1 - 2 * (plies & 1))
        return np.where(abs(values) < 1, np.tanh(odds).clip(-SUREST, SUREST), values)


class Header(NamedTuple):
    kind: str
    rules: Rules
    command: str = ""  # that makes it again
    calibration: Calibration | None = None

    @classmethod
    def parse(cls, text: str, name: str) -> Self:
        stored = json.loads(text)
        calibration = None
        check_format_version(stored["format_version"], name)
        if "calibration" in stored:
            numbers = np.array([stored["calibration"][key] for key in Calibration._fields], float)
            if numbers.ndim != 2 or not (
                numbers.size and np.isfinite(numbers).all() and numbers[1].min() > 0
            ):
                raise ValueError("its calibration is damaged")
            calibration = Calibration(*map(tuple, numbers.tolist()))
        rules = rules_from_json(stored["rules"])
        return cls(str(stored["kind"]), rules, str(stored.get("command", "")), calibration)

    def __str__(self) -> str:
        stored = {
            "format_version": FORMAT_VERSION,
            "kind": self.kind,
            "rules": self.rules.to_json(),
        }
        stored |= {"command": self.command} if self.command else {}
        return json.dumps(
            stored | ({"calibration": self.calibration._asdict()} if self.calibration else {})
        )

    def require(
        self, name: str, kind: str, rules: Rules, suits: Callable[[Rules], bool] | None
    ) -> None:
        """It must be for these very rules, unless `suits` says which others will do."""
        if self.kind != kind:
            raise UsageError(f"{name} holds a {self.kind} model, not a {kind}")
        if self.rules != rules and not (suits and suits(self.rules)):
            raise UsageError(f"{name} was trained for {self.rules}, and cannot play {rules}")


@dataclass(frozen=True)
class Model:
    header: Header
    arrays: dict[str, Array]
    name: str = "the model"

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
        archive = io.BytesIO()
        members = {KEY: np.array(str(self.header)), **self.arrays}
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


@contextmanager
def reading_model(name: str) -> Iterator[None]:
    """Turns whatever a damaged or foreign file causes into one error."""
    try:
        yield
    except UnknownGame as error:
        raise DataError(f"{name} is for an {error}") from None
    except _DAMAGE as error:
        raise DataError(
            f"{name} is damaged, or is not a model from connectgen train ({error})"
        ) from None


def load_model(
    path: Path,
    kind: str,
    rules: Rules,
    digest: str = "",
    suits: Callable[[Rules], bool] | None = None,
) -> Model:
    """Load a model, which must be of this kind, and have any digest given."""
    content = io.BytesIO(read_model(path, digest))
    name = str(path)
    with reading_model(name):
        members = zipfile.ZipFile(content)
        if sum(member.file_size for member in members.infolist()) > MAX_BYTES:
            raise DataError(f"{name} is damaged, or over the limit of {MAX_BYTES >> 20} MB")
        # numpy would parse an array's header before its checksum is reached.
        if members.testzip():
            raise DataError(f"{name} is damaged: it fails its checksum")
        content.seek(0)
        with np.load(content, allow_pickle=False) as archive:
            header = Header.parse(str(archive[KEY]), name)
            arrays = {key: np.asarray(archive[key]) for key in archive.files if key != KEY}
    header.require(name, kind, rules, suits)
    return Model(header, arrays, name)
