"""Products of small single-precision matrices, and the exponential, in vector instructions.

A BLAS call costs more than these products do, and its last bits depend on a row's place in the batch.
"""

from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from webbamt.core.base.compute import kernel, vector_kernel

Singles: TypeAlias = NDArray[np.float32]
single = np.float32
index = np.uint64  # numba checks a signed index for being negative, which stops a loop from vectorising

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


@vector_kernel
def exp(x: np.float32) -> np.float32:
    """eˣ = 2ⁿ·2ᶠ for x ≤ 80, with n whole and a Taylor series in f. Below -80 it stays at e⁻⁸⁰."""
    power = max(x, single(-80)) * single(1.44269504)
    whole = np.floor(power + single(0.5))
    f = (power - whole) * single(0.69314718)
    series = single(1 / 24) + f * (single(1 / 120) + f * single(1 / 720))
    series = single(1) + f * (single(1) + f * (single(1 / 2) + f * (single(1 / 6) + f * series)))
    return single(series * np.int32((np.int32(whole) + np.int32(127)) << np.int32(23)).view(np.float32))
