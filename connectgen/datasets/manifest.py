"""What a dataset is and where it came from. Players are only text here: nothing is run."""

import json
from dataclasses import MISSING, asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import DataError, UsageError, reporting
from connectgen.core.version import (
    FORMAT_VERSION,
    KEY,
    check_format_version,
)
from connectgen.games.registry import UnknownGame, rules_from_json
from connectgen.games.spec import Rules

MAX_BYTES = 16 << 20


@dataclass(frozen=True)
class Run:
    version: str
    engine_version: int
    seed: int
    start: int
    count: int
    players_x: tuple[str, ...]
    players_o: tuple[str, ...]
    opening: int = 0  # with `openings`, the longest of them
    paired: bool = False
    openings: str = ""  # the digest of an openings file
    targets: bool = False
    balancer: str = ""  # the player that judged whether its openings were level
    redrawn: bool = False  # the default opening, which is drawn again if it ends the game

    def to_json(self) -> dict[str, Any]:
        return {
            key: value for key, value in asdict(self).items() if value is not False and value != ""
        }


@dataclass(frozen=True)
class Manifest:
    count: int
    rules: Rules | None = None
    runs: tuple[Run, ...] = ()
    resignations: bool = False
    part_size: int | None = None  # only at the top of a dataset folder
    imported: bool = False  # some games come from records, with their own results
    mixed: bool = False  # runs with different options were merged, so `rules` has only the first's
    reordered: bool = False  # a game's place says nothing about its run
    ai_sides: str = ""  # "x", "o" or both, where the original's report flagged a side as its AI
    export: dict[str, Any] | None = None  # for training rows, how they were made
    code: str = ""  # at the top of a folder, a digest of the files that its players ran

    @property
    def intact(self) -> bool:
        """Whether the games are those of `runs`, all of them and in order."""
        return sum(run.count for run in self.runs) == self.count and not self.reordered

    @property
    def first_id(self) -> int:
        return self.runs[0].start if len(self.runs) == 1 and self.intact else 0

    @property
    def has_openings(self) -> bool:
        return any(run.opening for run in self.runs)

    def openings_of(self, game_ids: Array) -> Array:
        """Each game's opening, for a file with no such column. For an unknown run, the longest."""
        openings = [min(run.opening, 1 << 14) for run in self.runs]
        most = max(openings, default=0)
        if not self.intact or not self.runs[1:]:
            return np.full(len(game_ids), most, np.int16)
        ends = np.cumsum([run.count for run in self.runs])
        return np.array([*openings, most], np.int16)[np.searchsorted(ends, game_ids, side="right")]

    def section(self, first: int, count: int) -> "Manifest":
        """The manifest of `count` games from position `first`."""
        runs = []
        offset = 0
        for run in self.runs:
            low = max(first - offset, 0)
            high = min(first + count - offset, run.count)
            if low < high:
                runs.append(replace(run, start=run.start + low, count=high - low))
            offset += run.count
        kept = tuple(runs) if self.intact else self.runs
        return replace(self, count=count, runs=kept, part_size=None, code="")

    def to_json(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "count": self.count,
            "rules": self.rules.to_json() if self.rules else None,
            "runs": [run.to_json() for run in self.runs],
            **{key: getattr(self, key) for key in _OPTIONAL if getattr(self, key)},
        }

    def to_bytes(self) -> bytes:
        return json.dumps(self.to_json()).encode() + b"\n"


_OPTIONAL = [each.name for each in fields(Manifest)[3:]]
_KINDS: dict[Any, type] = {
    tuple[str, ...]: list,
    int | None: int,
    dict[str, Any] | None: dict,
}  # as JSON has them


def read_manifest(path: Path) -> Manifest:
    with reporting(DataError, f"read {path}"), path.open("rb") as file:
        return parse_manifest(file.read(MAX_BYTES + 1), str(path))


def parse_manifest(text: bytes, place: str) -> Manifest:
    if len(text) > MAX_BYTES:
        raise DataError(f"{place}: the manifest is over the limit of {MAX_BYTES >> 20} MB")
    try:
        stored = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise DataError(f"{place}: the manifest is not valid JSON ({error})") from None
    return manifest_from_json(stored, place)


def manifest_from_json(stored: Any, place: str) -> Manifest:
    try:
        check_format_version(_field(stored, "format_version", int), place)
        rules = None if stored.get("rules") is None else rules_from_json(stored["rules"])
        runs = tuple(Run(**_checked(run, Run)) for run in _field(stored, "runs", list, []))
        return Manifest(rules=rules, runs=runs, **_checked(stored, Manifest))
    except UnknownGame as error:
        raise DataError(f"{place} holds an {error}") from None
    except UsageError as error:
        raise DataError(f"{place}: the manifest is damaged: {error}") from None


def _checked(stored: Any, record: type) -> dict[str, Any]:
    """The plain fields of a dataclass. One that has a default may be missing."""
    found = {}
    for each in fields(record):
        is_given = each.default is MISSING or each.name in stored
        if is_given and each.name not in ("rules", "runs"):
            value = _field(stored, each.name, _KINDS.get(each.type, each.type))
            found[each.name] = tuple(map(str, value)) if isinstance(value, list) else value
    return found


def _field(stored: Any, key: str, kind: Any, default: Any = None) -> Any:
    value: Any = stored.get(key, default) if isinstance(stored, dict) else None
    if type(value) is not kind or (isinstance(value, int) and not 0 <= value < 2**62):
        raise UsageError(f"{key!r} is missing or invalid")
    return value


def manifest_in(metadata: Any, name: str) -> Manifest | None:
    stored = (metadata.metadata or {}).get(KEY.encode())
    return None if stored is None else parse_manifest(stored, name)
