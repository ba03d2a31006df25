"""Removing a reasoning model's thinking from what it wrote."""

import re

# The patterns that open and close the thinking, by the models whose chat templates have them.
# Decoding may leave out the special tokens, and then only the names of the channels remain.
THINKING_MARKS = {
    "DeepSeek, Qwen, Seed and most others": (
        r"(?i)<(?:\w+:)?(?:think|thinking|thought|reasoning)>",
        r"(?i)</(?:\w+:)?(?:think|thinking|thought|reasoning)>",
    ),
    "gpt-oss": (
        r"<\|channel\|>analysis",
        r"<\|channel\|>final|to=functions\.",
    ),
    "gpt-oss without special tokens": (
        r"\A\s*+analysis|assistantanalysis",
        r"\Afinal(?![a-z ])|assistantfinal|to=functions\.",
    ),
    "Magistral": (r"\[THINK\]", r"\[/THINK\]"),
    "Gemma": (r"<\|channel>|\A\s*+thought\n", r"<channel\|>"),
    "Kimi": ("◁think▷", "◁/think▷"),
    "Kimi K3": (r"<\|open\|>think<\|sep\|>", r"<\|close\|>think<\|sep\|>"),
    "Command": (r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),
}


def after_thinking(text: str) -> str:
    """Return what follows the last thinking, or nothing if some thinking never ends.

    A closing mark counts without its opening one, which a chat template may put in the prompt.
    """
    reply_start = 0
    for opening, closing in THINKING_MARKS.values():
        closed_at = _end_of_last(closing, text)
        if _end_of_last(opening, text) > closed_at:
            return ""
        reply_start = max(reply_start, closed_at)
    return text[reply_start:]


def _end_of_last(pattern: str, text: str) -> int:
    """Return the offset just after the last match, or 0 if there is none."""
    return max((found.end() for found in re.finditer(pattern, text)), default=0)
