"""An MLP in which every layer reads the inputs and all earlier layers, so that it contains a linear model.

`units[row]` holds the inputs, the hidden layers and the outputs side by side; layer i spans
`offsets[i]:offsets[i + 1]`, after the inputs. `weights[unit, later unit - offsets[0]]` joins them.
"""

from webbamt.core.base.arrays import Ints
from webbamt.core.base.compute import vector_kernel
from webbamt.core.base.singles import Singles, index, single
from webbamt.core.nodes.neural.matrix import multiply


@vector_kernel
def forward(units: Singles, weights: Singles, offsets: Ints) -> None:
    """From the inputs, fill in the hidden layers, max(0, ·) of their sums, and the outputs."""
    inputs = offsets[0]
    for layer in range(len(offsets) - 1):
        start, stop = offsets[layer], offsets[layer + 1]
        multiply(units[:, :start], weights[:start, start - inputs : stop - inputs], units[:, start:stop])
        if layer < len(offsets) - 2:
            for i in range(len(units)):
                for j in range(index(start), index(stop)):
                    units[i, j] = max(units[i, j], single(0))


@vector_kernel
def backward(
    units: Singles, weights: Singles, offsets: Ints, slopes: Singles, transposed: Singles, gradient: Singles
) -> None:
    """Back-propagation: from the outputs' part of `slopes[row, unit]`, the loss's `gradient` in the weights.

    `transposed` is room for the transpose of the weights.
    """
    inputs = offsets[0]
    for layer in range(len(offsets) - 2, -1, -1):
        start, stop = offsets[layer], offsets[layer + 1]
        if layer < len(offsets) - 2:
            for i in range(index(start), index(stop)):
                for j in range(index(stop - inputs), index(weights.shape[1])):
                    transposed[j, i] = weights[i, j]
            multiply(slopes[:, stop:], transposed[stop - inputs :, start:stop], slopes[:, start:stop])
            for i in range(len(units)):
                for j in range(index(start), index(stop)):
                    slopes[i, j] = slopes[i, j] if units[i, j] > 0 else single(0)
        multiply(units[:, :start].T, slopes[:, start:stop], gradient[:start, start - inputs : stop - inputs])
