"""Minimal nodes for testing the engine in isolation."""

import threading
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from cogloom.engine.errors import InputError
from cogloom.engine.node import Node, Ports
from cogloom.engine.values import Value


class Number(Ports):
    value: int


class Block(Value):
    numbers: np.ndarray


class View(Value):
    block: Block
    start: int


class Add(Node):
    a: int = 0
    b: int = 0
    Outputs = Number

    def run(self, inputs, ctx):
        return Number(value=self.a + self.b)


class Draw(Node):
    stochastic = True
    Outputs = Number

    def run(self, inputs, ctx):
        return Number(value=int(ctx.rng.integers(10**9)))


class Total(Node):
    class Inputs(Ports):
        values: list[Any]

    Outputs = Number

    def run(self, inputs, ctx):
        return Number(value=sum(inputs.values))


class Refuse(Node):
    value: int
    bad: int
    Outputs = Number

    def run(self, inputs, ctx):
        if self.value >= self.bad:
            raise InputError(f"{self.value} is too much.", "Ask for less.")
        return Number(value=self.value)


class Crash(Node):
    def run(self, inputs, ctx):
        raise KeyError("oops")


class Meet(Node):
    """Finishes only if two instances run concurrently."""

    barrier: ClassVar = threading.Barrier(2)
    value: int

    def run(self, inputs, ctx):
        self.barrier.wait(timeout=20)
        return Ports()


class Length(Node):
    path: Path
    append_first: bool = False
    Outputs = Number

    def run(self, inputs, ctx):
        if self.append_first:
            self.path.write_text(self.path.read_text() + "more")
        return Number(value=len(ctx.read(self.path)))


class MakeBlock(Node):
    size: int

    class Outputs(Ports):
        block: Block

    def run(self, inputs, ctx):
        return self.Outputs(block=Block(np.arange(self.size)))


class MakeView(Node):
    start: int

    class Inputs(Ports):
        block: Block

    class Outputs(Ports):
        view: View

    def run(self, inputs, ctx):
        return self.Outputs(view=View(inputs.block, self.start))


class SumView(Node):
    plus: int = 0
    overwrite: bool = False

    class Inputs(Ports):
        view: View

    Outputs = Number

    def run(self, inputs, ctx):
        if self.overwrite:
            inputs.view.block.numbers[0] = 1
        return Number(value=inputs.view.block.numbers[inputs.view.start :].sum() + self.plus)
