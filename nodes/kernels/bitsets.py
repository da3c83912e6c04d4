"""A vectorised bitset intersection, in LLVM IR because numba does not vectorise the plain loop."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from cogloom.nodes.kernels.arrays import BitArray
from cogloom.nodes.kernels.compile import inlined

WORDS_PER_BLOCK = 16


@inlined
def find_common_words(a: BitArray, b: BitArray, c: BitArray, start: int) -> np.uint64:
    """Return a mask whose bit i is set if `a`, `b` and `c` share a bit in word `start + i`.

    The arrays must be contiguous, with at least `start + WORDS_PER_BLOCK` words.
    """
    return np.uint64(_intersect_block(a, b, c, np.int64(start)))


@intrinsic  # type: ignore[untyped-decorator]
def _intersect_block(_typing_context: Any, a: Any, b: Any, c: Any, start: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        block_type = ir.VectorType(ir.IntType(64), WORDS_PER_BLOCK)
        common = block_type(-1)
        for array_type, array in zip(signature.args[:3], arguments[:3], strict=True):
            data = context.make_array(array_type)(context, builder, array).data
            address = builder.bitcast(builder.gep(data, [arguments[3]]), block_type.as_pointer())
            common = builder.and_(common, builder.load(address, align=8))
        is_nonzero = builder.icmp_unsigned("!=", common, block_type(0))
        return builder.zext(
            builder.bitcast(is_nonzero, ir.IntType(WORDS_PER_BLOCK)), ir.IntType(64)
        )

    return types.uint64(a, b, c, start), generate_code
