"""The JSON HistoryReport: one object, with a list of games, their totals and the manifest.

    {"games": [ENTRY, ...], "drawsPercentage": 1.5, ..., "connectgen": MANIFEST}

The entries are those of `json_games`. A file that is just a list of them can be read too.
"""

import json
from functools import partial

from connectgen.core.batch import Batch
from connectgen.core.errors import DataError
from connectgen.core.version import KEY
from connectgen.datasets.formats.interface import Block, Indexes, Input, Source, Totals
from connectgen.datasets.formats.text.json_games import Scanner, encode_entries, pieces
from connectgen.datasets.manifest import MAX_BYTES, Manifest, manifest_from_json
from connectgen.games.spec import Rules

_AI_KEYS = {"x": "skillXEngineAIML", "o": "skillOEngineAIML"}  # whether an AI played each side
_OWN_KEYS = {
    "games",
    "drawsPercentage",
    "oWinPercentage",
    "xWinPercentage",
    KEY,
    *_AI_KEYS.values(),
}


def encode(batch: Batch, rules: Rules | None, first: bool) -> Block:
    """Encode a batch as entries of the list of games, which the `first` block opens."""
    before = b'{"games":[' if first else b","
    return Block(encode_entries(batch, before, after_each=b",")[:-1])  # without the last comma


def ending(manifest: Manifest, totals: Totals, indexes: Indexes) -> bytes:
    """Close the list, and add the totals and the manifest, which are known only at the end."""
    x_wins, o_wins, draws = (round(100 * count / manifest.count, 2) for count in totals.results)
    summary = {
        "drawsPercentage": draws,
        "oWinPercentage": o_wins,
        "xWinPercentage": x_wins,
        _AI_KEYS["o"]: totals.skill_zero[1] or "o" in manifest.ai_sides,
        _AI_KEYS["x"]: totals.skill_zero[0] or "x" in manifest.ai_sides,
        KEY: manifest.to_json(),
    }
    return b"]," + json.dumps(summary, separators=(",", ":")).encode().removeprefix(b"{")


def read(source: Input) -> Source:
    """Open a report. This goes through it once for the manifest, which may follow the games."""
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
    fields = report if isinstance(report, dict) else {}
    source.foreign |= {f"the key {key!r}" for key in fields.keys() - _OWN_KEYS}
    manifest = manifest_from_json(fields[KEY], source.name) if KEY in fields else None
    ai_sides = "".join(side for side, key in _AI_KEYS.items() if fields.get(key) is True)
    return Source(
        source.name,
        manifest,
        manifest.rules if manifest else None,
        partial(pieces, source, bare_entries=False),
        ai_sides="" if manifest else ai_sides,
    )
