"""Every private name of numba's that connectgen relies on, and nothing else.

They make first use several times as quick, and let a NamedTuple have jitted methods. Each is looked
up by `_has` before it is used or replaced, so an upgrade that drops one fails here, by name.
"""

import inspect
import pickle
import secrets
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numba
from llvmlite import binding, ir
from numba.core import cgutils
from numba.core.compiler import Compiler, CompileResult
from numba.core.pythonapi import _UnboxContext
from numba.core.serialize import dumps
from numba.extending import NativeValue

from connectgen.jit.diagnosis import explained

NO_REFERENCE_COUNTS = {"_nrt": False}
TYPE_ATTRIBUTE = "_numba_type_"  # an object that has it is passed as that type, with no look-up
_NEEDLESS_PASSES: tuple[str, ...] = ("NopythonRewrites", "IRLegalization", "AnnotateTypes")


def _has(owner: Any, *names: str) -> None:
    for name in names:
        assert hasattr(owner, name), f"numba {numba.__version__} has no {name} in {owner!r}"


_has(Compiler, "_compile_bytecode")
_has(CompileResult, "_reduce", "_rebuild")
_has(numba.core.compiler.Flags, "nrt")


class KernelCompiler(Compiler):  # type: ignore[misc]
    """numba's compiler, less the work that our code does not need. Users' own code keeps it all."""

    def __init__(self, typing: Any, target: Any, _: Any, *rest: Any) -> None:
        library = target.codegen().create_library("connectgen")
        _has(library, "_optimize_functions", "_optimize_final_module", "_final_module")
        _has(library.codegen, "_function_pass_manager", "_module_pass_manager")
        library.enable_object_caching()
        library.add_ir_module = partial(_add_rolled, library.add_ir_module)
        library._optimize_functions = partial(_simplify, library.codegen)
        library._optimize_final_module = partial(self._finish, library)
        super().__init__(typing, target, library, *rest)
        self.state.targetctx.get_abi_sizeof = partial(_size_of, target)  # on a copy of `target`

    def define_pipelines(self) -> Any:
        """Without the passes for code that makes arrays, frees them, or has inner functions."""
        (pipeline,), needless = super().define_pipelines(), _NEEDLESS_PASSES
        if not any(map(inspect.iscode, self.state.func_id.code.co_consts)):
            needless += ("InlineClosureLikes",)
        pipeline.passes = [each for each in pipeline.passes if each[0].__name__ not in needless]
        pipeline.finalize()
        return [pipeline]

    def _compile_bytecode(self) -> Any:
        """Gives the machine code a name that no other process will give.

        numba names it by counters, which start again in every process. Cached code for two boards
        could then share a name, and a process that loaded both would run the wrong board's code.
        """
        _has(self.state.func_id, "unique_id")
        self.state.func_id.unique_id = secrets.randbits(64)
        with explained(self.state.func_id.func, self.state.args):
            return super()._compile_bytecode()

    @staticmethod
    def _finish(library: Any) -> None:
        """Helpers become private to the kernel, so that LLVM passes its constants into them."""
        for function in library._final_module.functions:
            if function.linkage == binding.Linkage.linkonce_odr:
                function.linkage = "internal"
        passes, builder = library.codegen._module_pass_manager()
        passes.run(library._final_module, builder)


class HelperCompiler(KernelCompiler):
    """Leaves optimising a helper, and making its machine code, to the kernels that call it.

    numba would do both again at every level of calls, which more than doubles the first use's wait.
    """

    @staticmethod
    def _finish(library: Any) -> None:
        """Callers link the shared module. The final one, which becomes machine code, is hollow:
        it keeps only the common variables, which numba fills in, and the addresses that hold in
        this process alone, which keep a function out of the cache.
        """
        _has(library, "_shared_module")
        shared = library._shared_module = library._final_module
        kept = (
            each
            for each in shared.global_variables
            if each.linkage == binding.Linkage.common or each.name.startswith("numba.dynamic")
        )
        library._final_module = binding.parse_assembly("\n".join(map(str, kept)))
        library._final_module.triple = shared.triple
        library._final_module.data_layout = shared.data_layout
        for function in shared.functions:
            if not function.is_declaration:
                function.linkage = "linkonce_odr"


def _add_rolled(add: Callable[[Any], None], module: Any) -> None:
    """Forbid unrolling loops of unknown length. In a board game they are too short to gain."""
    loop = module.add_metadata([module.add_metadata(["llvm.loop.unroll.runtime.disable"])])
    loop.operands = (loop, *loop.operands)  # LLVM wants it to name itself first
    for function in module.functions:
        for block in function.blocks:
            if block.terminator.opname == "br":
                block.terminator.set_metadata("llvm.loop", loop)
    add(module)


def _simplify(codegen: Any, module: Any) -> None:
    """Run LLVM's passes on each function, except the long wrapper that unpacks Python's objects."""
    for function in module.functions:
        if function.name.startswith("_ZN7cpython"):
            function.add_function_attribute("noinline")
            function.add_function_attribute("optnone")
        elif not function.is_declaration:
            passes, builder = codegen._function_pass_manager()
            passes.run(function, builder)


@cache
def _size_of(target: Any, kind: Any) -> int:
    """numba asks this for every variable, and has LLVM parse a module each time."""
    return int(target.get_abi_sizeof(kind))


def convert_arguments(dispatcher: Any, convert: Callable[[Any], Any]) -> None:
    """Have calls from jitted code compile it for `convert` of each argument's type."""
    resolve = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, named: resolve(tuple(map(convert, args)), named)


def set_cache(dispatcher: Any, cache: Any) -> None:
    """Give it our cache, and spare it the search of all installed packages for extensions."""
    _has(dispatcher, "_compilation_chain_init_hook", "_cache")
    dispatcher._compilation_chain_init_hook = lambda: None
    dispatcher._cache = cache


def to_bytes(compiled: Any, is_kernel: bool) -> bytes:
    """A kernel goes without its bitcode, which is slow to load, and only needed by callers."""
    (name, kind, (code, bitcode)), *rest = compiled._reduce()
    if is_kernel:
        entry = compiled.fndesc.llvm_cpython_wrapper_name
        bitcode = binding.parse_assembly(f'@"{entry}" = global i8 0').as_bitcode()
    return bytes(dumps(((name, kind, (code, bitcode)), *rest)))


def from_bytes(content: bytes, target: Any) -> Any:
    return CompileResult._rebuild(target, *pickle.loads(content))


class QuickUnboxing(_UnboxContext):  # type: ignore[misc]
    """Takes a record's address alone. numba has numpy describe all its fields, on every call."""

    def unbox(self, kind: Any, value: Any) -> Any:
        if not isinstance(kind, numba.types.Record):
            return super().unbox(kind, value)
        builder, buffer, int32 = self.builder, self.pyapi.alloca_buffer(), ir.IntType(32)
        signature = ir.FunctionType(int32, [value.type, buffer.type, int32])
        get = cgutils.get_or_insert_function(builder.module, signature, "PyObject_GetBuffer")
        failed = cgutils.is_not_null(builder, builder.call(get, [value, buffer, int32(0)]))
        address = builder.bitcast(buffer, self.context.get_value_type(kind).as_pointer())
        record = builder.load(address)  # the buffer's first field
        return NativeValue(record, failed, lambda: self.pyapi.release_buffer(buffer))
