"""Base class of the figure nodes."""

from cogloom.engine.node import Node, Ports
from cogloom.nodes.figures.values import Figure


class FigureNode(Node):
    """Base class of nodes whose only output is a figure."""

    class Outputs(Ports):
        figure: Figure
