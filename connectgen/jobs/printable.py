"""Making users' text fit to show, in a terminal or in the title of a plot."""

import re

_CONTROL_CHARACTER = r"[\x00-\x1f\x7f-\x9f]"
_LONG_DIGEST = r"(sha256=\w{8})\w+"


def plain(text: str) -> str:
    """Spell out any control characters, so that a name cannot steer the terminal."""
    return re.sub(_CONTROL_CHARACTER, lambda found: ascii(found[0]).strip("'"), text)


def short(text: str) -> str:
    """Return text that names players as `plain` does, with each model's digest cut to 8 digits."""
    return plain(re.sub(_LONG_DIGEST, r"\1", text))
