"""What is added to typer's parsing: errors that point to the right help, and a word on repeats."""

from collections import defaultdict
from typing import Any

import typer
from typer.core import TyperCommand, TyperOption

from connectgen.cli.terminal import say


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> Any:
        typed = args.copy()
        try:
            rest = super().parse_args(ctx, args)
        except typer.TyperException as error:  # so that it points to this command's own help
            error.ctx = getattr(error, "ctx", None) or ctx  # type: ignore[attr-defined]
            raise
        if not ctx.resilient_parsing and not ctx.params.get("quiet"):
            self._warn_of_dropped_values(typed)
        return rest

    def _warn_of_dropped_values(self, typed: list[str]) -> None:
        """An option that takes one value keeps the last, which a sweep's author may not expect."""
        valued = [p for p in self.params if isinstance(p, TyperOption) and not p.is_flag]
        option_of = {name: option for option in valued for name in option.opts}
        given, words = defaultdict(list), iter(typed)
        for word in words:
            name, _, value = word.partition("=") if word[:2] == "--" else (word[:2], "", word[2:])
            if option := option_of.get(name):
                given[option].append(next(words, "") if word == name else value)
        for option, (*earlier, last) in given.items():
            if not option.multiple and (dropped := [each for each in earlier if each != last]):
                say(
                    f"Warning: {option.opts[-1]} takes one value, so {last} is used, "
                    f"and {', '.join(dropped)} is dropped."
                )
