"""The JSON HistoryReport: one object, with a list of games, their totals and the manifest."""

import json
from typing import Any

from connectgen.core.batch import Batch
from connectgen.core.errors import DataError
from connectgen.core.version import KEY
from connectgen.datasets.formats.interface import Block, Indexes, Input, Source, Totals
from connectgen.datasets.formats.text.json_games import Scanner, encode_entries
from connectgen.datasets.manifest import MAX_BYTES, Manifest, manifest_from_json
from connectgen.games.spec import Rules

_FLAGS = {"x": "skillXEngineAIML", "o": "skillOEngineAIML"}


def encode(batch: Batch, rules: Rules | None, first: bool) -> Block:
    return Block(encode_entries(batch, b'{"games":[' if first else b",", after_each=b",")[:-1])


def ending(manifest: Manifest, totals: Totals, indexes: Indexes) -> bytes:
    """The totals come last, since they are known last."""
    x_wins, o_wins, draws = (round(100 * count / manifest.count, 2) for count in totals.results)
    summary = {
        "drawsPercentage": draws,
        "oWinPercentage": o_wins,
        "xWinPercentage": x_wins,
        _FLAGS["o"]: totals.skill_zero[1] or "o" in manifest.ai_sides,
        _FLAGS["x"]: totals.skill_zero[0] or "x" in manifest.ai_sides,
        KEY: manifest.to_json(),
    }
    return b"]," + json.dumps(summary, separators=(",", ":")).encode()[1:]


def foreign_keys(outside: dict[str, Any]) -> set[str]:
    shares = {"drawsPercentage", "oWinPercentage", "xWinPercentage"}
    return outside.keys() - {"games", KEY, *_FLAGS.values(), *shares}


def read(source: Input) -> Source:
    """Goes through the file once for the manifest, which may lie after the games."""
    scanner = Scanner(source, bare_entries=False)
    outside = bytearray()
    for _, text in scanner:
        outside += text
        if len(outside) > MAX_BYTES:
            raise DataError(
                f'{source.name} has over {MAX_BYTES >> 20} MB, the limit, outside its "games"'
            )
    try:
        report = json.loads(outside.decode(errors="replace"))
    except ValueError as error:
        hint = "" if scanner.lists_of_games else "; with one game a line, name it .jsonl"
        cause = getattr(error, "msg", error)
        raise DataError(
            f"{source.name} is not valid JSON outside its games: {cause}{hint}"
        ) from None
    if scanner.lists_of_games != 1:
        raise DataError(f'{source.name} is not a HistoryReport: it must have one "games" list')
    keys = report if isinstance(report, dict) else {}
    source.foreign |= {f"the key {key!r}" for key in foreign_keys(keys)}
    manifest = manifest_from_json(keys[KEY], source.name) if KEY in keys else None
    flagged = "" if manifest else "".join(s for s in _FLAGS if keys.get(_FLAGS[s]) is True)
    return Source(
        source.name,
        manifest,
        manifest.rules if manifest else None,
        lambda: Scanner(source, bare_entries=False).pieces(),
        ai_sides=flagged,
    )
