"""The node that holds a selection made in the editor's views."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Annotated, Any

from pydantic import Field

from cogloom.engine.context import Context
from cogloom.engine.node import Marker, MethodsSentence, MethodsStage, Node, Ports
from cogloom.engine.port_types import PortType
from cogloom.engine.utils.formatting import format_count
from cogloom.nodes.tables.values import Table

_MAX_VIEW_COUNT = 100


@cache
def _make_inputs(view_count: int) -> type[Ports]:
    names = ["shown", *(f"shown_{number}" for number in range(2, view_count + 1))]
    return type("Inputs", (Ports,), {"__annotations__": dict.fromkeys(names, Any)})


class SavedSelection(Node):
    """Output the genes or samples that were selected in a view, as a table with one column.

    `shown` is the data of that view. The leakage check treats the names as learned from its
    samples, in every iteration of an enclosing loop.
    """

    names: Annotated[list[str], Marker.LEARNED] = Field(
        default=[], description="The selected names."
    )
    column: str = Field(default="gene", min_length=1, description="The output column.")
    view_count: Annotated[int, Marker.STRUCTURAL] = Field(
        default=1, ge=1, le=_MAX_VIEW_COUNT, description="Number of `shown` inputs."
    )

    Inputs = _make_inputs(1)

    class Outputs(Ports):
        selection: Table

    @classmethod
    def specialize_class(
        cls, settings: Mapping[str, Any], types: Mapping[str, PortType]
    ) -> type[Node]:
        view_count = settings.get("view_count", 1)
        is_valid = isinstance(view_count, int) and 1 <= view_count <= _MAX_VIEW_COUNT
        return cls.create_variant(Inputs=_make_inputs(view_count)) if is_valid else cls

    def describe_method(self) -> Iterator[MethodsSentence]:
        items = format_count(len(self.names), self.column)
        text = f"A set of {items} was selected manually, after inspecting the data."
        yield MethodsSentence(MethodsStage.SELECTION, text)

    def run(self, inputs: Ports, ctx: Context) -> Outputs:
        import pandas as pd

        names = pd.Series(self.names, dtype="str")
        return self.Outputs(selection=Table(pd.DataFrame({self.column: names})))
