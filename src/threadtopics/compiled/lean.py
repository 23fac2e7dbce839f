"""Numba's compiler without the work that plain loops do not need, which saves a third of its time.

A kernel means the same with either compiler. This one builds on numba's internals, so it is used
only with the releases that it was tested with.
"""

import copy
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils, typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase
from numba.core.compiler_machinery import PassManager, register_pass
from numba.core.lowering import Lower

# The fields of numba's record of an array.
_SIZE, _DATA, _SHAPE, _STRIDES = 2, 4, 5, 6


class _Lower(Lower):
    """Numba copies the whole record of an array or a range at each use. This reads its fields."""

    def lower_expr(self, result_type: Any, expr: Any) -> Any:
        if expr.op not in ("getattr", "getiter", "iternext"):
            return super().lower_expr(result_type, expr)
        builder, kind = self.builder, self.typeof(expr.value.name)
        field = expr.op == "getattr" and {"size": _SIZE, "shape": _SHAPE}.get(expr.attr)
        if isinstance(kind, types.Array) and field:
            return builder.extract_value(self.loadvar(expr.value.name), field)
        if isinstance(kind, types.RangeType) and expr.op == "getiter":
            start, stop, step = cgutils.unpack_tuple(builder, self.loadvar(expr.value.name))
            return self._record(result_type, cgutils.alloca_once_value(builder, start), stop, step)
        if isinstance(kind, types.RangeIteratorType):
            counter, stop, step = cgutils.unpack_tuple(builder, self.loadvar(expr.value.name), 3)
            value, is_rising = builder.load(counter), builder.icmp_signed(">", step, step.type(0))
            below, above = (builder.icmp_signed(order, value, stop) for order in "<>")
            builder.store(builder.add(value, step, flags=["nsw"]), counter)
            return self._record(result_type, value, builder.select(is_rising, below, above))
        return super().lower_expr(result_type, expr)

    def _record(self, kind: Any, *fields: Any) -> Any:
        record = self.context.get_value_type(kind)(None)
        for place, field in enumerate(fields):
            record = self.builder.insert_value(record, field, place)
        return record

    def lower_getitem(self, result_type: Any, expr: Any, array: Any, index: Any, call: Any) -> Any:
        if not (address := self._address(array, index)):
            return super().lower_getitem(result_type, expr, array, index, call)
        builder, found = self.builder, call.return_type
        if not isinstance(found, types.Array):
            item = self.context.unpack_value(builder, found, address)
            return self.context.cast(builder, item, found, result_type)
        whole, row = self.loadvar(array.name), self.context.get_value_type(found)(None)
        size = cgutils.intp_t(1)
        for axis, whole_axis in enumerate(range(call.args[0].ndim)[-found.ndim :]):
            size = builder.mul(size, builder.extract_value(whole, [_SHAPE, whole_axis]))
            for field in (_SHAPE, _STRIDES):
                value = builder.extract_value(whole, [field, whole_axis])
                row = builder.insert_value(row, value, [field, axis])
        row = builder.insert_value(builder.insert_value(row, size, _SIZE), address, _DATA)
        return self.context.cast(builder, row, found, result_type)

    def lower_setitem(self, array: Any, index: Any, value: Any, call: Any) -> Any:
        if address := self._address(array, index, is_item=True):
            item = call.args[0].dtype
            self.context.pack_value(self.builder, item, self._cast_var(value, item), address)
        else:
            super().lower_setitem(array, index, value, call)

    def _address(self, array: Any, index: Any, *, is_item: bool = False) -> Any:
        """Of an item or a row of a contiguous array. None for any other indexing."""
        builder = self.builder
        array_type, index_type = self.typeof(array.name), self.typeof(index.name)
        is_tuple = isinstance(index_type, types.BaseTuple)
        kinds = list(index_type) if is_tuple else [index_type]
        if not (
            isinstance(array_type, types.Array)
            and array_type.layout == "C"
            and array_type.aligned
            and not self.context.enable_boundscheck
            and all(isinstance(kind, types.Integer) for kind in kinds)
            and not (is_item and len(kinds) < array_type.ndim)
        ):
            return None
        record, given = self.loadvar(array.name), self.loadvar(index.name)
        places = cgutils.unpack_tuple(builder, given, len(kinds)) if is_tuple else [given]
        offset = zero = cgutils.intp_t(0)
        for axis in range(array_type.ndim):
            length = builder.extract_value(record, [_SHAPE, axis])
            offset = builder.mul(offset, length) if axis else zero
            if axis < len(kinds):
                place = self.context.cast(builder, places[axis], kinds[axis], types.intp)
                if kinds[axis].signed:
                    is_from_end = builder.icmp_signed("<", place, zero)
                    place = builder.select(is_from_end, builder.add(place, length), place)
                offset = builder.add(offset, place) if axis else place
        return builder.gep(builder.extract_value(record, _DATA), [offset])


class _Library(JITCodeLibrary):
    def add_ir_module(self, module: Any) -> None:
        if module.name == "wrapper":  # It only unpacks the arguments, once for each call.
            for function in module.functions:
                if function.blocks:
                    function.attributes.add("noinline")
                    function.attributes.add("optnone")
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        """The passes over the whole module, which follow, repeat all of these."""
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        """Numba's first round of passes serves the counting of references, which we do without."""
        passes, builder = self._codegen._module_pass_manager(opt=2)
        passes.run(self._final_module, builder)

    def serialize_using_object_code(self) -> Any:
        """Numba also keeps the LLVM module, and parses it on loading only to list its names."""
        self._ensure_finalized()
        names = ir.Module()
        for function in self.get_defined_functions():
            ir.GlobalVariable(names, ir.IntType(8), function.name).initializer = ir.IntType(8)(0)
        outline = binding.parse_assembly(str(names)).as_bitcode()
        return self.name, "object", (self._get_compiled_object(), outline)


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name = "threadtopics_lowering"
    lowering_class = _Lower


class LeanCompiler(CompilerBase):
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
        state.library = _Library(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        state.typingctx = _remembering(state.typingctx)
        pipeline = PassManager("lean")
        for step in (
            untyped_passes.TranslateByteCode,
            untyped_passes.FixupArgs,
            untyped_passes.IRProcessing,
            untyped_passes.GenericRewrites,
            untyped_passes.ReconstructSSA,
            typed_passes.NopythonTypeInference,
            typed_passes.PreLowerStripPhis,
            typed_passes.AnnotateTypes,
            _Lowering,
            typed_passes.NoPythonBackend,
        ):
            pipeline.add_pass(step)
        pipeline.finalize()
        return [pipeline]


def _remembering(context: Any) -> Any:
    """Numba works out the type of each `+` and `[]` anew, in every round of its inference."""
    known: dict[Any, Any] = {}

    def resolve(function: Any, arguments: Any, keywords: Any) -> Any:
        if keywords or not all(isinstance(each, types.Type) for each in arguments):
            return context.resolve_function_type(function, arguments, keywords)
        if (key := (function, *arguments)) not in known:
            known[key] = context.resolve_function_type(function, arguments, keywords)
        return known[key]

    remembering = copy.copy(context)
    remembering.resolve_function_type = resolve
    return remembering
