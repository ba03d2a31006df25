"""The English in which models give a move, and the tidying that brings a reply into it.

Every pattern is for text from `sentences_of`, which is in lower case, with single spaces.
"""

import re


def _any_of(*patterns: str) -> re.Pattern[str]:
    """Return a pattern that matches any of these."""
    return re.compile("|".join(patterns))


# The words before an explicit answer. "O's answer is 3" and "Last move: 3" are none of these.
MARKED = "marked answer:"  # the label that stands for a mark
LABEL = _any_of(
    MARKED,
    r"(?:^|(?<=[,:] )|\b(?:the|my|final|correct|best) )answer(?::| is\b)",
    r"(?:^|\b(?:my|final|best) )(?:move|choice):",
)
STATEMENT = _any_of(
    r"\b(?:my|the|best|final) (?:best |correct |optimal |winning )?(?:move|choice)"
    r"(?: for [xo])?(?: here)? (?:is|would be|will be)\b",
    r"\bi(?:'ll|'d| will| would)? (?:play|choose|pick|select|take|drop|place|advance|go with)\b",
)

# The words that may stand before those in their clause, as in "So I think the answer is 4".
CLAUSE_BREAK = re.compile(r"[,:;] | [-\u2013—] |\b(?:so|thus|therefore|hence|this means) ")
_BEFORE_A_LABEL = (
    "-|✅|and|now|clearly|the|my|final|here is|here's",
    "i think|i believe|i conclude|that|in this position|in this case",
)
LEAD_IN = re.compile(rf"(?:(?:{'|'.join(_BEFORE_A_LABEL)}) )*+")

# The words that may stand before a move, as in "Play the piece in column 4".
_BEFORE_A_MOVE = (
    "so|thus|therefore|i think|i|the|my|a|next|move is",
    "play|choose|drop|place|make|move|submit|answer",
    "to|from|in|into|at|on|column|col|cell|square|position|point|piece|disc|stone|x|o",
    "pawn|it to|center column|centre column|middle column",
)
KNOWN_WORDS = re.compile(rf"^[,: ]*+(?:(?:{'|'.join(_BEFORE_A_MOVE)})[,:]? )*+")

# What opens a reason, which runs to the end of its sentence.
_PURPOSES = "block|stop|prevent|win|mak|tak|creat|complet|threat|connect|control|captur|build|secur"
_REASONS = (
    "because|since|which|as it|it|this|is the best move|is best(?=[.!]*$)",
    rf"(?:to )?(?:{_PURPOSES})[a-z]*+(?=\D{{0,200}}+$)",  # "to block O", with no other move
    r"(?:the )?(?:center|centre|middle)(?: column| cell| square)?(?=[.!]*$)",
)
REASON = re.compile(rf"(?:[,;]| [-\u2013—])? (?:{'|'.join(_REASONS)})\b")
# A reason that speaks against its move.
REGRET = re.compile(r"\b(?:which|it|this) (?:loses|fails|is (?:a mistake|wrong|bad|full|illegal))")

# The hedges. A supposition is anywhere before the label, and a denial is in its own clause.
SUPPOSITION = _any_of(
    r"\b(?:if|unless|suppose|assuming|example|format|says|said|then|after [xo]|my opponent)\b",
    r"\b(?:(?:last|next|previous) (?:turn|time)|earlier|previously|later)\b",  # of another turn
    r"^>|~~",  # quoted, or struck out
    r"^(?:[,/]|and|or,) *$",  # the second mark of a list
)
DENIAL = _any_of(
    r"\b(?:not|never|but|maybe|perhaps|doubt|avoid|wrong|worst)\b|n't",
    r"\bor\b(?! rather)",  # "or rather" corrects the answer before it
)
# A second thought opens any later sentence.
SECOND_THOUGHT = _any_of(
    r"[,;]? ?(?:but )?(?:no[,.!]|(?:wait|actually|on second|correction|let me|or)\b)",
    r"(?:oops|sorry|hmm+|scratch that|on reflection|i meant|never mind)\b",
    r"(?:that |this )?(?:is wrong|is not|loses|fails)\b",
    r".*\b(?:(?:is|be) better(?! than)|instead(?! of))\b",  # "4 is better", anywhere in it
    r"\?|if (?!.*,)",  # right after a mark
)

# Marks, in the order in which they are undone. One that is never closed gives an empty answer.
_MARKS = (
    r"\\boxed\b(?:\{([^{}]*+)\})?",
    r"<answer>(?:([^<]*+)</answer>)?",
    r"\[((?:col|column|move) [^\[\]]{1,9})\]",
)
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")


def sentences_of(reply: str) -> list[str]:
    """Return a reply's sentences in plain words. Each mark becomes a label, and ends its sentence.

    A line that ends with a colon or a comma goes on in the next.
    """
    text = reply.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").replace("e.g.", "example")
    text = re.sub(r"\\(?:text|math)[a-z]*+\{([^{}]*+)\}", r"\1", text)  # LaTeX's fonts
    for mark in _MARKS:
        text = re.sub(mark, _as_label, text)
    text = _without_markup(text)
    text = _with_moves_as_names(text)
    text = re.sub(r"(?<=[:,])\n", " ", text)
    return [sentence for sentence in re.split(r"\n|(?<=[.!?…]) ", text) if sentence]


def _as_label(mark: re.Match[str]) -> str:
    """Return what a mark holds as a labelled line."""
    words = (mark[1] or "").split()
    return f" {MARKED} {' '.join(words) or 'missing'}\n"


def _without_markup(text: str) -> str:
    """Remove Markdown, LaTeX, brackets and blank lines."""
    text = re.sub(r"\((?=[a-z]{2})", ", ", text)  # a remark in brackets
    text = re.sub(r"\\[()\[\], ]|[*_`$#\"“”{}()\[\]]", " ", text)
    text = "\n".join(" ".join(line.split()) for line in text.splitlines() if line.strip())
    text = re.sub(r" ([,.:!])(?!\S)", r"\1", text)  # close the gaps that the markup left
    text = re.sub(r"(?m)^\d++\. ", "- ", text)  # the number of a list's item is no move
    return re.sub(r"(?m)^(?:final )?answer$", "answer:", text)  # a heading is a label


def _with_moves_as_names(text: str) -> str:
    """Write "fourth column" as "column 4", "row 2, column 3" as "3,2", and "a2-a3" as "a2a3"."""
    for number, word in enumerate(_ORDINALS, 1):
        text = re.sub(rf"\b(?:{word}|{number}(?:st|nd|rd|th)) column\b", f"column {number}", text)
    text = re.sub(r"\bcolumn (\d++),? (?:and )?row (\d++)", r"\1,\2", text)
    text = re.sub(r"\brow (\d++),? (?:and )?column (\d++)", r"\2,\1", text)
    return re.sub(r"\b([a-z]\d++) ?(?:->|→|-|x|to)? ?([a-z]\d++)\b", r"\1\2", text)
