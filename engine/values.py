"""The base class of the values that wires carry, besides scalars and lists."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Self, cast, dataclass_transform

from cogloom.engine.views import TextView, View

VALUE_TYPES: dict[str, type[Value]] = {}


@dataclass(frozen=True)
class Preview:
    """The first rows of a value, for printing."""

    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    total_row_count: int


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
class Value:
    """Base class of immutable records that ports carry and the cache stores.

    A subclass is a frozen dataclass. Its fields hold JSON data, numeric arrays or other values;
    for any other field type, override `pack` and `unpack`. A nested value is stored once,
    however many records refer to it.

    Attributes
    ----------
    holds_samples : bool, default=False
        Whether the leakage check tracks samples through this type.

    Examples
    --------
    >>> class Interval(Value):
    ...     low: float
    ...     high: float
    >>> Interval(0.5, 0.9).pack()
    {'low': 0.5, 'high': 0.9}
    """

    holds_samples: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, eq=False, repr=False)(cls)
        VALUE_TYPES[cls.get_type_id()] = cls

    @classmethod
    def get_type_id(cls) -> str:
        return f"{cls.__module__}.{cls.__qualname__}"

    def pack(self) -> Mapping[str, Any]:
        """Return the value's content by name, as JSON data, numeric arrays or other values."""
        return {item.name: getattr(self, item.name) for item in fields(cast(Any, self))}

    @classmethod
    def unpack(cls, packed: Mapping[str, Any]) -> Self:
        """Reconstruct a value from the result of `pack`."""
        return cls(**packed)

    def views(self) -> Iterable[View]:
        """Return the views that the editor shows for this value.

        Returns
        -------
        iterable of TableView, ImageView or TextView
            The first is shown by default. The classes are in `cogloom.engine.views`.
        """
        lines = (f"{name}: {item!s:.500}" for name, item in self.pack().items())
        return [TextView(type(self).__name__, "\n".join(lines))]

    def get_preview(self, max_rows: int) -> Preview | None:
        """Return up to `max_rows` rows to print, or None if the value is not tabular."""
        return None


class Stackable(Value):
    """A value that a loop concatenates across iterations. Other types are collected in a list."""

    @classmethod
    def stack(cls, parts: Sequence[Self], labels: Sequence[int | str], column: str) -> Self:
        """Concatenate `parts`, recording each part's iteration label in `column`."""
        raise NotImplementedError


@dataclass(frozen=True, slots=True)
class ValueReference:
    """The digest of a stored value. The scheduler passes references and never loads values."""

    digest: str
