"""Vectors as numba types. `wide.py` and `lanes.py` each make one."""

import operator
from collections.abc import Callable, Iterator
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from connectgen.jit.machine import I32, operation, pointer_at

Emit = Callable[..., Any]
Pairwise = Callable[[int, int], int]

_BITWISE = {
    operator.and_: ir.IRBuilder.and_,
    operator.or_: ir.IRBuilder.or_,
    operator.xor: ir.IRBuilder.xor,
}


def call_llvm(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [each.type for each in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


class Vector(types.Type):  # type: ignore[misc]
    """It has `&`, `|`, `^` and `~`. `load` and `store` take an array and the first element."""

    def __init__(self, name: str, llvm: Any) -> None:
        super().__init__(name)
        self.llvm = llvm

    @property
    def load(self) -> Callable[[Any, int], int]:
        def emit(builder: Any, array: Any, at: Any) -> Any:
            return builder.load(pointer_at(builder, array, at, self.llvm), align=1)

        return operation(self, emit)(lambda array, at: 0)

    @property
    def store(self) -> Callable[[Any, int, int], None]:
        def emit(builder: Any, array: Any, at: Any, value: Any) -> None:
            builder.store(value, pointer_at(builder, array, at, self.llvm), align=1)

        return operation(types.void, emit)(lambda array, at, value: None)

    @property
    def has_bits(self) -> Callable[[int], bool]:
        def emit(builder: Any, value: Any) -> Any:
            flags = ir.IntType(self.llvm.count)
            filled = builder.bitcast(builder.icmp_signed("!=", value, self.llvm(None)), flags)
            return builder.icmp_signed("!=", filled, flags(0))

        return operation(types.boolean, emit)(lambda value: False)

    def give_operators(self, emits: dict[Any, Emit]) -> None:
        for symbol, emit in (_BITWISE | emits).items():
            type_callable(symbol)(lambda _: lambda a, b: self if a == self else None)
            for second in (self, types.Integer):
                lower_builtin(symbol, self, second)(self._lowering(emit))
        type_callable(operator.invert)(lambda _: lambda a: self if a == self else None)
        lower_builtin(operator.invert, self)(self._lowering(ir.IRBuilder.not_))

    def of_two(self, emit: Emit) -> Callable[[Pairwise], Pairwise]:
        """Give a stub its body. With two plain integers, it works on int64."""

        def typer(_: Any, a: Any, b: Any) -> Any:
            return (self if self in (a, b) else types.int64)(a, b), self._lowering(emit)

        return lambda stub: cast(Pairwise, intrinsic(typer))

    def _lowering(self, emit: Emit) -> Emit:
        return lambda context, builder, *call: emit(
            builder, *self._operands(context, builder, *call)
        )

    def _operands(self, context: Any, builder: Any, signature: Any, values: Any) -> Iterator[Any]:
        """Beside a vector, an integer fills every lane."""
        for kind, value in zip(signature.args, values, strict=True):
            if kind != self:
                value = context.cast(builder, value, kind, types.int64)
                if signature.return_type == self:
                    value = builder.trunc(value, self.llvm.element)
                    first = builder.insert_element(self.llvm(None), value, I32(0))
                    everywhere = ir.VectorType(I32, self.llvm.count)(None)
                    value = builder.shuffle_vector(first, first, everywhere)
            yield value


register_model(Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.llvm))
