"""Finding the move in what a language model wrote.

The answer is looked for in the last mark, such as `\\boxed{}`; or else in the sentences that
announce one; or else in the whole text, if that is short. Wherever it is, it must be the only move
named there, and neither denied nor doubted. So listing several moves earns nothing.
"""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

SHORT_WORDS = 20  # a longer text with no mark or announcement only mentions its numbers
ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")
_THINKING = r"(?:think|thinking|thought|reasoning)"
_MARK = re.compile(
    r"<answer>((?:[^<]|<(?!/?answer>))*+)</answer>|\\boxed\{((?:[^{}]|\{[^{}]*+\})*+)\}"
)
# Each turns what models write into a move's plain name, or into nothing. They apply in order.
_REWRITES = (
    (r"\\(?:text|math)\w*+|[*_`$\"{}\u201c\u201d]|\\[()\[\], ]", ""),  # Markdown and LaTeX
    (r"\bfrom \S{1,7} to [\w,]{1,7}|\b\d++[ -]in[ -]a[ -]row|\b\d++ ?(?:x|by) ?\d++\b", " "),
    (r"\b\d++[ -](?:cell|row|column|piece|disc|stone|move|empty|space)s?\b(?! \d)", " "),  # counts
    (r"(?m)^ *+\d[.)] ++(?=[a-z])|\bstep \d++", " "),  # the numbering of a list
    *((rf"\b{word} (?=column|cell|square)", f"{n}th ") for n, word in enumerate(ORDINALS, 1)),
    (r"\b(\d++)(?:st|nd|rd|th) (column|cell|square|position)\b", r"\2 \1"),
    (r"\bcolumn (\d++),? (?:and )?row (\d++)", r"\1,\2"),
    (r"\brow (\d++),? (?:and )?column (\d++)", r"\2,\1"),
)
_ANNOUNCEMENT = re.compile(
    r"\b(?:answer|(?:best|winning|correct|optimal|next|my) move(?: for \w+)?(?: here)?)"
    r"(?: *+[:=]| (?:is|would be|will be)\b:?)\s*+(.{0,300}?(?:[.!](?!\d)|$))"
    r"|^ *+((?:column |cell )?\(?[\w,]{1,7}\)?[.!]?) *+$",  # or a line that has nothing else
    re.MULTILINE,
)
_REASON = re.compile(r"\b(?:because|since|which|as|so|to block|blocking)\b[^.!?\n]*+")
_DOUBT = re.compile(
    r"\b(?:not|no|never|nor|neither|cannot|avoid\w*|except|but|wrong|bad|worst|blunder|mistake|"
    r"illegal|loses|maybe|perhaps|possibly|might|either|or|unsure|other than)\b|n['\u2019]t\b|\?"
    r"|\brow \d++(?!,\d)|\d(?:st|nd|rd|th)\b"  # a place that no name covers
)
_RETRACTION = re.compile(r"\b(?:no|wait|actually)[,.!]|\b(?:this|that)(?: move)? is (?:not|wrong)")


def answer_in(completion: Any, legal: Iterable[str]) -> str | None:
    """In lower case, and legal or not. The `legal` moves show what a move's name looks like."""
    names = _names_like(frozenset(re.sub(r"\d+", "0", name.lower()) for name in legal))
    text = _after_thinking(_said(completion).lower())
    while marked := _MARK.findall(text):  # one kind of mark may hold the other
        text = "".join(marked[-1])
    for pattern, plain in _REWRITES:
        text = re.sub(pattern, plain, text)
    text = _REASON.sub("", text)
    announced = [found for found in _ANNOUNCEMENT.finditer(text) if names.search(found[0])]
    if announced and not _RETRACTION.search(text, announced[-1].end()):
        text = "\n".join(found[1] or found[2] or "" for found in announced)
    elif announced or len(text.split()) > SHORT_WORDS:
        return None
    moves = {re.sub(r"\s", "", name) for name in names.findall(text)}
    return moves.pop() if len(moves) == 1 and not _DOUBT.search(text) else None


def _said(completion: Any) -> str:
    """The text of the assistant's last message."""
    if completion is None or isinstance(completion, str):
        return completion or ""
    messages = [completion] if isinstance(completion, Mapping) else completion
    own = [each for each in messages if each.get("role", "assistant") == "assistant"]
    content = own[-1].get("content") if own else None
    if content is None or isinstance(content, str):
        return content or ""
    return "".join(part.get("text") or "" for part in content if part.get("type") == "text")


def _after_thinking(text: str) -> str:
    """Nothing, if the thinking never ends. A chat template may have opened it in the prompt."""
    rest = re.split(rf"</{_THINKING}>", text)[-1]
    return "" if re.search(rf"<{_THINKING}>", rest) else rest


@lru_cache(maxsize=256)
def _names_like(shapes: frozenset[str]) -> re.Pattern[str]:
    """Whatever has the form of one of these names, in which 0 stands for any number."""
    forms = set()
    for shape in shapes:
        form = re.sub("[a-z](?=0)", "[a-z]", re.escape(shape)).replace(",", ", *+")
        forms.add(form.replace("0", r"\d++"))
    either = "|".join(sorted(forms, key=len, reverse=True)) or "(?!)"
    return re.compile(rf"(?<![\w-])(?<!\d\.)(?:{either})(?!\w|\.\d)|(?<=\w-)(?:{either})\b")
