"""A vector of `LANES` floats as one value inside a Numba kernel, with the arithmetic operators.

Numba's own vectoriser cannot keep a tile of sums in registers across a gather. The width is that of the
processor for which Numba compiles. Where registers hold four floats, LLVM takes two. Positions are flat and unchecked.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, overload, register_model

_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
LANES = 16 if "+avx512f" in _FEATURES.split(",") else 8
MOST_SUMS = 24 if LANES == 16 else 12  # vectors that stay in registers, with room for a few more
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_FUSE = ["contract"]  # lets a product and a sum become one instruction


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
    """load(array, position): a vector of the elements from there on."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(builder.bitcast(_address(context, builder, signature, args), _VECTOR.as_pointer()), align=4)

    return _lanes(array, types.intp), emit


def _store(_: Any, array: Any, position: Any, lanes: Any) -> Any:
    """store(array, position, lanes): the reverse of `load`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, args), _VECTOR.as_pointer())
        builder.store(args[2], address, align=4)

    return types.void(array, types.intp, _lanes), emit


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


def _prefetch(_: Any, array: Any, position: Any) -> Any:
    """prefetch(array, position): starts to bring that element into the cache, and does not wait for it."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])
        to_read, second_level, as_data = map(ir.IntType(32), (0, 2, 1))
        given = [builder.bitcast(address, cgutils.voidptr_t), to_read, second_level, as_data]
        kind = ir.FunctionType(ir.VoidType(), [one.type for one in given])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), given)

    return types.void(array, types.intp), emit


splat, splat_at, load, store, add_each, sqrt = map(intrinsic, (_splat, _splat_at, _load, _store, _add_each, _sqrt))
prefetch = intrinsic(_prefetch)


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
    """totals(vectors): lane k holds the sum of all lanes of the k-th of eight vectors. Any other lanes are 0."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        parts = cgutils.unpack_tuple(builder, args[0])
        for span in (1, 2, 4):
            parts = [_fold(builder, left, right, span) for left, right in zip(parts[::2], parts[1::2], strict=True)]
        return _fold(builder, parts[0], _VECTOR(None), 8) if LANES > 8 else parts[0]

    return _lanes(types.UniTuple(_lanes, 8)), emit


def _total(_: Any, lanes: Any) -> Any:
    """total(lanes): their sum."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        folded = args[0]
        for span in (8, 4, 2, 1)[LANES == 8 :]:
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


def _add_outer(_: Any, rows: Any, picked: Any, weights: Any, span: Any, place: Any, sums: Any, at: Any) -> Any:
    """add_outer(rows, picked, weights, (begin, end), (left, top, height), sums, at).

    For each n from `begin` to `end`, which is later, q is row `picked[n]` and v its vector at `left`. The vectors of
    `sums` from `at` on gain Σ q[top] v, ..., Σ q[top + height − 1] v, and then Σ weights[n] v. There is a loop for each
    height up to `MOST_SUMS`, so that its sums stay in registers.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        table, indices, factors, results = (
            context.make_array(signature.args[k])(context, builder, args[k]) for k in (0, 1, 2, 5)
        )
        (begin, end), (left, top, height) = (cgutils.unpack_tuple(builder, args[k]) for k in (3, 4))
        width, number = builder.extract_value(table.shape, 1), begin.type
        lefts, tops = builder.gep(table.data, [left]), builder.gep(table.data, [top])
        first = builder.bitcast(builder.gep(results.data, [args[6]]), _VECTOR.as_pointer())
        entry, done = builder.block, builder.append_basic_block()
        switch = builder.switch(height, done)
        for count in range(1, MOST_SUMS + 1):
            loop, after = builder.append_basic_block(), builder.append_basic_block()
            switch.add_case(number(count), loop)
            builder.position_at_end(loop)
            n, earlier = builder.phi(number), [builder.phi(_VECTOR) for _ in range(count + 1)]
            start = builder.mul(builder.zext(builder.load(builder.gep(indices.data, [n])), number), width)
            vector = builder.load(builder.bitcast(builder.gep(lefts, [start]), _VECTOR.as_pointer()), align=4)
            row = builder.gep(tops, [start])
            scalars = [*(builder.gep(row, [number(k)]) for k in range(count)), builder.gep(factors.data, [n])]
            products = [builder.fmul(_broadcast(builder, builder.load(one)), vector, flags=_FUSE) for one in scalars]
            later = [builder.fadd(*pair, flags=_FUSE) for pair in zip(earlier, products, strict=True)]
            following = builder.add(n, number(1))
            starts = [begin, *[_VECTOR(None)] * len(later)]
            for value, initial, then in zip([n, *earlier], starts, [following, *later], strict=True):
                value.add_incoming(initial, entry)
                value.add_incoming(then, loop)
            builder.cbranch(builder.icmp_signed("<", following, end), loop, after)
            builder.position_at_end(after)
            for k, one in enumerate(later):
                address = builder.gep(first, [number(k)])
                builder.store(builder.fadd(builder.load(address, align=4), one), address, align=4)
            builder.branch(done)
        builder.position_at_end(done)

    pair, triple = types.UniTuple(types.intp, 2), types.UniTuple(types.intp, 3)
    return types.void(rows, picked, weights, pair, triple, sums, types.intp), emit


add_outer = intrinsic(_add_outer)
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
