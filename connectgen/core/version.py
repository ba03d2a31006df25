"""The three versions that a manifest records."""

from connectgen.core.errors import DataError

VERSION = "0.3.0"
KEY = "connectgen"  # the manifest's name inside JSON reports, Parquet metadata and `.npz` files

# Raise when some seed gives other games than it did. The checksum tests notice.
ENGINE_VERSION = 2
FIRST_WITH_CLEANUP = 2  # in earlier engines, skills passed with dead stones on the board

# The newest format that can be read. A file states the oldest one whose readers get it right.
FORMAT_VERSION = 2


def check_format_version(version: int, place: str) -> None:
    if version > FORMAT_VERSION:
        raise DataError(
            f"{place} has format version {version}, newer than the {FORMAT_VERSION} that this "
            "connectgen reads: upgrade connectgen"
        )
