"""Array type aliases, and a ragged array that kernels accept."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.float64]
BoolArray = NDArray[np.bool_]
IntArray = NDArray[np.int64]
# With unsigned indices, numba omits its check for negative values.
IndexArray = NDArray[np.uint32]
BitArray = NDArray[np.uint64]


class RaggedArray(NamedTuple):
    """Rows of varying length in CSR form: row i is `items[starts[i] : starts[i + 1]]`."""

    starts: IntArray
    items: IndexArray

    @classmethod
    def from_lists(cls, lists: Sequence[Sequence[int]]) -> RaggedArray:
        return cls.from_sizes(map(len, lists), np.fromiter(chain.from_iterable(lists), np.uint32))

    @classmethod
    def from_sizes(cls, sizes: Iterable[int] | IntArray, items: IndexArray) -> RaggedArray:
        lengths = sizes if isinstance(sizes, np.ndarray) else np.fromiter(sizes, np.int64)
        return cls(np.concatenate(([0], np.cumsum(lengths))), items)

    @property
    def sizes(self) -> IntArray:
        return np.diff(self.starts)

    def get_row(self, index: int) -> IndexArray:
        return self.items[self.starts[index] : self.starts[index + 1]]

    def take(self, indices: IntArray) -> RaggedArray:
        sizes = self.sizes[indices]
        offsets = np.repeat(self.starts[indices] - (np.cumsum(sizes) - sizes), sizes)
        return RaggedArray.from_sizes(sizes, self.items[offsets + np.arange(len(offsets))])

    def count_selected(self, mask: BoolArray) -> IntArray:
        """Count, for each row, the items for which `mask[item]` is true."""
        cumulative_counts = np.concatenate(([0], np.cumsum(mask[self.items])))
        return np.diff(cumulative_counts[self.starts])

    def transpose(self, item_count: int) -> RaggedArray:
        """Return, for each item in `range(item_count)`, the rows that contain it."""
        row_indices = np.repeat(np.arange(len(self.sizes), dtype=np.uint32), self.sizes)
        order = np.argsort(self.items, kind="stable")
        sizes = np.bincount(self.items, minlength=item_count)
        return RaggedArray.from_sizes(sizes, row_indices[order])
