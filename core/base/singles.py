"""Single precision in kernels, which doubles the width of vector instructions."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from webbamt.core.base.compute import vector_kernel

Singles: TypeAlias = NDArray[np.float32]
single = np.float32
index = np.uint64  # numba checks a signed index for being negative, which stops a loop from vectorising


@vector_kernel
def exp(x: np.float32) -> np.float32:
    """eˣ = 2ⁿ·2ᶠ for x ≤ 80, with n whole and a Taylor series in f. Below -80 it stays at e⁻⁸⁰."""
    power = max(x, single(-80)) * single(1.44269504)
    whole = np.floor(power + single(0.5))
    f = (power - whole) * single(0.69314718)
    series = single(1 / 24) + f * (single(1 / 120) + f * single(1 / 720))
    series = single(1) + f * (single(1) + f * (single(1 / 2) + f * (single(1 / 6) + f * series)))
    return single(series * np.int32((np.int32(whole) + np.int32(127)) << np.int32(23)).view(np.float32))
