"""JSON Lines: one game entry a line, with the manifest beside the file."""

from connectgen.core.batch import Batch
from connectgen.games.spec import Rules
from connectgen.storage.formats.interface import Block, Input, Source
from connectgen.storage.formats.text.common import no_ending
from connectgen.storage.formats.text.json_games import Scanner, encode_entries

ending = no_ending


def encode(batch: Batch, rules: Rules | None, first: bool) -> Block:
    return Block(encode_entries(batch, b"", after_each=b"\n"))


def read(source: Input) -> Source:
    rules = source.manifest.rules if source.manifest else None
    return Source(
        source.name, source.manifest, rules, lambda: Scanner(source, bare_entries=True).pieces()
    )
