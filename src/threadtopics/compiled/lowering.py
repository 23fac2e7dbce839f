"""From a typed kernel to LLVM's instructions, with few that LLVM would only have to remove."""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.lowering import Lower
from numba.cpython.builtins import do_minmax

# The fields of numba's record of an array.
_SIZE, _DATA, _SHAPE, _STRIDES = 2, 4, 5, 6
# What makes a later number replace an earlier one.
EXTREMES = {min: operator.lt, max: operator.gt}


class _Builder(ir.IRBuilder):
    def extract_value(self, record: Any, index: Any, name: str = "") -> Any:
        """Take a field from the instruction that put it there, if that is known."""
        path = list(index) if isinstance(index, list | tuple) else [index]
        while path and isinstance(record, ir.InsertValue):
            written = list(record.indices)
            if written == path[: len(written)]:
                record, path = record.value, path[len(written) :]
            elif path == written[: len(path)]:
                break
            else:
                record = record.aggregate
        return super().extract_value(record, path, name) if path else record


class LeanLower(Lower):
    """Numba keeps each array, range and variable in memory, and copies it whole at each use."""

    def init(self) -> None:
        self._values: dict[str, Any] = {}

    def setup_function(self, description: Any) -> None:
        super().setup_function(description)
        self.builder = _Builder(self.entry_block)

    def lower_block(self, block: Any) -> None:
        for statement in block.body:
            self.loc = statement.loc
            self.lower_inst(statement)

    def getvar(self, name: str) -> Any:
        if name not in self.varmap:
            kind = self.context.get_value_type(self.typeof(name))
            self.varmap[name] = cgutils.alloca_once(self.builder, kind)
        return self.varmap[name]

    def loadvar(self, name: str) -> Any:
        return self._values[name] if name in self._values else self.builder.load(self.getvar(name))

    def storevar(self, value: Any, name: str, argidx: Any = None) -> None:
        """A variable needs memory only if it is set twice, or code that reads it is already out."""
        if len(self.func_ir._definitions[name]) > 1 or name in self.varmap:
            self.builder.store(value, self.getvar(name))
        else:
            self._values[name] = value

    def lower_binop(self, result_type: Any, expr: Any, operation: Any) -> Any:
        """Numba would work out the types again, twice. Only a power gains from that."""
        call, operands = self.fndesc.calltypes[expr], (expr.lhs, expr.rhs)
        are_numbers = all(
            isinstance(kind, types.Number)
            or isinstance(self.context.get_value_type(kind), ir.VectorType)
            for kind in call.args
        )
        if not are_numbers or operation in (operator.pow, operator.ipow):
            return super().lower_binop(result_type, expr, operation)
        values = [self._cast_var(*each) for each in zip(operands, call.args, strict=True)]
        result = self.context.get_function(operation, call)(self.builder, values)
        return self.context.cast(self.builder, result, call.return_type, result_type)

    def lower_call(self, result_type: Any, expr: Any) -> Any:
        function = getattr(self.typeof(expr.func.name), "typing_key", None)
        if function is range and len(expr.args) < 3:
            ends = [self._cast_var(end, result_type.dtype) for end in expr.args]
            number = ends[0].type
            return self._record(result_type, *[number(0), *ends][-2:], number(1))
        if function in EXTREMES and len(expr.args) > 1:
            call = self.fndesc.calltypes[expr]
            values = [self._cast_var(*each) for each in zip(expr.args, call.args, strict=True)]
            found = do_minmax(self.context, self.builder, call.args, values, EXTREMES[function])
            return self.context.cast(self.builder, found, call.return_type, result_type)
        return super().lower_call(result_type, expr)

    def lower_expr(self, result_type: Any, expr: Any) -> Any:
        if expr.op not in ("getattr", "getiter", "iternext", "pair_first", "pair_second"):
            return super().lower_expr(result_type, expr)
        builder, kind = self.builder, self.typeof(expr.value.name)
        if isinstance(kind, types.Pair):
            place = int(expr.op == "pair_second")
            item = builder.extract_value(self.loadvar(expr.value.name), place)
            return self.context.cast(builder, item, kind.key[place], result_type)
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

    def create_cpython_wrapper(self, release_gil: bool = False) -> None:
        """The function that Python calls, into which LLVM inlines the kernel.

        Numba's checks each argument again, though the dispatcher chose the kernel by their types.
        """
        kernel, pointer = self.fndesc, cgutils.voidptr_t
        module = self.context.create_module("wrapper")
        name = self.library.entry = kernel.llvm_cpython_wrapper_name
        wrapper = ir.Function(module, ir.FunctionType(pointer, [pointer] * 3), name)
        wrapper.attributes.update(self.function.attributes)
        builder = self.builder = _Builder(wrapper.append_basic_block())
        python = self.context.get_python_api(builder)
        arguments = self._unboxed(python, kernel.argtypes, wrapper.args[1])
        callee = ir.Function(module, self.function.ftype, self.function.name)
        thread = python.save_thread()
        status, result = self.call_conv.call_function(
            builder, callee, kernel.restype, kernel.argtypes, arguments
        )
        python.restore_thread(thread)
        with builder.if_then(status.is_error):
            python.raise_object(python.unserialize(status.excinfoptr))
            builder.ret(pointer(None))
        builder.ret(python.from_native_return(kernel.restype, result, None))
        self.library.add_ir_module(module)

    def _unboxed(self, python: Any, kinds: Any, given: Any) -> list[Any]:
        """The items of a Python tuple."""
        builder, values = self.builder, []
        for place, kind in enumerate(kinds):
            item = python.tuple_getitem(given, place)
            if isinstance(kind, types.BaseTuple):
                values.append(self._record(kind, *self._unboxed(python, kind, item)))
            elif isinstance(kind, types.Array):
                record = builder.alloca(self.context.get_value_type(kind))
                python.numba_array_adaptor(item, builder.bitcast(record, cgutils.voidptr_t))
                values.append(builder.load(record))
            else:
                values.append(python.to_native_value(kind, item).value)
        return values
