"""The manifest: what a dataset is, and which runs of self-play made it.

It is JSON, kept in a Parquet footer, beside a text file, or at the top of a folder. It may come
from anyone, so each field is checked as it is read. Players are only text here: nothing is run.
"""

import json
from dataclasses import MISSING, asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import DataError, UsageError, reporting
from connectgen.core.version import KEY, PLAIN_FORMAT_VERSION, check_format_version
from connectgen.games.registry import UnknownGame, rules_from_json
from connectgen.games.spec import Rules

MAX_BYTES = 16 << 20
MAX_NUMBER = 2**62  # whole numbers are below this, so that two can be added in 64 bits
MAX_OPENING = 1 << 14  # longer than any game, and small enough for a column of int16


@dataclass(frozen=True)
class Run:
    """One run of self-play, with all that is needed to play its games again."""

    version: str  # of connectgen
    engine_version: int
    seed: int
    start: int  # the number of its first game
    count: int
    players_x: tuple[str, ...]
    players_o: tuple[str, ...]
    opening: int = 0  # the plies that no player chose; with `openings`, the most
    paired: bool = False  # a match, which plays each opening from both sides
    openings: str = ""  # the digest of an openings file
    targets: bool = False  # the searches' values and policies were recorded
    balancer: str = ""  # the player that judged whether its openings were level
    redrawn: bool = False  # the default opening, which is drawn again if it ends the game

    def to_json(self) -> dict[str, Any]:
        """Return the run as JSON values, without the fields that are false or empty."""
        return {
            key: value for key, value in asdict(self).items() if value is not False and value != ""
        }


@dataclass(frozen=True)
class Manifest:
    """The description of a dataset of `count` games, or of the rows that were made from them."""

    count: int
    rules: Rules | None = None
    runs: tuple[Run, ...] = ()
    resignations: bool = False  # a game may stop before its end
    part_size: int | None = None  # only at the top of a dataset folder
    imported: bool = False  # some games come from records, with their own results
    mixed: bool = False  # runs with different options were merged, so `rules` has only the first's
    reordered: bool = False  # a game's place says nothing about its run
    ai_sides: str = ""  # "x", "o" or both: the sides that an imported JSON report says an AI played
    export: dict[str, Any] | None = None  # for training rows, how they were made
    code: str = ""  # at the top of a folder, a digest of the files that its players ran

    @property
    def intact(self) -> bool:
        """Whether the games are those of `runs`, all of them and in order."""
        return sum(run.count for run in self.runs) == self.count and not self.reordered

    @property
    def first_id(self) -> int:
        """The number of the first game: its run's start if there is one whole run, and else 0."""
        return self.runs[0].start if len(self.runs) == 1 and self.intact else 0

    @property
    def has_openings(self) -> bool:
        """Whether any game begins with plies that no player chose."""
        return any(run.opening for run in self.runs)

    def openings_of(self, game_ids: Array) -> Array:
        """Return each game's opening plies, for a file that has no such column.

        A game whose run cannot be told gets the longest opening of any run.
        """
        openings = [min(run.opening, MAX_OPENING) for run in self.runs]
        longest = max(openings, default=0)
        if not self.intact or len(self.runs) < 2:
            return np.full(len(game_ids), longest, np.int16)
        ends = np.cumsum([run.count for run in self.runs])
        run_of_game = np.searchsorted(ends, game_ids, side="right")
        return np.array([*openings, longest], np.int16)[run_of_game]

    def section(self, first: int, count: int) -> "Manifest":
        """Return the manifest of the `count` games from position `first`."""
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
        """Return the manifest as JSON values, without the optional fields that are not set."""
        return {
            "format_version": self.rules.format_version if self.rules else PLAIN_FORMAT_VERSION,
            "count": self.count,
            "rules": self.rules.to_json() if self.rules else None,
            "runs": [run.to_json() for run in self.runs],
            **{key: getattr(self, key) for key in _OPTIONAL if getattr(self, key)},
        }

    def to_bytes(self) -> bytes:
        """Return the manifest as it is stored: one line of JSON."""
        return json.dumps(self.to_json()).encode() + b"\n"


# The fields after `count`, `rules` and `runs`, which are written only where they are set.
_OPTIONAL = [each.name for each in fields(Manifest)[3:]]
# The type that JSON has for a field, where that is not the field's own.
_JSON_TYPES: dict[Any, type] = {tuple[str, ...]: list, int | None: int, dict[str, Any] | None: dict}


def read_manifest(path: Path) -> Manifest:
    """Read a file that holds only a manifest."""
    with reporting(DataError, f"read {path}"), path.open("rb") as file:
        return parse_manifest(file.read(MAX_BYTES + 1), str(path))


def parse_manifest(text: bytes, place: str) -> Manifest:
    """Parse and check a manifest's text. `place` names it in errors."""
    if len(text) > MAX_BYTES:
        raise DataError(f"{place}: the manifest is over the limit of {MAX_BYTES >> 20} MB")
    try:
        stored = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise DataError(f"{place}: the manifest is not valid JSON ({error})") from None
    return manifest_from_json(stored, place)


def manifest_from_json(stored: Any, place: str) -> Manifest:
    """Check parsed JSON, and make a manifest of it. `place` names it in errors."""
    try:
        check_format_version(_field(stored, "format_version", int), place)
        rules = None if stored.get("rules") is None else rules_from_json(stored["rules"])
        runs = tuple(Run(**_plain_fields(run, Run)) for run in _field(stored, "runs", list, []))
        return Manifest(rules=rules, runs=runs, **_plain_fields(stored, Manifest))
    except UnknownGame as error:
        raise DataError(f"{place} holds an ", *error.args) from None
    except UsageError as error:
        raise DataError(f"{place}: the manifest is damaged: ", *error.args) from None


def _plain_fields(stored: Any, record: type) -> dict[str, Any]:
    """Return the checked values for a dataclass's fields, but for `rules` and `runs`.

    A field that has a default may be missing.
    """
    found = {}
    for each in fields(record):
        must_read = each.default is MISSING or each.name in stored
        if must_read and each.name not in ("rules", "runs"):
            value = _field(stored, each.name, _JSON_TYPES.get(each.type, each.type))
            found[each.name] = tuple(map(str, value)) if isinstance(value, list) else value
    return found


def _field(stored: Any, key: str, kind: Any, default: Any = None) -> Any:
    """Return one value of a JSON object, if it has exactly this type and is within range."""
    value: Any = stored.get(key, default) if isinstance(stored, dict) else None
    if type(value) is not kind or (isinstance(value, int) and not 0 <= value < MAX_NUMBER):
        raise UsageError(f"{key!r} is missing or invalid")
    return value


def manifest_in(metadata: Any, name: str) -> Manifest | None:
    """Return the manifest in an Arrow schema or a Parquet footer, or None if it has none."""
    stored = (metadata.metadata or {}).get(KEY.encode())
    return None if stored is None else parse_manifest(stored, name)
