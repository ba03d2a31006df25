"""Every private name of numba's that connectgen relies on: those from `numba.core`, or with a `_`.

They make first use several times as quick, and let a NamedTuple have jitted methods. A name that is
imported or read fails by itself if an upgrade drops it. One that we set or override would only be
ignored, so `_require` looks each of those up first.

A *kernel* is a compiled function that Python calls. A *helper* is one that only jitted code calls.
"""

import inspect
import pickle
import secrets
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numba
from llvmlite import binding, ir
from numba.core import cgutils, event
from numba.core.caching import NullCache as NullCache
from numba.core.compiler import Compiler, CompileResult
from numba.core.dispatcher import Dispatcher
from numba.core.errors import ForceLiteralArg
from numba.core.pythonapi import _UnboxContext
from numba.core.registry import cpu_target
from numba.core.serialize import dumps
from numba.core.typed_passes import AnnotateTypes, IRLegalization, NopythonRewrites
from numba.core.typing.templates import AttributeTemplate as AttributeTemplate
from numba.core.typing.templates import infer_getattr as infer_getattr
from numba.core.untyped_passes import InlineClosureLikes
from numba.extending import NativeValue

from connectgen.core.errors import ConnectgenError
from connectgen.jit.diagnosis import compile_error

NO_REFERENCE_COUNTS = {"_nrt": False}
TYPE_ATTRIBUTE = "_numba_type_"  # an object that has it is passed as that type, with no look-up
MACHINE = cpu_target.target_context.codegen().magic_tuple()  # LLVM's triple, CPU and features

_WRAPPER_PREFIX = "_ZN7cpython"  # of the function that unpacks a kernel's Python objects
_ADDRESS_PREFIX = "numba.dynamic"  # of a variable whose value holds in this process alone


def _require(owner: Any, *names: str) -> None:
    """Raise an error that names the first of these attributes which numba's object lacks."""
    for name in names:
        assert hasattr(owner, name), f"numba {numba.__version__} has no {name} in {owner!r}"


# The names that this file overrides, and then those that `cache.py` and `methods.py` do.
_require(Compiler, "define_pipelines", "_compile_bytecode")
_require(event.Listener, "on_start", "on_end")
_require(_UnboxContext, "unbox")
_require(NullCache, "load_overload", "save_overload")
_require(Dispatcher, TYPE_ATTRIBUTE)
_require(numba.types.BoundFunction, "key", "get_call_type", "get_impl_key")
_require(AttributeTemplate, "generic_resolve")


class KernelCompiler(Compiler):  # type: ignore[misc]
    """numba's compiler, less the work that our code does not need. Users' own code keeps it all."""

    def __init__(self, typing: Any, target: Any, _: Any, *rest: Any) -> None:
        """Make the LLVM library for one function, with our own steps in place of numba's."""
        library = target.codegen().create_library("connectgen")
        _require(library, "_optimize_final_module")
        library.enable_object_caching()
        library.add_ir_module = partial(_add_with_hints, library.add_ir_module)
        library._optimize_final_module = partial(self._finish, library)
        super().__init__(typing, target, library, *rest)

    def define_pipelines(self) -> Any:
        """Return numba's passes, less those for allocated arrays and for absent inner functions."""
        (pipeline,) = super().define_pipelines()
        needless = {NopythonRewrites, IRLegalization, AnnotateTypes}
        if not any(map(inspect.iscode, self.state.func_id.code.co_consts)):  # no inner function
            needless.add(InlineClosureLikes)
        assert needless <= dict(pipeline.passes).keys(), f"numba's pipeline lacks one of {needless}"
        pipeline.passes = [(step, words) for step, words in pipeline.passes if step not in needless]
        pipeline.finalize()
        return [pipeline]

    def _compile_bytecode(self) -> Any:
        """Compile the function, under a name that no other process will give its machine code.

        numba names it by counters, which start again in every process. Cached code for two sizes
        of board could then share a name, and a process that loaded both would run the wrong one.
        """
        identity = self.state.func_id
        _require(identity, "unique_id")
        identity.unique_id = secrets.randbits(64)
        try:
            return super()._compile_bytecode()
        except (ConnectgenError, ForceLiteralArg):  # a callee's error, or numba's wish to try again
            raise
        except Exception as error:
            raise compile_error(error, identity.func, self.state.args) from error

    @staticmethod
    def _finish(library: Any) -> None:
        """Optimise the module. Helpers become private, so LLVM passes constants into them."""
        for function in library._final_module.functions:
            if function.linkage == binding.Linkage.linkonce_odr:  # as `HelperCompiler` marks them
                function.linkage = "internal"
        type(library)._optimize_final_module(library)  # numba's own


