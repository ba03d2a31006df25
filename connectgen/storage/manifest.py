"""What a dataset is and where it came from. Players are only text here: nothing is run."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import DataError, UsageError, reporting
from connectgen.core.version import ENGINE_VERSION, FORMAT_VERSION, VERSION, check_format_version
from connectgen.games.registry import UnknownGame, rules_from_json
from connectgen.games.spec import Rules
from connectgen.selfplay.settings import Settings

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
    opening: int  # with `openings`, the longest of them
    paired: bool = False
    openings: str = ""  # the digest of an openings file
    targets: bool = False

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

    @classmethod
    def of(cls, settings: Settings, games: range) -> "Manifest":
        x, o = (tuple(map(str, side)) for side in (settings.players_x, settings.players_o))
        openings = settings.openings
        run = Run(
            VERSION, ENGINE_VERSION, settings.seed, games.start, len(games), x, o,
            openings.longest if openings else settings.opening, settings.paired,
            openings.digest if openings else "", settings.targets,
        )  # fmt: skip
        return cls(len(games), settings.rules, (run,))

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
        runs, offset = [], 0
        for run in self.runs:
            low, high = max(first - offset, 0), min(first + count - offset, run.count)
            if low < high:
                runs.append(replace(run, start=run.start + low, count=high - low))
            offset += run.count
        kept = tuple(runs) if self.intact else self.runs
        return replace(self, count=count, runs=kept, part_size=None, code="")

    def to_json(self) -> dict[str, Any]:
        optional = (
            *("resignations", "part_size", "imported", "mixed", "reordered", "ai_sides", "export"),
            "code",
        )
        return {
            "format_version": FORMAT_VERSION,
            "count": self.count,
            "rules": self.rules.to_json() if self.rules else None,
            "runs": [run.to_json() for run in self.runs],
            **{key: getattr(self, key) for key in optional if getattr(self, key)},
        }

    def to_bytes(self) -> bytes:
        return json.dumps(self.to_json()).encode() + b"\n"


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
        rules = stored.get("rules")
        return Manifest(
            _field(stored, "count", int),
            None if rules is None else rules_from_json(rules),
            tuple(_run_from_json(run) for run in _field(stored, "runs", list, [])),
            _field(stored, "resignations", bool, False),
            _field(stored, "part_size", int, 0) or None,
            _field(stored, "imported", bool, False),
            _field(stored, "mixed", bool, False),
            _field(stored, "reordered", bool, False),
            _field(stored, "ai_sides", str, ""),
            _field(stored, "export", dict, {}) or None,
            _field(stored, "code", str, ""),
        )
    except UnknownGame as error:
        raise DataError(f"{place} holds an {error}") from None
    except UsageError as error:
        raise DataError(f"{place}: the manifest is damaged: {error}") from None


def _run_from_json(stored: Any) -> Run:
    return Run(
        _field(stored, "version", str),
        _field(stored, "engine_version", int),
        _field(stored, "seed", int),
        _field(stored, "start", int),
        _field(stored, "count", int),
        tuple(map(str, _field(stored, "players_x", list))),
        tuple(map(str, _field(stored, "players_o", list))),
        _field(stored, "opening", int, 0),
        _field(stored, "paired", bool, False),
        _field(stored, "openings", str, ""),
        _field(stored, "targets", bool, False),
    )


def _field(stored: Any, key: str, kind: type, default: Any = None) -> Any:
    value: Any = stored.get(key, default) if isinstance(stored, dict) else None
    if type(value) is not kind or (isinstance(value, int) and not 0 <= value < 2**62):
        raise UsageError(f"{key!r} is missing or invalid")
    return value
