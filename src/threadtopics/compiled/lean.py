"""Numba's compiler without the work that plain loops do not need, which is most of its work.

A kernel means the same with either compiler. This one builds on numba's internals, so it is used
only with the releases that it was tested with.
"""

import copy
from functools import cache
from types import SimpleNamespace
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase
from numba.core.compiler_machinery import FunctionPass, PassManager, register_pass
from numba.core.ir_utils import build_definitions
from numba.core.runtime import rtsys
from numba.core.ssa import reconstruct_ssa

from threadtopics.compiled.lowering import EXTREMES, LeanLower


class _Library(JITCodeLibrary):
    # Of the kernel that is being compiled, with its helpers. Numba compiles one at a time.
    unrolls = False

    def add_linking_library(self, library: Any) -> None:
        if library is not rtsys.library:  # It counts references, which we do without.
            super().add_linking_library(library)

    def _optimize_functions(self, module: Any) -> None:
        """The passes over the whole module, which follow, repeat all of these."""
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        """Numba's first round of passes also serves the counting of references."""
        tuning = binding.create_pipeline_tuning_options(speed_level=2)
        tuning.loop_unrolling, tuning.loop_vectorization = self.unrolls, True
        tuning.slp_vectorization = False
        builder = binding.create_pass_builder(self._codegen._tm, tuning)
        builder.getModulePassManager().run(self._final_module, builder)


class _HelperLibrary(_Library):
    """An `inline_kernel` becomes machine code only as part of its callers."""

    codegen = SimpleNamespace(set_env=lambda *_: None)

    def _optimize_final_module(self) -> None:
        if self.unrolls:  # Otherwise it is optimised only once it is inlined.
            super()._optimize_final_module()

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _KernelLibrary(_Library):
    # The name of the function that Python calls. All others are inlined into it.
    entry: str

    def _optimize_final_module(self) -> None:
        for function in self.get_defined_functions():
            if function.name != self.entry:
                function.linkage = "internal"
        super()._optimize_final_module()

    def serialize_using_object_code(self) -> Any:
        """Numba also keeps the LLVM module, and parses it on loading only to list its names."""
        self._ensure_finalized()
        names = ir.Module()
        for function in self.get_defined_functions():
            ir.GlobalVariable(names, ir.IntType(8), function.name).initializer = ir.IntType(8)(0)
        outline = binding.parse_assembly(str(names)).as_bitcode()
        return self.name, "object", (self._get_compiled_object(), outline)


@register_pass(mutates_CFG=True, analysis_only=False)
class _Renaming(FunctionPass):
    """Numba's pass, like the next, also finds each variable's lifetime, which only frees arrays."""

    _name = "threadtopics_renaming"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        state.func_ir = reconstruct_ssa(state.func_ir)
        state.func_ir._definitions = build_definitions(state.func_ir.blocks)
        return True


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name = "threadtopics_lowering"
    lowering_class = LeanLower

    def run_pass(self, state: Any) -> Any:
        state.func_ir = typed_passes.PreLowerStripPhis()._strip_phi_nodes(state.func_ir)
        state.func_ir._definitions = build_definitions(state.func_ir.blocks)
        return super().run_pass(state)


class LeanCompiler(CompilerBase):
    unrolls = False

    def __init__(self, *arguments: Any) -> None:
        from numba.np import linalg

        # Setting up, numba imports SciPy's linear algebra only to see that it is installed.
        check, linalg.ensure_blas = linalg.ensure_blas, lambda: None
        try:
            super().__init__(*arguments)
        finally:
            linalg.ensure_blas = check

    def define_pipelines(self) -> list[Any]:
        state = self.state
        if not (is_helper := state.flags.no_cpython_wrapper):
            _Library.unrolls = self.unrolls
        library = _HelperLibrary if is_helper else _KernelLibrary
        state.library = library(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        state.typingctx = _remembering(state.typingctx, state.flags.get_mangle_string())
        pipeline = PassManager("lean")
        for step in (
            untyped_passes.TranslateByteCode,
            untyped_passes.FixupArgs,
            untyped_passes.GenericRewrites,
            _Renaming,
            typed_passes.NopythonTypeInference,
            _Lowering,
            typed_passes.NoPythonBackend,
        ):
            pipeline.add_pass(step)
        pipeline.finalize()
        return [pipeline]


class UnrollingCompiler(LeanCompiler):
    unrolls = True


@cache
def _remembering(context: Any, flags: str) -> Any:
    """Numba works out the type of each `+` and `[]` anew, in every round of its inference.

    Typing a call to a helper compiles it with the caller's flags, so each set has its own memory.
    """
    known: dict[Any, Any] = {}

    def resolve(function: Any, arguments: Any, keywords: Any) -> Any:
        if keywords or not all(isinstance(each, types.Type) for each in arguments):
            return context.resolve_function_type(function, arguments, keywords)
        if getattr(function, "typing_key", None) in EXTREMES and len(arguments) > 1:
            # Numba would compile a function for each of these.
            kinds = [types.unliteral(each) for each in arguments]
            return context.unify_types(*kinds)(*kinds)
        if (key := (function, *arguments)) not in known:
            known[key] = context.resolve_function_type(function, arguments, keywords)
        return known[key]

    remembering = copy.copy(context)
    remembering.resolve_function_type = resolve
    remembering.resolve_getattr = cache(context.resolve_getattr)
    remembering.resolve_setitem = cache(context.resolve_setitem)
    return remembering
