"""Writing many rows of text at once, with no Python for each row.

A `Text` is a sequence of phrases. A phrase has a short list of words, and an array of codes that
says which of them each row has. So the rows "X to move" and "O to move" are the text

    [Phrase(["X", "O"], np.array([[0], [1]])), " to move"]
"""

import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from connectgen.core.batch import Array, offsets_of
from connectgen.jit.decorators import kernel
from connectgen.jit.scalar import load_word, store_word, unsigned

NO_WORD = -1


class Phrase(NamedTuple):
    """A part of every row: the words that the row's codes pick, with `between` between them."""

    words: Sequence[str]
    codes: Array  # by row and place; NO_WORD leaves a place out
    between: str = ""

    @classmethod
    def of_numbers(cls, numbers: Array, shown: Array | None = None, between: str = "") -> "Phrase":
        """Make a phrase of numbers as JSON has them, spelling each distinct one once.

        There is one number a row or, if `shown` is given, those of each row that it marks.
        """
        wanted = numbers if shown is None else numbers[shown]
        distinct, picks = np.unique(wanted, return_inverse=True)
        words = np.where(np.isnan(distinct), "null", distinct.astype(str)).tolist()
        if shown is None:
            return cls(words, picks[:, None])
        codes = np.full(shown.shape, NO_WORD)
        codes[shown] = picks
        return cls(words, codes, between)


Text = Sequence[Phrase | str]  # a string is the same in every row


def inside_json_string(text: Text) -> Text:
    """Escape a text so that it can stand between the quotes of a JSON string."""

    def escaped(word: str) -> str:
        """Return a word as JSON has it, without the quotes."""
        return json.dumps(word)[1:-1]

    return [
        escaped(part)
        if isinstance(part, str)
        else Phrase([*map(escaped, part.words)], part.codes, escaped(part.between))
        for part in text
    ]


def spell(text: Text, rows: int) -> tuple[Array, Array]:
    """Return all the rows of a text as UTF-8, end to end, and their offsets."""
    only_word = np.zeros((rows, 1), np.int32)
    phrases = [Phrase([part], only_word) if isinstance(part, str) else part for part in text]
    # Every word is stored with what goes before it. The first of a phrase skips that.
    word_lists = [[(phrase.between + word).encode() for word in phrase.words] for phrase in phrases]
    words = [word for word_list in word_lists for word in word_list]
    widths = [phrase.codes.shape[1] for phrase in phrases]
    longest_words = [max(map(len, word_list), default=0) for word_list in word_lists]
    longest_row = np.dot(widths, longest_words)
    layout = _Layout(
        letters=np.frombuffer(b"".join(words) + bytes(8), np.uint8),
        starts=offsets_of(np.array([*map(len, words)], np.int32)),
        first_words=offsets_of(np.array([*map(len, word_lists)])),
        first_places=offsets_of(np.array(widths)),
        skips=np.array([len(phrase.between.encode()) for phrase in phrases]),
    )
    codes = np.concatenate([phrase.codes for phrase in phrases], axis=1, dtype=np.int32)
    out = np.empty(rows * longest_row + 8, np.uint8)  # with eight bytes to overrun into
    offsets = np.zeros(rows + 1, np.int64)
    _spell(layout, np.ascontiguousarray(codes), out, offsets)
    return out[: offsets[-1]], offsets


def as_strings(text: Text, rows: int) -> list[str]:
    """Return each row of a text as a string."""
    letters, offsets = spell(text, rows)
    return [each.tobytes().decode() for each in np.split(letters, offsets[1:-1])]


class _Layout(NamedTuple):
    """The words of all of a text's phrases, in arrays that a kernel can take."""

    letters: Array  # of every word, end to end
    starts: Array  # by word: its offset in `letters`
    first_words: Array  # by phrase: the number of its first word
    first_places: Array  # by phrase: its first column in the codes
    skips: Array  # by phrase: the length of its `between`, with which each of its words begins


@kernel
def _spell(layout: _Layout, codes: Array, out: Array, offsets: Array) -> None:
    """Write the words that the codes pick into `out`, and where each row ends into `offsets`.

    It copies eight bytes at a time. Whatever goes past a word's end is covered by the next word.
    """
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
