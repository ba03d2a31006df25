"""The JSON HistoryReport: one object, with a list of games, their totals and the manifest."""

import json

from connectgen.core.batch import Array, Batch
from connectgen.core.errors import DataError
from connectgen.core.version import KEY
from connectgen.games.spec import Rules
from connectgen.storage.formats.interface import Input, Source, Totals
from connectgen.storage.formats.json_games import Scanner, encode_entries
from connectgen.storage.formats.text import TextWriter
from connectgen.storage.manifest import MAX_BYTES, Manifest, manifest_from_json


def encode(batch: Batch, rules: Rules | None) -> Array:
    return encode_entries(batch, after_each=b",")[:-1]


class Writer(TextWriter):
    """The totals come last, since they are known last."""

    opening = b'{"games":['
    separator = b","

    def finish(self, manifest: Manifest, totals: Totals) -> None:
        x_wins, o_wins, draws = (round(100 * count / manifest.count, 2) for count in totals.results)
        summary = {
            "drawsPercentage": draws,
            "oWinPercentage": o_wins,
            "xWinPercentage": x_wins,
            "skillOEngineAIML": totals.skill_zero[1],
            "skillXEngineAIML": totals.skill_zero[0],
            KEY: manifest.to_json(),
        }
        self.put(b"]," + json.dumps(summary, separators=(",", ":")).encode()[1:])


def read(source: Input) -> Source:
    """Goes through the file once for the manifest, which may lie after the games."""
    scanner, outside = Scanner(source, bare_entries=False), bytearray()
    for _, text in scanner:
        outside += text
        if len(outside) > MAX_BYTES:
            raise DataError(
                f'{source.name} has over {MAX_BYTES >> 20} MB, the limit, outside its "games"'
            )
    try:
        report = json.loads(outside.decode(errors="replace"))
    except ValueError as error:
        hint = "; with one game a line, name it .jsonl" * (not scanner.lists_of_games)
        cause = getattr(error, "msg", error)
        raise DataError(
            f"{source.name} is not valid JSON outside its games: {cause}{hint}"
        ) from None
    if scanner.lists_of_games != 1:
        raise DataError(f'{source.name} is not a HistoryReport: it must have one "games" list')
    has_manifest = isinstance(report, dict) and KEY in report
    manifest = manifest_from_json(report[KEY], source.name) if has_manifest else None
    rules = manifest.rules if manifest else None
    return Source(
        source.name, manifest, rules, lambda: Scanner(source, bare_entries=False).pieces()
    )
