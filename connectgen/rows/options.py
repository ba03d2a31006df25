"""How an option of `export` is described, and the functions that read its value.

`--help` imports this, so it needs no numpy.
"""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from connectgen.core.errors import Argument, UsageError
from connectgen.core.numbers import numbers_in, whole_number

LONGEST = 9999  # more plies than any game has
_ROUNDING = 1e-6  # by which percentages may miss 100


class Option(NamedTuple):
    """One option of the recipe."""

    help: str
    metavar: str = ""  # stands for its value in `--help`; a switch has none
    read: Callable[[Any], Any] = bool  # turns what the user gave into the recipe's value
    kinds: tuple[str, ...] = ()  # the kinds of rows that it applies to, if not to all
    flag: str = ""  # on the command line, without dashes, if that differs from its field's name


class Span(NamedTuple):
    """A range of whole numbers, with both ends in it."""

    low: int
    high: int


def read_words(given: Iterable[str] | str) -> tuple[str, ...]:
    """Read names with commas or spaces between them, and drop any repeats."""
    text = given if isinstance(given, str) else ",".join(given)
    return tuple(dict.fromkeys(re.findall(r"[^\s,]+", text.lower())))


def read_shares(text: str) -> tuple[float, ...]:
    """Read the percentages of a split."""
    split = Argument("split")
    shares = numbers_in(text.replace("%", ""))
    if not shares or len(shares) not in (2, 3) or not all(share >= 0 for share in shares):
        raise UsageError(split, f" takes two or three percentages, such as 80,10,10, not {text!r}")
    if abs(sum(shares) - 100) > _ROUNDING:
        raise UsageError(
            "the shares of ", split, f" add up to {sum(shares):g}, and must add up to 100"
        )
    return tuple(shares)


def read_chance(given: Any) -> float:
    """Read a probability that is not zero."""
    numbers = numbers_in(str(given))
    if not numbers or len(numbers) > 1 or not 0 < numbers[0] <= 1:
        raise UsageError(
            Argument("max_chance"), f" takes a share above 0 and at most 1, not {given}"
        )
    return numbers[0]


def read_depths(given: Any) -> Span:
    """Read `3:9`, `3:`, `:9` or `5`, or in Python a pair with None for an open end."""

    def end(word: Any, if_open: int) -> int:
        """Read one end of the range."""
        is_open = word is None or not str(word).strip()
        return if_open if is_open else whole_number("depth", word)

    words = given if isinstance(given, tuple | list) else str(given).split(":")
    if len(words) in (1, 2):
        span = Span(end(words[0], 0), end(words[-1], LONGEST))
        if span.low <= span.high:
            return span
    raise UsageError(Argument("depth"), f" takes MIN:MAX, such as 3:9 or 5:, not {given!r}")


def read_template(path: str) -> str:
    """Read a prompt's template from a file."""
    from connectgen.datasets.formats.text import prompts

    return prompts.read_template(Path(path))


def spelled(value: Any) -> Any:
    """Return an option's value as a manifest records it, which is how a user would type it."""
    if isinstance(value, Span):
        return f"{value.low}:{value.high}".removesuffix(str(LONGEST))
    if isinstance(value, tuple):
        return ",".join(each if isinstance(each, str) else f"{each:g}" for each in value)
    return value if isinstance(value, int | float) else str(value)
