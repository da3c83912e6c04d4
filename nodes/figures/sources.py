"""The stored form of what a figure is drawn from: a `Plot`, or a call of a drawing function."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

from cogloom.engine import plots
from cogloom.engine.values import Value
from cogloom.nodes.tables.values import Table


@dataclass(frozen=True)
class DrawingCall:
    """A call of a function that `render_as_figure` decorates."""

    module: str
    name: str
    arguments: Sequence[Any]
    keywords: Mapping[str, Any]


_RECORD_CLASSES: dict[str, Any] = {
    name: item for name, item in vars(plots).items() if is_dataclass(item)
} | {"DrawingCall": DrawingCall}


def pack_source(item: Any) -> Any:
    """Convert `item` to JSON data, arrays and values. Raise TypeError if that is impossible."""
    import numpy as np
    import pandas as pd

    if item is None or isinstance(item, str | int | float | Value | np.generic):
        return item
    if isinstance(item, np.ndarray) and item.dtype.kind in "biuf":
        return item
    if isinstance(item, pd.DataFrame):
        return {"frame": Table(item)}
    if type(item) in (list, tuple):
        return [element if type(element) is str else pack_source(element) for element in item]
    if type(item) is dict and all(type(key) is str for key in item):
        return {"mapping": [[key, pack_source(element)] for key, element in item.items()]}
    if _RECORD_CLASSES.get(name := type(item).__name__) is type(item):
        return {name: [pack_source(getattr(item, field.name)) for field in fields(item)]}
    raise TypeError(f"a {name} cannot be stored with a figure")


def unpack_source(packed: Any) -> Any:
    if isinstance(packed, list):
        return [element if type(element) is str else unpack_source(element) for element in packed]
    if not isinstance(packed, dict):
        return packed
    ((tag, content),) = packed.items()
    if tag == "frame":
        return content.frame
    if tag == "mapping":
        return dict(unpack_source(content))
    return _RECORD_CLASSES[tag](*unpack_source(content))
