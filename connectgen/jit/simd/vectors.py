"""A SIMD vector as a numba type with Python's operators. `wide.py` and `lanes.py` each make one."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from connectgen.jit.scalar import broadcasting, operation, pointer_at

Emit = Callable[..., Any]

_BITWISE = {
    operator.and_: ir.IRBuilder.and_,
    operator.or_: ir.IRBuilder.or_,
    operator.xor: ir.IRBuilder.xor,
}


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
                lower_builtin(symbol, self, second)(broadcasting(emit))
        type_callable(operator.invert)(lambda _: lambda a: self if a == self else None)
        lower_builtin(operator.invert, self)(broadcasting(ir.IRBuilder.not_))


register_model(Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.llvm))
