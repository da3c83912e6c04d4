"""Setting types that nodes can import without loading a numerical library."""

from typing import Literal

GeneTestMethod = Literal["welch", "paired", "rank", "paired_rank"]
