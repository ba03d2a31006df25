"""The three versions that a manifest records: of the package, of its games, and of its files."""

from connectgen.core.errors import DataError

VERSION = "0.5.0"
KEY = "connectgen"  # the manifest's name inside JSON reports, Parquet metadata and `.npz` files

# Raise when some seed gives other games than it did. The checksum tests notice.
ENGINE_VERSION = 4
# The oldest version whose games this one still plays, apart from those of a corrected scorer.
OLDEST_ENGINE = 2

FORMAT_VERSION = 3  # the newest format. Every older one can be read.
# Format 3 adds only variants and turns of several steps. Other games are still written as format 2,
# so that older releases can read them.
PLAIN_FORMAT_VERSION = 2


def check_format_version(version: int, place: str) -> None:
    """Raise DataError if the file or folder at `place` is in a format too new to read."""
    if version > FORMAT_VERSION:
        raise DataError(
            f"{place} has format version {version}, newer than the {FORMAT_VERSION} that this "
            "connectgen reads: upgrade connectgen"
        )
