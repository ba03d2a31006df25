"""A way round typer's checks for the values that plainly pass them.

typer imports pydantic to check any value at all, which takes a sixth of a short run's time.
"""

import inspect
import re
from functools import partial
from typing import Any, get_args

from typer.core import TyperCommand, TyperGroup

_TEXTS = (str, str | None, list[str], list[str] | None)


class _PlainFirst:
    def parse_args(self, ctx: Any, args: list[str]) -> Any:
        declared = inspect.signature(ctx.command.callback).parameters
        kinds = {name: get_args(each.annotation)[0] for name, each in declared.items()}
        for parameter in ctx.command.get_params(ctx):
            parameter.process_value = partial(_process, parameter, kinds.get(parameter.name))
        return super().parse_args(ctx, args)  # type: ignore[misc]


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
    pass


class Group(_PlainFirst, TyperGroup):
    pass
