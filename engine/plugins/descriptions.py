"""Descriptions of node types, taken from their docstrings."""

import inspect

from cogloom.engine.node import Node


def get_summary(node_class: type[Node]) -> str:
    """Return the first line of the docstring."""
    return inspect.cleandoc(node_class.__doc__ or "").partition("\n")[0]
