"""Products of small single-precision matrices, in vector instructions.

A BLAS call costs more than these products do, and its last bits depend on a row's place in the batch.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from webbamt.core.base.compute import kernel
from webbamt.core.base.singles import Singles

ROWS, LANES = 8, 16
"""The tile of sums that is kept in vector registers."""


def padded(width: int) -> int:
    """The next multiple of LANES."""
    return -(-width // LANES) * LANES


def _emit_tile(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Keep the ROWS × LANES sums in registers, which numba does not do for a loop over an array."""
    vector = ir.VectorType(ir.FloatType(), LANES)
    first_lane = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)
    kinds, (row, column) = signature.args, arguments[3:]
    arrays = [context.make_array(kinds[i])(context, builder, arguments[i]) for i in range(3)]

    def address(array: int, *index: Any) -> Any:
        return cgutils.get_item_pointer(context, builder, kinds[array], arrays[array], index)

    rows = [builder.add(row, row.type(i)) for i in range(ROWS)]
    sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in rows]
    with cgutils.for_range(builder, builder.extract_value(arrays[0].shape, 1)) as loop:
        right = builder.load(builder.bitcast(address(1, loop.index, column), vector.as_pointer()), align=4)
        for i, total in zip(rows, sums, strict=True):
            left = builder.load(address(0, i, loop.index))
            left = builder.insert_element(vector(None), left, ir.IntType(32)(0))
            product = builder.fmul(builder.shuffle_vector(left, left, first_lane), right, flags=["contract"])
            builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
    for i, total in zip(rows, sums, strict=True):
        target = builder.bitcast(address(2, i, column), vector.as_pointer())
        builder.store(builder.load(total), target, align=4)
    return context.get_dummy_value()


@intrinsic  # type: ignore[untyped-decorator]
def _tile(typing: Any, a: Any, b: Any, out: Any, row: Any, column: Any) -> Any:
    return types.void(a, b, out, types.intp, types.intp), _emit_tile


@kernel
def multiply(a: Singles, b: Singles, out: Singles) -> None:
    """out = a @ b. The rows of `b` and `out` are contiguous; `out` is made of ROWS × LANES tiles."""
    for row in range(0, out.shape[0], ROWS):
        for column in range(0, out.shape[1], LANES):
            _tile(a, b, out, row, column)
