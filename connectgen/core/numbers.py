"""Counts and seeds as people write them."""

import operator
import os
import re

from connectgen.core.errors import Argument, UsageError

SKILLS = ("1", "2", "3", "4", "5")  # the players that a digit names
LARGEST_NUMBER = 2**53 - 1  # JavaScript reads integers whole up to here

_SEED_BYTES = 6  # so that a drawn seed is below LARGEST_NUMBER
_SUFFIXES = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "b": 10**9}
_SEPARATOR = r"_|,(?=\d{3}\b)"  # between thousands
_COUNT = r"(?P<number>-?\d{1,20}(?:\.\d{1,20})?(?:e\+?\d{1,2})?)(?P<suffix>[kmgb]?)"


def choose_seed(seed: int | None) -> int:
    """Return the seed that was given, or else a random one."""
    return int.from_bytes(os.urandom(_SEED_BYTES)) if seed is None else whole_number("seed", seed)


def game_range(count: float | str, start: float | str = 0) -> range:
    """Return the numbers of `count` games from `start`, both as people write them."""
    first = whole_number("start", start)
    return range(first, first + whole_number("games", count, least=1))


def whole_number(option: str, written: int | float | str, least: int = 0) -> int:
    """Read a count as people write it: 1000000, 1_000_000, 1,000,000, 1e6, 1M.

    `option` is the name in Python of the option that gave it, for the error.
    """
    try:
        if isinstance(written, str | float | bool):  # a bool is refused there, and not taken for 1
            value = _parse_count(str(written))
        else:
            value = operator.index(written)
    except (TypeError, ValueError):
        raise UsageError(
            Argument(option), f" takes a whole number, such as 1000, 1e6 or 1M, not {written!r}"
        ) from None
    if not least <= value <= LARGEST_NUMBER:
        raise UsageError(
            Argument(option), f" must be at least {least} and below 2^53, not {written}"
        )
    return value


def optional_number(option: str, written: float | str | None, least: int = 0) -> int | None:
    """Read a count as `whole_number` does, or return None if none was given."""
    return None if written is None else whole_number(option, written, least)


def _parse_count(text: str) -> int:
    """Return the whole number that a text stands for, or raise ValueError."""
    from decimal import Decimal  # here, to keep --help quick

    match = re.fullmatch(_COUNT, re.sub(_SEPARATOR, "", text.strip().lower()))
    if not match:
        raise ValueError
    value = Decimal(match["number"]) * _SUFFIXES[match["suffix"]]
    if value != int(value):
        raise ValueError
    return int(value)


def round_size(games: float) -> int:
    """Return the largest of 1, 2, 5, 10, 20, 50, ... that is no more than `games`, or else 1."""
    digits = len(str(max(int(games), 1)))
    power: int = 10 ** (digits - 1)
    for step in (5, 2):
        if step * power <= games:
            return step * power
    return power


def numbers_in(text: str) -> list[float] | None:
    """Return the numbers in a list with commas or spaces, or None if something else is in it."""
    try:
        return [float(word) for word in text.replace(",", " ").split()]
    except ValueError:
        return None
