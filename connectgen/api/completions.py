"""Finding the move that a language model gave as its answer.

The rule is that a reply must end with its answer. From the sentence that gives the answer to the
end, there may be only one move, in known words, and reasons for it. Any other word might deny the
move, so it leaves the reply with no answer.

Each pattern is bounded or never backtracks, which keeps the time linear in the text.
"""

import re
from collections.abc import Iterable
from typing import Any

from connectgen.api.messages import reply_of

ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")


def _any_of(*patterns: str) -> str:
    return f"(?:{'|'.join(patterns)})"


# The ways to give an answer. A mark becomes a label, and a label outranks a statement.
_MARKS = (
    r"<answer>((?:[^<]|<(?!/?answer>))*+)</answer>",
    r"\\boxed\{((?:[^{}]|\{[^{}]*+\})*+)\}",
    r"\[((?:col|column|move) [^\[\]]{1,9})\]",
)
_IS = r"(?: is:?| would be:?| will be:?|:| =)"
_LABEL = rf"\b(?:answer{_IS}|move:|choice:)"
_STATEMENT = _any_of(
    rf"(?:my|best|winning|correct|optimal|final) (?:move|choice)(?: for [xo])?(?: here)?{_IS}",
    r"(?:i|i'll|i will|i'd|i would|[xo] should) (?:play|choose|pick|take|drop|place|go with)",
)

# The known words, which may stand before a move.
_KNOWN_WORDS = _any_of(
    _LABEL,
    _STATEMENT,
    r"the (?:next |best )?(?:move|column|cell) is|here is|here's|i think|i(?= pass| swap)",
    r"so|thus|therefore|hence|ok|okay|sure|actually|or rather",
    r"(?:final|best|correct|winning|optimal)(?= answer| move| choice)",
    r"the|my|a(?= piece| disc| stone)",
    r"play|choose|drop|place|make|move|submit|answer|to|in|into|at|on",
    r"column|col|cell|square|position|point|piece|disc|stone|x|o",
)
_ONE_MOVE = re.compile(
    rf"(?:{_KNOWN_WORDS}[,:]? )*+"
    r"(?P<move>\d++, ?\d++|[^ ,.!]++)"
    r"(?: is (?:the |my )?(?:best move|best|answer|move))?[,.!]?"
)

# A reason runs to the end of its clause. It may name other moves, unless it has second thoughts.
# One that opens as a phrase is never a whole sentence: "To win play 5" gives another answer.
_CLAUSE_START = _any_of(
    r"because|as it|explanation:|reason:|reasoning:",
    r"(?:it|this|that|which)(?: move)?(?: also)? "
    r"(?:blocks|stops|prevents|wins|completes|makes|creates|takes|controls|connects|gives me)",
)
_PHRASE_START = _any_of(
    r"since|given the|based on|looking at|after (?:checking|analy[sz]ing|considering)",
    r"to (?:block|stop|prevent|win|complete)|blocking|preventing|completing|creating|making",
)
_REASON = re.compile(
    rf"(?:[,—] ?)?\b(?:{_CLAUSE_START}|(?P<phrase>{_PHRASE_START}))(?!\w)"
    r"(?:[^,;]|(?<=\d), ?(?=\d|and ))*+,?"  # a comma in a list of moves does not end it
)
_SECOND_THOUGHT = _any_of(
    r"\b(?:but|however|although|though|yet|wait|actually|instead|rather|better|maybe|perhaps)\b",
    r"\b(?:wrong|bad|mistake|blunder|illegal|nothing|answer|move is|should)\b",
    r"\bi (?:do not|don't|will not|won't)\b|\?",
    r"(?<![\d,]) (?:or|and|so) (?:play )?(?:column )?[a-z]?\d",
    _STATEMENT,
)

# What makes the next line a supposition, an example or a move to avoid.
_DISOWNING = re.compile(
    r"\b(?:if|unless|suppose|assum\w++|maybe|perhaps|example|format|says|said|user|let me|let's)\b"
    r"|(?:\b(?:not|never|avoid|wrong|worst|bad|illegal|loses|losing|or)|n't)\b[^,]{0,80}$"
)

_MARKUP = re.compile(r"\\(?:text|math)[a-z]*+|\\[()\[\], ]|[*_`$#\"“”{}()\[\]]")
_SENTENCE_BREAK = re.compile(
    r"\n|(?<=[.!?…])(?<!e\.g\.) |(?<=,) (?=(?:so|therefore|thus),? (?:the|my|i|answer)\b)"
)


