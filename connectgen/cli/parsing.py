"""What is added to typer's parsing: a quick way for plain values, and a word on repeated options.

typer imports pydantic to check any value at all, which takes a sixth of a short run's time.
"""

import inspect
import re
from functools import partial
from typing import Any, get_args

import typer
from typer.core import TyperCommand, TyperGroup

from connectgen.cli.terminal import say

_TEXTS = (str, str | None, list[str], list[str] | None)


class _PlainFirst:
    def parse_args(self, ctx: Any, args: list[str]) -> Any:
        declared = inspect.signature(ctx.command.callback).parameters
        kinds = {name: get_args(each.annotation)[0] for name, each in declared.items()}
        for parameter in ctx.command.get_params(ctx):
            parameter.process_value = partial(_process, parameter, kinds.get(parameter.name))
        try:
            return super().parse_args(ctx, args)  # type: ignore[misc]
        except typer.TyperException as error:  # so that it points to this command's own help
            error.ctx = getattr(error, "ctx", None) or ctx  # type: ignore[attr-defined]
            raise


def _process(parameter: Any, kind: Any, ctx: Any, value: Any) -> Any:
    if value is None or value == ():
        if not parameter.required:
            return () if parameter.multiple else None
    elif not parameter.callback:
        if kind in _TEXTS or isinstance(value, int | float):  # a number is a default or a flag
            return list(value) if isinstance(value, tuple) else value
        unbounded = kind in (int, int | None) and parameter.min is parameter.max is None
        if unbounded and re.fullmatch(r"[0-9]{1,20}", value):
            return int(value)
    return type(parameter).process_value(parameter, ctx, value)


class Command(_PlainFirst, TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> Any:
        typed = args.copy()
        rest = super().parse_args(ctx, args)
        if not ctx.resilient_parsing and not ctx.params.get("quiet"):
            self._warn_of_dropped_values(ctx, typed)
        return rest

    def _warn_of_dropped_values(self, ctx: Any, typed: list[str]) -> None:
        """An option that takes one value keeps the last, which a sweep's author may not expect."""
        parser = self.make_parser(ctx)
        options = {*parser._long_opt.values(), *parser._short_opt.values()}
        single = {
            option.dest: option.obj.opts[-1] for option in options if option.action == "store"
        }
        for option in options:
            option.action = "append" if option.dest in single else option.action
        for name, values in parser.parse_args(typed)[0].items():
            if name in single and (dropped := [each for each in values if each != values[-1]]):
                say(
                    f"Warning: {single[name]} takes one value, so {values[-1]} is used, "
                    f"and {', '.join(dropped)} is dropped."
                )


class Group(_PlainFirst, TyperGroup):
    pass
