"""A block of a matrix product, summed in vector registers, which numba's own loops never are.

numba's cache watches only the calling file, so touch that after a change here.
"""

from itertools import product
from typing import Any

from llvmlite import ir
from numba import extending
from numba.core import cgutils, config, types
from numba.core.codegen import get_host_cpu_features

intrinsic: Any = extending.intrinsic  # whose stub would have callers pass the first argument
_chosen = config.CPU_FEATURES  # type: ignore[attr-defined]
FEATURES = get_host_cpu_features() if _chosen is None else _chosen
# Twelve registers of sums keep the multipliers busy, and leave room for their inputs.
ROWS, LANES = 6, 32 if "+avx512f" in FEATURES else 16
HAS_BFLOAT16 = "+avx512bf16" in FEATURES
WIDTH = 16  # floats in the widest register, and in a line of the cache
FLOATS = ir.VectorType(ir.FloatType(), WIDTH)


class _Bfloat(ir.Type):
    """llvmlite has no name for it."""

    def _to_string(self) -> str:
        return "bfloat"


HALVES, PAIRS = (ir.VectorType(_Bfloat(), count) for count in (WIDTH, 2 * WIDTH))


@intrinsic
def multiply(_: Any, a: Any, b: Any, out: Any, row: Any, source: Any, target: Any) -> Any:
    """`out[row:, target:] = a[row:] @ b[:, source:]`, for ROWS × LANES values. Bounds are unchecked.

    Rows are contiguous. An int16 stands for a bfloat16, and an int32 of `b` for two, one above the other.
    """
    paired, lowered = b.dtype == types.int32, out.dtype == types.int16

    def emit(context: Any, code: ir.IRBuilder, signature: Any, values: Any) -> None:
        kinds, (row, source, target) = signature.args[:3], values[3:]
        arrays = [
            context.make_array(k)(context, code, v) for k, v in zip(kinds, values[:3], strict=True)
        ]

        def at(array: int, i: ir.Value, j: ir.Value, kind: ir.Type) -> ir.Value:
            address = cgutils.get_item_pointer(context, code, kinds[array], arrays[array], [i, j])
            return code.bitcast(address, kind.as_pointer())

        def plus(index: ir.Value, offset: int) -> ir.Value:
            return code.add(index, index.type(offset))

        places = product(range(ROWS), range(0, LANES, WIDTH))
        sums = {place: cgutils.alloca_once_value(code, FLOATS(None)) for place in places}
        with cgutils.for_range(code, code.extract_value(arrays[1].shape, 0)) as loop:
            along = code.mul(loop.index, loop.index.type(1 + paired))
            for (i, j), total in sums.items():
                left = _repeated(code, code.load(at(0, plus(row, i), along, FLOATS.element)))
                right = code.load(at(1, loop.index, plus(source, j), FLOATS), align=4)
                add = _add_pairs if paired else _add_product
                code.store(add(code, code.load(total), left, right), total)
        for (i, j), total in sums.items():
            value = code.fptrunc(code.load(total), HALVES) if lowered else code.load(total)
            code.store(value, at(2, plus(row, i), plus(target, j), value.type), align=2)

    return types.void(a, b, out, types.intp, types.intp, types.intp), emit


def _repeated(code: ir.IRBuilder, value: ir.Value) -> ir.Value:
    index = ir.IntType(32)
    first = code.insert_element(FLOATS(None), value, index(0))
    return code.shuffle_vector(first, first, ir.VectorType(index, WIDTH)(None))


def _add_product(code: ir.IRBuilder, total: ir.Value, a: ir.Value, b: ir.Value) -> ir.Value:
    return code.fadd(total, code.fmul(a, b, flags=["contract"]), flags=["contract"])


def _add_pairs(code: ir.IRBuilder, total: ir.Value, a: ir.Value, b: ir.Value) -> ir.Value:
    kind = ir.FunctionType(FLOATS, [FLOATS, PAIRS, PAIRS])
    dot = cgutils.get_or_insert_function(code.module, kind, "llvm.x86.avx512bf16.dpbf16ps.512")
    return code.call(dot, [total, code.bitcast(a, PAIRS), code.bitcast(b, PAIRS)])


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Asks for the value so far into the array's memory. Any offset is safe."""

    def emit(context: Any, code: ir.IRBuilder, signature: Any, values: Any) -> None:
        start = context.make_array(signature.args[0])(context, code, values[0]).data
        address, index = code.gep(start, [values[1]]), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, index, index, index])
        ask = cgutils.get_or_insert_function(code.module, kind, "llvm.prefetch.p0")
        code.call(
            ask, [address, index(0), index(2), index(1)]
        )  # data to read, for the second cache

    return types.void(array, types.intp), emit
