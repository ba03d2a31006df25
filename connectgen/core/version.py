"""The three versions that a manifest records: of the package, of its games, and of its files.

A *manifest* is the description that a dataset carries of how it was made.
"""

from connectgen.core.errors import DataError

VERSION = "0.5.0"
KEY = "connectgen"  # the manifest's name inside JSON reports, Parquet metadata and `.npz` files

# Increase this when any seed gives other games than it did. The tests of checksums notice that.
ENGINE_VERSION = 4
# The oldest ENGINE_VERSION whose seeds still give the same games. Players that score moves may need
# a later one, in a game whose scores have been corrected since: see `Rules.scorer_since`.
OLDEST_ENGINE = 2

FORMAT_VERSION = 3  # the newest format. Every older one can be read.
# Format 3 adds only variants of the rules, and turns of several moves. Games with neither are still
# written as format 2, so that older releases can read them.
PLAIN_FORMAT_VERSION = 2


def check_format_version(version: int, place: str) -> None:
    """Raise DataError if the file or folder at `place` is in a format too new to read."""
    if version > FORMAT_VERSION:
        raise DataError(
            f"{place} has format version {version}, newer than the {FORMAT_VERSION} that this "
            "connectgen reads: upgrade connectgen"
        )
