"""The three versions that a manifest records."""

VERSION = "0.1.0"

# Raise when some seed gives other games than it did. The checksum tests notice.
ENGINE_VERSION = 1

# Raise when a release writes datasets or models that an older one would misread.
FORMAT_VERSION = 1
