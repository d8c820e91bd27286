"""Sixteen floats as one value inside a Numba kernel, with the arithmetic operators.

Numba's own vectoriser cannot keep a tile of sums in registers across a gather. LLVM maps this type onto
whatever vector registers the processor has. Positions are flat and unchecked.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from ratinglab.data.ratings import Floats

LANES = 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_FUSE = ["contract"]  # lets a product and a sum become one instruction


def aligned_zeros(*shape: int) -> Floats:
    """A float32 array that starts on a cache line, since a load across two lines costs double."""
    size = int(np.prod(shape))
    spare = np.zeros(size + LANES, dtype=np.float32)
    start = -spare.ctypes.data % 64 // spare.itemsize
    return spare[start : start + size].reshape(shape)


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("ratinglab_lanes")


_lanes = _Lanes()
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    assert signature.args[0].dtype == types.float32 and signature.args[0].layout == "C"
    return builder.gep(context.make_array(signature.args[0])(context, builder, args[0]).data, [args[1]])


def _broadcast(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _splat(_: Any, value: Any) -> Any:
    """splat(value): the value in every lane."""
    return _lanes(types.float32), lambda context, builder, signature, args: _broadcast(builder, args[0])


def _splat_at(_: Any, array: Any, position: Any) -> Any:
    """splat_at(array, position): that element in every lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _broadcast(builder, builder.load(_address(context, builder, signature, args)))

    return _lanes(array, types.intp), emit


def _load(_: Any, array: Any, position: Any) -> Any:
    """load(array, position): the sixteen elements from there on."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(builder.bitcast(_address(context, builder, signature, args), _VECTOR.as_pointer()), align=4)

    return _lanes(array, types.intp), emit


def _store(_: Any, array: Any, position: Any, lanes: Any) -> Any:
    """store(array, position, lanes): the reverse of `load`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, args), _VECTOR.as_pointer())
        builder.store(args[2], address, align=4)

    return types.void(array, types.intp, _lanes), emit


def _four(pattern: list[int]) -> Any:
    def typed(_: Any, array: Any, position: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            kind = ir.VectorType(ir.FloatType(), 4)
            four = builder.load(
                builder.bitcast(_address(context, builder, signature, args), kind.as_pointer()), align=4
            )
            return builder.shuffle_vector(four, four, ir.VectorType(ir.IntType(32), LANES)(pattern))

        return _lanes(array, types.intp), emit

    return intrinsic(typed)


# (array, position): four elements, laid out so that down(x) * across(y) is the 4 × 4 block x yᵀ.
across, down = _four([0, 1, 2, 3] * 4), _four(sorted([0, 1, 2, 3] * 4))


def _add_each(_: Any, sums: Any, factor: Any, others: Any) -> Any:
    """add_each(sums, factor, others): the tuple of sum + factor · other."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        products = [builder.fmul(args[1], other, flags=_FUSE) for other in cgutils.unpack_tuple(builder, args[2])]
        pairs = zip(cgutils.unpack_tuple(builder, args[0]), products, strict=True)
        return context.make_tuple(builder, sums, [builder.fadd(*pair, flags=_FUSE) for pair in pairs])

    return sums(sums, _lanes, others), emit


def _sqrt(_: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{LANES}f32"), args)

    return _lanes(_lanes), emit


splat, splat_at, load, store, add_each, sqrt = map(intrinsic, (_splat, _splat_at, _load, _store, _add_each, _sqrt))


def _load_each(_: Any, array: Any, starts: Any, offset: Any) -> Any:
    """load_each(array, starts, offset): the tuple of load(array, start + offset)."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        base = _address(context, builder, signature, (args[0], args[2]))
        addresses = [builder.gep(base, [start]) for start in cgutils.unpack_tuple(builder, args[1])]
        loaded = [builder.load(builder.bitcast(address, _VECTOR.as_pointer()), align=4) for address in addresses]
        return context.make_tuple(builder, signature.return_type, loaded)

    return types.UniTuple(_lanes, len(starts))(array, starts, types.intp), emit


def _add_weighted(_: Any, start: Any, factors: Any, others: Any) -> Any:
    """add_weighted(start, factors, others): start + Σ factor · other, in two chains that can run side by side."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(cgutils.unpack_tuple(builder, args[1]), cgutils.unpack_tuple(builder, args[2]), strict=True)
        waiting, current = args[0], _VECTOR([-0.0] * LANES)
        for pair in pairs:
            waiting, current = builder.fadd(current, builder.fmul(*pair, flags=_FUSE), flags=_FUSE), waiting
        return builder.fadd(waiting, current)

    return _lanes(_lanes, factors, others), emit


def _fold(builder: Any, left: Any, right: Any, span: int) -> Any:
    """Adds the lanes that lie `span` apart. Runs of `span` sums come from `left` and `right` in turn."""
    near = [lane + LANES - span if lane & span else lane for lane in range(LANES)]
    kind = ir.VectorType(ir.IntType(32), LANES)
    far = [lane + span for lane in near]
    return builder.fadd(builder.shuffle_vector(left, right, kind(near)), builder.shuffle_vector(left, right, kind(far)))


def _totals(_: Any, vectors: Any) -> Any:
    """totals(vectors): lane k holds the sum of all lanes of the k-th of eight vectors. The other lanes are 0."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        parts = cgutils.unpack_tuple(builder, args[0])
        for span in (1, 2, 4):
            parts = [_fold(builder, left, right, span) for left, right in zip(parts[::2], parts[1::2], strict=True)]
        return _fold(builder, parts[0], _VECTOR(None), 8)

    return _lanes(types.UniTuple(_lanes, 8)), emit


def _total(_: Any, lanes: Any) -> Any:
    """total(lanes): their sum."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        folded = args[0]
        for span in (8, 4, 2, 1):
            folded = _fold(builder, folded, folded, span)
        return builder.extract_element(folded, ir.IntType(32)(0))

    return types.float32(_lanes), emit


def _eight(_: Any, array: Any, position: Any) -> Any:
    """eight(array, position): the tuple of the eight elements from there on."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        base = builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])
        loaded = [builder.load(builder.gep(base, [ir.IntType(32)(step)])) for step in range(8)]
        return context.make_tuple(builder, signature.return_type, loaded)

    return types.UniTuple(array.dtype, 8)(array, types.intp), emit


def _splat_each(_: Any, values: Any) -> Any:
    """splat_each(values): the tuple of splat(value)."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vectors = [_broadcast(builder, value) for value in cgutils.unpack_tuple(builder, args[0])]
        return context.make_tuple(builder, signature.return_type, vectors)

    return types.UniTuple(_lanes, len(values))(values), emit


load_each, add_weighted, totals = map(intrinsic, (_load_each, _add_weighted, _totals))
total, eight, splat_each = map(intrinsic, (_total, _eight, _splat_each))


def _define(instruction: str, *operators: Any) -> None:
    def typed(_: Any, left: Any, right: Any) -> Any:
        return _lanes(_lanes, _lanes), lambda context, builder, signature, args: getattr(builder, instruction)(
            *args, flags=_FUSE
        )

    compiled = intrinsic(typed)

    def implement(left: Any, right: Any) -> Any:
        return (lambda left, right: compiled(left, right)) if left == right == _lanes else None

    for function in operators:
        overload(function, strict=False)(implement)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul)
_define("fdiv", operator.truediv)
