"""Setting types and size limits of the table nodes."""

from typing import Literal

Condition = Literal[
    "is", "is not", "contains", "<", "<=", ">", ">=", "is missing", "is not missing"
]
JoinMode = Literal["matched", "left", "right", "all"]
Statistic = Literal["mean", "median", "sum", "sd", "min", "max", "count", "first"]

MAX_CELLS = 1_000_000_000
