"""The `key=value,...` part of a player's spec: the kinds of key, and reading and writing values.

A value that holds a comma is written in double quotes, and a quote inside those is doubled.
"""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from connectgen.core.errors import UsageError

_PAIR = re.compile(
    r"""
    \s* (?P<key>\w+) \s* = \s*
    (?: "(?P<quoted>(?:[^"]|"")*)" \s* | (?P<bare>[^,]*) )
    (?: , | $ )
    """,
    re.VERBOSE,
)


@dataclass(kw_only=True)
class Key(ABC):
    """One setting of a player. Files spell it only if it differs from its default."""

    default: Any = None  # None makes the key required
    always_spelled: bool = False  # so that a change of the default cannot mislead
    never_spelled: bool = False  # because it changes no game

    @abstractmethod
    def parse(self, text: str) -> Any:
        """Return the value that the text stands for, or raise ValueError."""


@dataclass
class Number(Key):
    """A key whose value is an int or a float in a range. A whole number may be written as `1e6`."""

    kind: type
    low: float
    high: float

    def parse(self, text: str) -> Any:
        """Return the number, or raise ValueError if it is out of range or not of this kind."""
        value = float(text)
        if not self.low <= value <= self.high or self.kind(value) != value:
            raise ValueError
        return self.kind(value)

    def __str__(self) -> str:
        noun = "a whole number" if self.kind is int else "a number"
        return f"{noun} from {self.low:,} to {self.high:,}"


@dataclass
class Choice(Key):
    """A key whose value is one of a few words, in any case."""

    words: list[str]

    def parse(self, text: str) -> str:
        """Return the word in lower case, or raise ValueError if it is not one of them."""
        if text.lower() not in self.words:
            raise ValueError
        return text.lower()

    def __str__(self) -> str:
        return " or ".join(self.words)


@dataclass
class Text(Key):
    """A key whose value is text that matches a pattern: by default, any that is not blank."""

    description: str
    pattern: str = r".*\S.*"

    def parse(self, text: str) -> str:
        """Return the text as it is, or raise ValueError if it does not match."""
        if not re.fullmatch(self.pattern, text):
            raise ValueError
        return text

    def __str__(self) -> str:
        return self.description


def split_pairs(player: str, text: str) -> dict[str, str]:
    """Split `key=value,...` into the text of each key's value, without its quotes."""
    pairs = {}
    while text.strip():
        match = _PAIR.match(text)
        if not match:
            raise UsageError(
                f"player {player}: expected key=value at {text!r}; "
                "put a value that holds a comma in double quotes"
            )
        name = match["key"].lower()
        if name in pairs:
            raise UsageError(f"player {player}: {name} is given twice")
        if match["quoted"] is None:
            pairs[name] = match["bare"].strip()
        else:
            pairs[name] = match["quoted"].replace('""', '"')
        text = text[match.end() :]
    return pairs


def read_value(player: str, name: str, key: Key, text: str | None) -> Any:
    """Return a key's value from its text, or its default if no text was given.

    In the errors, `str(key)` says what the key expects.
    """
    if text is None:
        if key.default is None:
            raise UsageError(f"player {player} needs {name}=, {key}")
        return key.default
    try:
        return key.parse(text)
    except ValueError:
        raise UsageError(f"player {player}: {name} must be {key}, not {text!r}") from None


def spell_value(value: object) -> str:
    """Write a value so that `split_pairs` and `read_value` give it back."""
    text = str(value)
    if isinstance(value, float):
        return text.removesuffix(".0")
    if "," in text or text.startswith('"'):
        return '"' + text.replace('"', '""') + '"'
    return text
