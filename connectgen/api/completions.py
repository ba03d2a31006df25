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
    CLAUSE_BREAK,
    DENIAL,
    KNOWN_WORDS,
    LABEL,
    LEAD_IN,
    MARKED,
    REASON,
    REGRET,
    SECOND_THOUGHT,
    STATEMENT,
    SUPPOSITION,
    sentences_of,
)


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

    # A later sentence takes the answer back if it has second thoughts, or is another move.
    for later in sentences[index + 1 :]:
        if SECOND_THOUGHT.match(later) or _one_move(later, shapes) not in (None, move):
            return None
    return move


def _claims(words: re.Pattern[str], sentences: list[str], shapes: set[str]) -> list[Claim]:
    """Return a claim for each sentence that has these words, of the move that follows them.

    `shapes` are the forms that a move's name may have, from `_shape`.
    """
    claims = []
    for index, sentence in enumerate(sentences):
        if found := list(words.finditer(sentence)):
            before = sentence[: found[-1].start()]
            after = sentence[found[-1].end() :]
            # A mark is an answer whatever comes before it. Other words must be led up to.
            is_given = found[-1][0] == MARKED or _leads_in(before)
            move = _one_move(after, shapes) if is_given and not _hedges(before) else None
            claims.append(Claim(index, move))
    return claims


def _leads_in(before: str) -> bool:
    """Tell whether the words before an answer, as far back as its clause goes, are all known."""
    own_clause = CLAUSE_BREAK.split(before)[-1]
    return bool(LEAD_IN.fullmatch(own_clause))


def _hedges(before: str) -> bool:
    """Tell whether the words before an answer suppose it, quote it or deny it."""
    own_clause = before.rpartition(", ")[2]
    return bool(SUPPOSITION.search(before) or DENIAL.search(own_clause))


def _one_move(text: str, shapes: set[str]) -> str | None:
    """Return the move, if the text is known words, one move, and then at most a reason for it."""
    if "?" in text or REGRET.search(text):
        return None
    without_reason = REASON.split(text, maxsplit=1)[0]
    claim = KNOWN_WORDS.sub("", without_reason)
    move = claim.rstrip(".!").replace(", ", ",")  # a pair, such as "3, 4", is one move
    return move if _shape(move) in shapes else None


def _shape(name: str) -> str:
    """Return the form of a move's name: `d3` and `k10` both have the form `a0`."""
    numbers_alike = re.sub(r"\d+", "0", name)
    return re.sub(r"[a-z](?=0)", "a", numbers_alike)
