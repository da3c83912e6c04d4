"""The port declaration shared by nodes that take or return one data set."""

from cogloom.engine.node import Ports
from cogloom.nodes.expression.values import Dataset


class DatasetPort(Ports):
    data: Dataset
