"""NamedTuples whose methods jitted code can call, resolved when it is compiled.

They get a numba type of their own, so that the user's NamedTuples stay as they are.
"""

import inspect
from typing import Any, TypeVar

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.pythonapi import _UnboxContext
from numba.core.typing.typeof import typeof_impl
from numba.extending import NativeValue, models, overload_method, register_model, unbox

from connectgen.jit.decorators import HELPER_OPTIONS
from connectgen.jit.machine import I32


class _TupleWithMethods(types.NamedTuple):  # type: ignore[misc]
    pass


register_model(_TupleWithMethods)(models.TupleModel)


class _QuickUnboxing(_UnboxContext):  # type: ignore[misc]
    """numba has numpy spell out a record's whole format, which is most of the cost of a call."""

    def unbox(self, kind: Any, value: Any) -> Any:
        if not isinstance(kind, types.Record):
            return super().unbox(kind, value)
        builder, buffer = self.builder, self.pyapi.alloca_buffer()
        signature = ir.FunctionType(I32, [value.type, buffer.type, I32])
        get = cgutils.get_or_insert_function(builder.module, signature, "PyObject_GetBuffer")
        failed = cgutils.is_not_null(builder, builder.call(get, [value, buffer, I32(0)]))
        address = builder.bitcast(buffer, self.context.get_value_type(kind).as_pointer())
        record = builder.load(address)  # the buffer's first field
        return NativeValue(record, failed, lambda: self.pyapi.release_buffer(buffer))


@unbox(_TupleWithMethods)  # type: ignore[untyped-decorator]
def _unbox(kind: Any, value: Any, context: Any) -> Any:
    from numba.core.boxing import unbox_tuple  # slow to import, and needed only to compile

    return unbox_tuple(kind, value, _QuickUnboxing(*context))


C = TypeVar("C", bound=type)


def with_jitted_methods(base: C) -> C:
    """For the base class of such NamedTuples. Subclasses may override its methods, but add none."""

    def type_of(value: Any, context: Any) -> Any:
        return _TupleWithMethods([typeof_impl(each, context) for each in value], type(value))

    typeof_impl.register(base)(type_of)
    for name, _ in inspect.getmembers(base, callable):
        if not name.startswith("_"):
            _expose(name)
    return base


def _expose(name: str) -> None:
    def resolve(owner: Any, *args: Any) -> Any:
        method = getattr(owner.instance_class, name)

        def call(owner: Any, *args: Any) -> Any:
            return method(owner, *args)

        return call

    options = HELPER_OPTIONS | {"forceinline": True}
    overload_method(_TupleWithMethods, name, jit_options=options)(resolve)
