"""The node that saves a figure."""

from functools import partial
from pathlib import PurePath

from pydantic import Field, field_validator

from cogloom.engine.execution.filesystem_context import FileSystemContext
from cogloom.engine.node import Node, Ports, Role
from cogloom.engine.planning.output_names import OutputFileName
from cogloom.engine.views import FigureOptions
from cogloom.nodes.figures.values import FORMATS, Figure


class FigureWriter(Node):
    """Write a figure to the output directory, as SVG, PDF or PNG.

    Text in SVG and PDF stays editable. Inside loops, iteration labels are appended to the name.
    """

    role = Role.PASSES
    accesses_filesystem = True

    file: OutputFileName = Field(description="File name; the extension selects the format.")
    title: str = Field(default="", description="A title to draw above the figure.")
    width: float | None = Field(default=None, ge=1, le=40, description="Width, in inches.")
    height: float | None = Field(default=None, ge=1, le=100, description="Height, in inches.")
    dpi: int | None = Field(
        default=None,
        ge=50,
        le=1200,
        description="Resolution of PNG and dense layers. Default: 200.",
    )

    class Inputs(Ports):
        figure: Figure

    @field_validator("file")
    @classmethod
    def _validate_format(cls, file: str) -> str:
        if _get_format(file) not in FORMATS:
            raise ValueError("Use the extension .svg, .pdf or .png")
        return file

    def run(self, inputs: Inputs, ctx: FileSystemContext) -> Ports:
        options = FigureOptions(self.title, self.width, self.height, self.dpi)
        render = partial(inputs.figure.get_bytes, _get_format(self.file), options)
        ctx.write(self.file, ctx.get_cached_content(render))
        return Ports()


def _get_format(file: str) -> str:
    return PurePath(file).suffix.lower().removeprefix(".")
