"""JSON Lines: one game entry a line, with the manifest beside the file."""

from connectgen.formats.interface import Input, Source
from connectgen.formats.json_games import Scanner, encode_entries
from connectgen.formats.text import TextWriter
from connectgen.model.batch import Array, Batch
from connectgen.model.rules import Rules

Writer = TextWriter


def encode(batch: Batch, rules: Rules | None) -> Array:
    return encode_entries(batch, after_each=b"\n")


def read(source: Input) -> Source:
    rules = source.manifest.rules if source.manifest else None
    return Source(
        source.name, source.manifest, rules, lambda: Scanner(source, bare_entries=True).pieces()
    )
