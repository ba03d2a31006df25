"""A part that holds games: how large it may be, and writing one."""

import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from connectgen.core.batch import Batch, Regrouper
from connectgen.core.numbers import round_size
from connectgen.datasets.formats import PARQUET
from connectgen.datasets.formats.interface import Block
from connectgen.datasets.formats.parquet.files import group_size
from connectgen.datasets.manifest import Manifest
from connectgen.datasets.writing.blocks import BlockFile, encode_block
from connectgen.datasets.writing.staging import Staged

MAX_PART_GAMES = 200_000
MAX_PART_MOVES = 20_000_000
# A part has room for this many, however slow the players are. Smaller ones are mostly footer.
LEAST_PART_PLIES = 5000


def largest_part(longest_game: int) -> int:
    """Return the most games in a part of the default size."""
    return round_size(min(MAX_PART_GAMES, MAX_PART_MOVES / longest_game))


class Written(NamedTuple):
    """A part's size in bytes, and the seconds that flushing it to the disk took."""

    size: int
    flushing: float


def write_part(path: Path, batches: Iterable[Batch], manifest: Manifest) -> Written:
    """Write the games as one Parquet file. Other runs may write the same part at the same time."""
    with Staged(path, force=True, rivals="ignore") as staged:
        file = BlockFile(str(path), staged.file)
        for group in Regrouper(group_size(manifest.rules)).regroup(batches):
            file.append(encode_block(PARQUET, group, manifest.rules, first=not file.size))
        file.append(Block(PARQUET.module.ending(manifest, None, file.indexes)))
        began = time.perf_counter()
        size = staged.commit()
        return Written(size, time.perf_counter() - began)
