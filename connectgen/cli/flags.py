"""How the command line spells the options that a message mentions."""

from collections.abc import Iterable

from connectgen.core.errors import Argument

# By its name in Python, each option whose flag is not simply that name.
_OTHER_FLAGS = {
    "extra": "--with",
    "games": "-n/--games",
    "kind": "--as",
    "output": "-o",
    "player": "-p",
    "recorded": "--from",
    "workers": "-j/--workers",
}


def with_flags(message: Iterable[object]) -> str:
    """Join the pieces of a message, such as an error's `args`, with each option as its flag."""
    return "".join(_flag(piece) if isinstance(piece, Argument) else str(piece) for piece in message)


def error_text(error: Exception) -> str:
    """Return the message of one of connectgen's errors, with each option as its flag."""
    return with_flags(error.args)


def _flag(argument: Argument) -> str:
    """Spell an option as it is typed. A switch that is turned off begins with `--no-`."""
    words = argument.name.replace("_", "-")
    if argument.value is False:
        return f"--no-{words}"
    flag = _OTHER_FLAGS.get(argument.name, f"--{words}")
    if argument.value is None or argument.value is True:
        return flag
    return f"{flag} {argument.value}"
