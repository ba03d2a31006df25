r"""Finding the move that a language model gave as its answer.

The rule has three steps, and the words that it knows are in wording.py:

1. Remove the thinking (messages.py and thinking.py).
2. Take the last explicit answer: a *mark*, such as `\boxed{4}`, or a *label*, such as `Answer: 4`.
   With neither, take a *statement*, such as `I play 4`.
3. Otherwise, take the whole reply.

What is taken must be one move in known words, with no hedge around it. A word that is not known
might deny the move, so it leaves no answer. No pattern backtracks, so the time is linear.
"""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from connectgen.api.messages import reply_of
from connectgen.api.wording import (
    DENIAL,
    KNOWN_WORDS,
    LABEL,
    REASON,
    SECOND_THOUGHT,
    STATEMENT,
    SUPPOSITION,
    sentences_of,
)

_MOVE = re.compile(r"(?:[^ ,;.!]|(?<=\d), ?(?=\d))++")  # one word, or a pair such as "3, 4"
_BREAK = re.compile(r"[.!]*$|[,;] | [-\u2013—] | to ")  # what may come right after a move


class Claim(NamedTuple):
    """A sentence with a label or a statement."""

    sentence: int  # its index
    move: str | None  # None if it is hedged, or is not one move


def answer_in(completion: Any, legal: Iterable[str]) -> str | None:
    """Return the move that a completion gives as its answer, in lower case, or None.

    The move may be illegal: the `legal` moves only show what a move's name looks like.
    """
    shapes = {_shape(name.lower()) for name in legal}
    sentences = sentences_of(reply_of(completion))
    labelled = _claims(LABEL, sentences, shapes)
    stated = [claim for claim in _claims(STATEMENT, sentences, shapes) if claim.move]

    if labelled:
        index, move = labelled[-1]
    elif len({claim.move for claim in stated}) == 1:  # one that differs may be about a later turn
        index, move = stated[-1]
    else:
        return _one_move(sentences[0], shapes) if len(sentences) == 1 else None

    for later in sentences[index + 1 :]:
        if SECOND_THOUGHT.match(later) or _one_move(later, shapes) not in (None, move):
            return None
    return move


def _claims(words: re.Pattern[str], sentences: list[str], shapes: set[str]) -> list[Claim]:
    """Return what follows these words, in each sentence that has them."""
    claims = []
    for index, sentence in enumerate(sentences):
        if found := list(words.finditer(sentence)):
            before = sentence[: found[-1].start()]
            after = sentence[found[-1].end() :]
            claims.append(Claim(index, None if _hedges(before) else _one_move(after, shapes)))
    return claims


def _hedges(before: str) -> bool:
    """Tell whether the words before an answer suppose it, quote it or deny it."""
    own_clause = before.rpartition(", ")[2]
    return bool(SUPPOSITION.search(before) or DENIAL.search(own_clause))


def _one_move(text: str, shapes: set[str]) -> str | None:
    """Return the move, if the text is known words, one move, and then at most a remark on it.

    Only a reason, such as "because 3 loses", may name another move.
    """
    without_reason = REASON.split(text, maxsplit=1)[0]
    claim = KNOWN_WORDS.sub("", without_reason)
    found = _MOVE.match(claim)
    if not found or "?" in text:
        return None
    remark = claim[found.end() :]
    named = {word.replace(" ", "") for word in _MOVE.findall(claim)}
    moves = {word for word in named if _shape(word) in shapes}
    move = found[0].replace(" ", "")
    return move if moves == {move} and _BREAK.match(remark) else None


def _shape(name: str) -> str:
    """Return the form of a move's name: `d3` and `k10` both have the form `a0`."""
    numbers_alike = re.sub(r"\d+", "0", name)
    return re.sub(r"[a-z](?=0)", "a", numbers_alike)
