"""Many rows of text at once. Each row is a run of words, which numbers pick from short lists."""

import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from connectgen.core.batch import Array, offsets_of
from connectgen.jit.decorators import kernel
from connectgen.jit.scalar import load_word, store_word, unsigned

NO_WORD = -1


class Phrase(NamedTuple):
    """In each row, the words that its codes pick, with `between` between them."""

    words: Sequence[str]
    codes: Array  # by row and place; NO_WORD leaves a place out
    between: str = ""

    @classmethod
    def of_numbers(cls, numbers: Array, shown: Array | None = None, between: str = "") -> "Phrase":
        """As JSON has them. Each distinct number is spelled once."""
        distinct, picks = np.unique(
            numbers if shown is None else numbers[shown], return_inverse=True
        )
        words = np.where(np.isnan(distinct), "null", distinct.astype(str)).tolist()
        if shown is None:
            return cls(words, picks[:, None])
        codes = np.full(shown.shape, NO_WORD)
        codes[shown] = picks
        return cls(words, codes, between)


Text = Sequence[Phrase | str]  # a string is the same in every row


def inside_json_string(text: Text) -> Text:
    def escaped(word: str) -> str:
        return json.dumps(word)[1:-1]

    return [
        escaped(part)
        if isinstance(part, str)
        else Phrase([*map(escaped, part.words)], part.codes, escaped(part.between))
        for part in text
    ]


def spell(text: Text, rows: int) -> tuple[Array, Array]:
    """All the rows as UTF-8, one after another, and their offsets."""
    same = np.zeros((rows, 1), np.int32)
    phrases = [Phrase([part], same) if isinstance(part, str) else part for part in text]
    # Every word is stored with what goes before it. The first of a phrase skips that.
    lists = [[(phrase.between + word).encode() for word in phrase.words] for phrase in phrases]
    words = [word for each in lists for word in each]
    widths = [phrase.codes.shape[1] for phrase in phrases]
    room = sum(w * max(map(len, each), default=0) for w, each in zip(widths, lists, strict=True))
    layout = _Layout(
        np.frombuffer(b"".join(words) + bytes(8), np.uint8),
        offsets_of(np.array([*map(len, words)], np.int32)),
        offsets_of(np.array([*map(len, lists)])),
        offsets_of(np.array(widths)),
        np.array([len(phrase.between.encode()) for phrase in phrases]),
    )
    codes = np.concatenate([phrase.codes for phrase in phrases], axis=1, dtype=np.int32)
    out = np.empty(rows * room + 8, np.uint8)
    offsets = np.zeros(rows + 1, np.int64)
    _spell(layout, np.ascontiguousarray(codes), out, offsets)
    return out[: offsets[-1]], offsets


def as_strings(text: Text, rows: int) -> list[str]:
    letters, offsets = spell(text, rows)
    return [each.tobytes().decode() for each in np.split(letters, offsets[1:-1])]


class _Layout(NamedTuple):
    letters: Array
    starts: Array  # by word
    # By phrase:
    first_words: Array
    first_places: Array
    skips: Array


@kernel
def _spell(layout: _Layout, codes: Array, out: Array, offsets: Array) -> None:
    """Eight bytes at a time: whatever goes past a word's end is covered by the next word."""
    letters, starts, first_words, first_places, skips = layout
    at = 0
    for row in range(len(codes)):
        for phrase in range(len(skips)):
            skip = skips[phrase]
            for place in range(first_places[phrase], first_places[phrase + 1]):
                if codes[row, unsigned(place)] != NO_WORD:
                    word = unsigned(first_words[phrase] + codes[row, unsigned(place)])
                    start = starts[word] + skip
                    end = starts[word + 1]
                    skip = 0
                    for done in range(0, end - start, 8):
                        store_word(out, at + done, load_word(letters, start + done))
                    at += end - start
        offsets[row + 1] = at
