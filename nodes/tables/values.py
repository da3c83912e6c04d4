"""The `Table` value type."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import TYPE_CHECKING, Any, Literal, Self

from cogloom.engine.values import Preview, Stackable
from cogloom.engine.views import TableView, View

if TYPE_CHECKING:
    import pandas as pd

Scale = Literal["counts", "linear", "log"]


class Table(Stackable):
    """Named columns of numbers or text.

    Attributes
    ----------
    frame : pandas.DataFrame
        The columns. Its index is neither stored nor used.
    annotations : sequence of str, optional
        If each row is known to be a sample, the names of the columns that are not genes.
    scale : {"counts", "linear", "log"}, optional
        The scale of the genes' values, if the file format determines it.
    """

    holds_samples = True

    frame: pd.DataFrame
    annotations: Sequence[str] | None = None
    scale: Scale | None = field(default=None, kw_only=True)

    def pack(self) -> Mapping[str, Any]:
        from cogloom.nodes.tables.storage import pack_frame

        return {**super().pack(), "frame": pack_frame(self.frame)}

    @classmethod
    def unpack(cls, packed: Mapping[str, Any]) -> Self:
        from cogloom.nodes.tables.storage import unpack_frame

        return super().unpack({**packed, "frame": unpack_frame(**packed["frame"])})

    @classmethod
    def stack(cls, parts: Sequence[Self], labels: Sequence[int | str], column: str) -> Self:
        from cogloom.nodes.tables.stacking import stack_frames

        return cls(stack_frames([part.frame for part in parts], labels, column))

    def views(self) -> Sequence[View]:
        return [TableView("Table", self.frame)]

    def get_preview(self, max_rows: int) -> Preview:
        head = self.frame.iloc[:max_rows, :max_rows]
        return Preview(list(head.columns), list(head.itertuples(False, None)), len(self.frame))
