"""Checking a call of a public function against its signature, before any work is done."""

import difflib
import functools
import inspect
import os
import reprlib
from collections.abc import Callable, Collection
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, ParamSpec, TypeVar, Union, get_args, get_origin

import numpy as np

from connectgen.api.types import GameOptions
from connectgen.core.errors import Argument, UsageError
from connectgen.games.registry import OPTIONS

P = ParamSpec("P")
T = TypeVar("T")


class Simple(NamedTuple):
    """A type of single values: the classes that pass for it, and what a message calls it."""

    classes: tuple[type, ...]
    words: str


SIMPLE_TYPES: dict[Any, Simple] = {
    bool: Simple((bool, np.bool_), "True or False"),
    int: Simple((int, Integral), "a whole number"),
    float: Simple((float, Real), "a number"),
    str: Simple((str,), "text"),
    Literal: Simple((str,), "text"),  # the code that uses it checks the words, in any case
    os.PathLike: Simple((os.PathLike,), "a path"),
    NoneType: Simple((NoneType,), "None"),
}


def checked(function: Callable[P, T]) -> Callable[P, T]:
    """Make a function raise UsageError for a mistyped keyword, or a simple value of the wrong type.

    An argument that may be a list, a table or another object is left to the code that reads it,
    which can say more. A `**options` takes the games' own options, and any other `**` anything.
    """
    parameters = inspect.signature(function).parameters.values()
    named = {each.name: each.annotation for each in parameters if each.kind != each.VAR_KEYWORD}
    positional = [each.name for each in parameters if each.kind == each.POSITIONAL_OR_KEYWORD]
    rest = next((each for each in parameters if each.kind == each.VAR_KEYWORD), None)
    takes_options = rest is not None and rest.name == "options"
    takes_anything = rest is not None and not takes_options

    types = {name: _simple_types(annotation) for name, annotation in named.items()}
    if rest and takes_options:
        (typed_dict,) = get_args(rest.annotation) or (GameOptions,)  # from inside the `Unpack`
        for name, annotation in typed_dict.__annotations__.items():
            types[name] = _simple_types(annotation | None)

    @functools.wraps(function)
    def call(*arguments: P.args, **keywords: P.kwargs) -> T:
        unnamed = keywords.keys() - named.keys()
        if unnamed and not takes_anything:
            options = list(OPTIONS) if takes_options else []  # outside games can add to them
            if unknown := unnamed.difference(options):
                raise _unknown_argument(min(unknown), [*named, *options])
        for name, value in (*zip(positional, arguments, strict=False), *keywords.items()):
            _require_type(name, value, types.get(name, []))
        return function(*arguments, **keywords)

    return call


def _simple_types(annotation: Any) -> list[Simple]:
    """Return the types that an annotation allows, or an empty list if any is not simple."""
    is_union = get_origin(annotation) in (Union, UnionType)
    members = get_args(annotation) if is_union else (annotation,)
    kinds = [get_origin(member) or member for member in members]
    if all(kind in SIMPLE_TYPES for kind in kinds):
        return [SIMPLE_TYPES[kind] for kind in kinds]
    return []


def _require_type(name: str, value: object, allowed: list[Simple]) -> None:
    """Refuse a value that has none of the allowed types, if any are listed."""
    if allowed and not any(isinstance(value, each.classes) for each in allowed):
        wanted = " or ".join(each.words for each in allowed if NoneType not in each.classes)
        raise UsageError(Argument(name), f" takes {wanted}, not {reprlib.repr(value)}")


def _unknown_argument(name: str, known: Collection[str]) -> UsageError:
    """Return the error for a keyword that is not known, with the one that was probably meant."""
    message = f"there is no argument {name!r}"
    if close := difflib.get_close_matches(name, known, n=1):
        message += f": did you mean {close[0]!r}?"
    return UsageError(message)