class HelperCompiler(KernelCompiler):
    """Leaves optimising a helper, and making its machine code, to the kernels that call it.

    numba would do both again at every level of calls, which more than doubles the first use's wait.
    """

    @staticmethod
    def _finish(library: Any) -> None:
        """Share the unoptimised module with callers, and make machine code of a nearly empty one.

        That has no functions. It keeps only the variables with "common" linkage, which numba fills
        in, and the addresses that hold in this process alone, which bar a function from the cache.
        """
        _require(library, "_shared_module")
        shared = library._final_module
        library._shared_module = shared
        kept = (
            each
            for each in shared.global_variables
            if each.linkage == binding.Linkage.common or each.name.startswith(_ADDRESS_PREFIX)
        )
        library._final_module = binding.parse_assembly("\n".join(map(str, kept)))
        library._final_module.triple = shared.triple
        library._final_module.data_layout = shared.data_layout
        for function in shared.functions:
            if not function.is_declaration:
                function.linkage = "linkonce_odr"


def _add_with_hints(add: Callable[[Any], None], module: Any) -> None:
    """Add a module to its library, with hints that spare LLVM work.

    Loops of unknown length are not unrolled, since they are short in games. The long wrapper that
    unpacks Python's objects is not optimised.
    """
    loop = module.add_metadata([module.add_metadata(["llvm.loop.unroll.runtime.disable"])])
    loop.operands = (loop, *loop.operands)  # LLVM wants it to name itself first
    for function in module.functions:
        if function.name.startswith(_WRAPPER_PREFIX):
            function.attributes.add("noinline")  # which LLVM requires beside the next
            function.attributes.add("optnone")
        for block in function.blocks:
            if block.terminator.opname == "br":
                block.terminator.set_metadata("llvm.loop", loop)
    add(module)


def convert_arguments(dispatcher: Any, convert: Callable[[Any], Any]) -> None:
    """Make calls from jitted code compile a function for `convert` of each argument's type."""
    resolve = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, named: resolve(tuple(map(convert, args)), named)


def set_cache(dispatcher: Any, cache: Any) -> None:
    """Give a function our cache."""
    _require(dispatcher, "_cache")
    dispatcher._cache = cache


class CompileListener(event.Listener):  # type: ignore[misc]
    """Knows whether numba is compiling, and calls `announce` when it starts on our code."""

    def __init__(self, announce: Callable[[], None]) -> None:
        self.announce = announce
        self.depth = 0  # compiling a function compiles those that it calls
        self.seconds = 0.0  # in all; numba compiles on one thread at a time
        self._began = 0.0
        event.register("numba:compile", self)

    def on_start(self, compiling: Any) -> None:
        if not self.depth:
            self._began = time.monotonic()
        self.depth += 1
        if compiling.data["dispatcher"].__module__.startswith("connectgen"):
            self.announce()

    def on_end(self, compiling: Any) -> None:
        self.depth -= 1
        if not self.depth:
            self.seconds += time.monotonic() - self._began


def to_bytes(compiled: Any, is_kernel: bool) -> bytes:
    """Serialise a compiled function.

    A kernel goes without its bitcode, which is slow to load, and which only jitted callers need.
    """
    (name, kind, (code, bitcode)), *rest = compiled._reduce()
    if is_kernel:
        entry = compiled.fndesc.llvm_cpython_wrapper_name
        assert entry.startswith(_WRAPPER_PREFIX), f"numba names its wrappers otherwise: {entry}"
        # In its place goes a tiny module, which defines only the wrapper's name.
        bitcode = binding.parse_assembly(f'@"{entry}" = global i8 0').as_bitcode()
    return bytes(dumps(((name, kind, (code, bitcode)), *rest)))


def from_bytes(content: bytes, target: Any) -> Any:
    """Load a compiled function that `to_bytes` serialised."""
    return CompileResult._rebuild(target, *pickle.loads(content))


def call_llvm(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    """Emit a call to an LLVM intrinsic or a C function, which is declared if need be."""
    kind = ir.FunctionType(result, [each.type for each in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def unbox_quickly(kind: Any, value: Any, context: Any) -> Any:
    """Emit the code that unpacks a Python tuple, taking only the address of each record in it."""
    from numba.core.boxing import unbox_tuple  # slow to import, and needed only to compile

    return unbox_tuple(kind, value, _QuickUnboxing(*context))


class _QuickUnboxing(_UnboxContext):  # type: ignore[misc]
    """Takes a record's address alone. numba has numpy describe all its fields, on every call."""

    def unbox(self, kind: Any, value: Any) -> Any:
        if not isinstance(kind, numba.types.Record):
            return super().unbox(kind, value)
        builder = self.builder
        buffer = self.pyapi.alloca_buffer()
        int32 = ir.IntType(32)
        # The flags are 0, PyBUF_SIMPLE, which asks for no description of the fields.
        status = call_llvm(builder, "PyObject_GetBuffer", int32, value, buffer, int32(0))
        failed = cgutils.is_not_null(builder, status)
        address = builder.bitcast(buffer, self.context.get_value_type(kind).as_pointer())
        record = builder.load(address)  # the buffer's first field
        return NativeValue(record, failed, lambda: self.pyapi.release_buffer(buffer))
