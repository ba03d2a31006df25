"""Counts and seeds as people write them."""

import operator
import os
import re

from connectgen.core.errors import UsageError

SKILLS = ("1", "2", "3", "4", "5")  # the players that a digit names
LARGEST_NUMBER = 2**53 - 1  # JavaScript reads integers whole up to here


def choose_seed(seed: int | None) -> int:
    return int.from_bytes(os.urandom(6)) if seed is None else whole_number("--seed", seed)


def game_range(count: int | str, start: int | str = 0) -> range:
    first = whole_number("--start", start)
    return range(first, first + whole_number("-n/--games", count, least=1))


def whole_number(name: str, written: int | float | str, least: int = 0) -> int:
    """Read a count as people write it: 1000000, 1_000_000, 1,000,000, 1e6, 1M."""
    try:
        if isinstance(written, str | float):
            value = _parse_count(str(written))
        else:
            value = operator.index(written)
    except (TypeError, ValueError):
        raise UsageError(
            f"{name} takes a whole number, such as 1000, 1e6 or 1M, not {written!r}"
        ) from None
    if not least <= value <= LARGEST_NUMBER:
        raise UsageError(f"{name} must be at least {least} and below 2^53, not {written}")
    return value


def optional_number(name: str, written: int | str | None, least: int = 0) -> int | None:
    return None if written is None else whole_number(name, written, least)


def _parse_count(text: str) -> int:
    from decimal import Decimal  # here, to keep --help quick

    plain = re.sub(r"_|,(?=\d{3}\b)", "", text.strip().lower())
    match = re.fullmatch(r"(-?\d{1,20}(?:\.\d{1,20})?(?:e\+?\d{1,2})?)([kmgb]?)", plain)
    if not match:
        raise ValueError
    value = Decimal(match[1]) * {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "b": 10**9}[match[2]]
    if value != int(value):
        raise ValueError
    return int(value)


def round_size(games: float) -> int:
    """The largest of 1, 2, 5, 10, 20, 50, ... that is no more than `games`, or else 1."""
    power: int = 10 ** (len(str(max(int(games), 1))) - 1)
    return power * next(step for step in (5, 2, 1) if step == 1 or step * power <= games)


def numbers_in(text: str) -> list[float] | None:
    """From a list with commas or spaces, or None if something else is in it."""
    try:
        return [float(word) for word in text.replace(",", " ").split()]
    except ValueError:
        return None