def answer_in(completion: Any, legal: Iterable[str]) -> str | None:
    """Return the move that a completion gives as its answer, in lower case, or None.

    The move may be illegal: the `legal` moves only show what a move's name looks like.
    """
    shapes = {_shape(name.lower()) for name in legal}
    sentences = _sentences(_plain(reply_of(completion)))
    start = _answer_start(sentences, shapes)
    if start > 0 and _is_disowned(sentences[start - 1], sentences[start]):
        return None
    claims = [_without_reasons(sentence) for sentence in sentences[start:]]
    moves = {_one_move(claim, shapes) for claim in claims if claim}
    return moves.pop() if len(moves) == 1 else None


def _plain(reply: str) -> str:
    """Return the reply in lower case, with its marks as labels, and without Markdown or LaTeX."""
    text = reply.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    for mark in _MARKS:
        text = re.sub(mark, r" answer: \1\n", text)
    text = _MARKUP.sub(" ", text)
    text = "\n".join(" ".join(line.split()) for line in text.splitlines() if line.strip())
    text = re.sub(r"\s([,.:!])(?!\S)", r"\1", text)  # close the gaps that the markup left
    text = re.sub(r"(?m)^(?:final )?answer$", "answer:", text)  # a heading
    text = re.sub(rf"({_LABEL}|{_STATEMENT})\n", r"\1 ", text)
    return _with_places_as_names(text)


def _with_places_as_names(text: str) -> str:
    """Rewrite "the fourth column" as "the column 4", and "row 2, column 3" as "3,2"."""
    for number, ordinal in enumerate(ORDINALS, 1):
        text = re.sub(
            rf"\b(?:{ordinal}|{number}(?:st|nd|rd|th)) column\b", f"column {number}", text
        )
    text = re.sub(r"\bcolumn (\d++),? (?:and )?row (\d++)", r"\1,\2", text)
    return re.sub(r"\brow (\d++),? (?:and )?column (\d++)", r"\2,\1", text)


def _sentences(text: str) -> list[str]:
    """Cut the text into lines and sentences. A conclusion after a comma is a sentence too."""
    return [sentence for sentence in _SENTENCE_BREAK.split(text) if sentence]


def _answer_start(sentences: list[str], shapes: set[str]) -> int:
    """Return the index of the sentence that gives the answer, or 0 to take the whole reply."""
    labelled = [index for index, sentence in enumerate(sentences) if re.search(_LABEL, sentence)]
    if labelled:
        return labelled[-1]
    # The first statement counts, since a later one may be about a later turn.
    for index, sentence in enumerate(sentences):
        if re.search(_STATEMENT, sentence) and _one_move(_without_reasons(sentence), shapes):
            return index
    if _ends_with_lone_move(sentences, shapes):
        return len(sentences) - 1
    return 0


def _ends_with_lone_move(sentences: list[str], shapes: set[str]) -> bool:
    """Tell whether the reply closes with a bare move that its reasoning has named.

    An item of a list is no such move, nor is the number of one at which the reply was cut off.
    """
    if len(sentences) < 2 or not sentences[-2].endswith((".", "!")):
        return False
    *earlier, last = sentences
    first_words = (sentence.split()[0].rstrip(".:") for sentence in earlier)
    is_list = any(_shape(word) in shapes for word in first_words)
    was_named = last in re.findall(r"\w++(?:,\d++)?", " ".join(earlier))
    return _shape(last) in shapes and was_named and not is_list


def _is_disowned(before: str, answer: str) -> bool:
    """Tell whether the words before an answer make it something else, such as an example."""
    is_explicit = re.search(_any_of(_LABEL, _STATEMENT), answer)
    if is_explicit and before.endswith((".", "!", "?")):
        return False
    return bool(_DISOWNING.search(before))


def _without_reasons(sentence: str) -> str:
    """Remove the reasons from a sentence. One with second thoughts stays, and spoils the answer."""

    def remove(reason: re.Match[str]) -> str:
        is_lone_phrase = reason["phrase"] and reason[0] == sentence and sentence[-1] != ","
        if is_lone_phrase or re.search(_SECOND_THOUGHT, reason[0]):
            return reason[0]
        return " "

    return " ".join(_REASON.sub(remove, sentence).split())


def _one_move(claim: str, shapes: set[str]) -> str | None:
    """Return the move, if the claim is just one move in known words."""
    found = _ONE_MOVE.fullmatch(claim)
    if not found:
        return None
    move = found["move"].replace(" ", "")
    return move if _shape(move) in shapes else None


def _shape(name: str) -> str:
    """Return the form of a move's name: `d3` and `k10` both have the form `a0`."""
    numbers_alike = re.sub(r"\d+", "0", name)
    return re.sub(r"[a-z](?=0)", "a", numbers_alike)
