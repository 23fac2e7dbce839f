"""Sixteen floats that a kernel adds or multiplies in one step.

A sampler's loop over topics is too short for the compiler to vectorise well, so the samplers
step through rows that are padded to whole lanes. LLVM maps these onto whatever the CPU has, and
no sum is reordered, so a chain is the same on every CPU. With plain loops in just two of its
kernels, LeadBP takes over twice as long, which adds about a third to the default command.

Numba's cache of a sampler does not notice an edit here or in draws.py: delete `__pycache__`.
"""

import operator
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16
_CACHE_LINE = 64
_INDEX = ir.IntType(32)
_INDICES = ir.VectorType(_INDEX, LANES)


def padded(size: int) -> int:
    return -(-size // LANES) * LANES


def padded_zeros(*shape: int, dtype: type = np.int32) -> np.ndarray:
    """Zeros whose rows are padded to whole lanes and start on a cache line."""
    shape = (*shape[:-1], padded(shape[-1]))
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(shape)


def padded_copy(values: np.ndarray, dtype: type = np.int32) -> np.ndarray:
    copy = padded_zeros(*values.shape, dtype=dtype)
    copy[..., : values.shape[-1]] = values
    return copy


class _Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, LANES))


def _repeat(builder: Any, value: Any) -> Any:
    empty = ir.VectorType(value.type, LANES)(None)
    first = builder.insert_element(empty, value, _INDEX(0))
    return builder.shuffle_vector(first, empty, _INDICES(None))


def _as_lanes(context: Any, builder: Any, value: Any, given: Any, lanes: _Lanes) -> Any:
    if isinstance(given, _Lanes):
        return value
    return _repeat(builder, context.cast(builder, value, given, lanes.dtype))


def _address(context: Any, builder: Any, array_type: Any, array: Any, start: Any) -> Any:
    data = context.data_model_manager[array_type].get(builder, array, "data")
    vector = ir.VectorType(context.get_data_type(array_type.dtype), LANES)
    return builder.gep(data, [start]), vector


def _define_operator(operation: Any, instruction: str) -> None:
    """Lanes on the left, and on the right lanes or a number that applies to each."""

    @type_callable(operation)
    def result_type(context: Any) -> Any:
        def typer(left: Any, right: Any) -> Any:
            fits = right == left or isinstance(right, types.Number)
            return left if isinstance(left, _Lanes) and fits else None

        return typer

    @lower_builtin(operation, _Lanes, _Lanes)
    @lower_builtin(operation, _Lanes, types.Number)
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        right = _as_lanes(context, builder, values[1], signature.args[1], signature.args[0])
        return getattr(builder, instruction)(values[0], right)


for _name, _instruction in {"add": "fadd", "mul": "fmul", "truediv": "fdiv"}.items():
    _define_operator(getattr(operator, _name), _instruction)
    _define_operator(getattr(operator, f"i{_name}"), _instruction)


@intrinsic
def filled(typing: Any, value: Any) -> Any:
    """A float in every lane."""
    return _Lanes(value)(value), lambda context, builder, _, values: _repeat(builder, values[0])


def _define_load(dtype: Any) -> Any:
    @intrinsic
    def load(typing: Any, row: Any, start: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            address, vector = _address(context, builder, row, *values)
            loaded = builder.load(builder.bitcast(address, vector.as_pointer()), align=4)
            wanted = context.get_value_type(signature.return_type)
            if isinstance(row.dtype, types.Integer):
                return builder.sitofp(loaded, wanted)
            return builder.fpext(loaded, wanted)

        return _Lanes(dtype)(row, types.intp), build

    return load


# `row[start : start + LANES]` in single or in double precision.
load32, load64 = _define_load(types.float32), _define_load(types.float64)


@intrinsic
def store(typing: Any, row: Any, start: Any, lanes: Any) -> Any:
    """Write `row[start : start + LANES]`."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address, vector = _address(context, builder, row, values[0], values[1])
        builder.store(values[2], builder.bitcast(address, vector.as_pointer()), align=4)

    return types.none(row, types.intp, _Lanes(row.dtype)), build


@intrinsic
def element(typing: Any, lanes: Any, lane: Any) -> Any:
    """The value in one lane."""
    return lanes.dtype(lanes, types.intp), lambda _, builder, __, values: builder.extract_element(
        *values
    )


@intrinsic
def replaced(typing: Any, lanes: Any, lane: Any, value: Any) -> Any:
    """The lanes with one set to `value`, or unchanged if there is no such lane."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        wanted = _repeat(builder, builder.trunc(values[1], _INDEX))
        chosen = builder.icmp_signed("==", wanted, _INDICES(list(range(LANES))))
        return builder.select(chosen, _repeat(builder, values[2]), values[0])

    return lanes(lanes, types.intp, lanes.dtype), build


@intrinsic
def running_sums(typing: Any, lanes: Any) -> Any:
    """Each lane plus all before it."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums = values[0]
        for step in (1, 2, 4, 8):
            earlier = _INDICES([lane - step if lane >= step else LANES for lane in range(LANES)])
            sums = builder.fadd(sums, builder.shuffle_vector(sums, sums.type(None), earlier))
        return sums

    return lanes(lanes), build


@intrinsic
def total(typing: Any, lanes: Any) -> Any:
    """The sum of the lanes."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums = values[0]
        for half in (8, 4, 2, 1):
            indices = ir.VectorType(_INDEX, half)
            low, high = (
                builder.shuffle_vector(sums, sums, indices(list(range(start, start + half))))
                for start in (0, half)
            )
            sums = builder.fadd(low, high)
        return builder.extract_element(sums, _INDEX(0))

    return lanes.dtype(lanes), build


@intrinsic
def bits_above(typing: Any, lanes: Any, bound: Any) -> Any:
    """An integer with bit i set where lane i exceeds the bound."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        above = builder.fcmp_ordered(">", values[0], _repeat(builder, values[1]))
        return builder.zext(builder.bitcast(above, ir.IntType(LANES)), cgutils.intp_t)

    return types.intp(lanes, lanes.dtype), build


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    """The place of the lowest set bit."""
    return bits(bits), lambda context, builder, _, values: builder.cttz(values[0], cgutils.true_bit)


@intrinsic
def prefetch(typing: Any, row: Any) -> Any:
    """Start bringing a row into the cache. Waiting for rows is a sampler's largest cost."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        field = partial(context.data_model_manager[row].get, builder, values[0])
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INDEX, _INDEX, _INDEX])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        steps = cgutils.intp_t(0), field("nitems"), cgutils.intp_t(LANES)
        with cgutils.for_range_slice(builder, *steps) as (start, _):
            address = builder.bitcast(builder.gep(field("data"), [start]), cgutils.voidptr_t)
            # To read, to keep in every level of cache, as data.
            builder.call(fetch, [address, _INDEX(0), _INDEX(3), _INDEX(1)])

    return types.none(row), build


@intrinsic
def keep_loops_rolled(typing: Any) -> Any:
    """Tell LLVM not to unroll this kernel's short loops, which slows them and their compilation."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.function.attributes.add("optsize")

    return types.none(), build
