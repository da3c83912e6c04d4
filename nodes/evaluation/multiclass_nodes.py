"""Nodes that analyse each class against the rest, and combine the results."""

from dataclasses import replace
from typing import Any

from pydantic import Field

from cogloom.engine.context import Context
from cogloom.engine.errors import InputError
from cogloom.engine.node import (
    BODY_SLOT,
    MethodsSentence,
    MethodsStage,
    Node,
    Ports,
    Role,
    Template,
)
from cogloom.engine.utils.formatting import format_count
from cogloom.nodes.classification.values import Selection
from cogloom.nodes.evaluation.values import StudyResults
from cogloom.nodes.expression.ports import DatasetPort
from cogloom.nodes.expression.values import Dataset

_MIN_CLASS_SIZE = 3


def make_class_loop(nodes: dict[str, Any], outputs: dict[str, str]) -> dict[str, Any]:
    """Return template nodes that run `nodes` on `#contrast.data`, for each class of `$data`.

    The loop is `#classes`. It does not reseed, so that the classes share their splits.
    """
    contrast = {"type": "SelectClassContrast@1", "in": {"data": "$data", "contrast": "$item"}}
    return {
        "#contrasts": {"type": "ListClassContrasts@1", "in": {"data": "$data"}},
        "#classes": {
            "type": "ForEach@1",
            "settings": {"column": "contrast", "reseed": False},
            "in": {"items": "#contrasts.contrasts"},
            "body": {"nodes": {"#contrast": contrast, **nodes}, "out": outputs},
        },
    }


class ListClassContrasts(Node):
    """List each class's contrast with the rest, for a ForEach loop over SelectClassContrast.

    A two-class data set gives one empty name, which the loop leaves out of its results.
    """

    role = Role.PASSES

    Inputs = DatasetPort

    class Outputs(Ports):
        contrasts: list[str]

    def run(self, inputs: DatasetPort, ctx: Context) -> Outputs:
        from cogloom.nodes.expression.multiclass import list_contrasts

        for name, count in inputs.data.count_classes().items() if inputs.data.class_names else ():
            if count < _MIN_CLASS_SIZE:
                raise InputError(
                    f'the class "{name}" has {format_count(count, "sample")}; a study needs '
                    f"{_MIN_CLASS_SIZE}.",
                    "List the other classes in classes, or merge two as name=label|label.",
                )
        return self.Outputs(contrasts=list_contrasts(inputs.data))


class SelectClassContrast(Node):
    """Make one class of a data set positive, and all its other classes negative."""

    role = Role.PASSES

    contrast: str = Field(default="", description="An item from ListClassContrasts.")

    Inputs = DatasetPort
    Outputs = DatasetPort

    def run(self, inputs: DatasetPort, ctx: Context) -> DatasetPort:
        from cogloom.nodes.expression.multiclass import select_contrast

        if self.contrast:
            text = (
                "Each class was modelled against the rest, and a sample was assigned to the class "
                "with the highest probability. The macro AUC is the mean of the classes' AUCs."
            )
            ctx.describe_method(MethodsSentence(MethodsStage.MODEL, text))
        return DatasetPort(data=select_contrast(inputs.data, self.contrast))


class CombineClassStudies(Node):
    """Combine the one-vs-rest studies of `data` into one result. Two classes pass unchanged."""

    role = Role.PASSES
    internal = True

    class Inputs(DatasetPort):
        findings: StudyResults

    class Outputs(Ports):
        findings: StudyResults

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        from cogloom.nodes.evaluation.multiclass import combine_class_studies

        if not inputs.data.class_names:
            return self.Outputs(findings=inputs.findings)
        return self.Outputs(findings=combine_class_studies(inputs.data, inputs.findings))


class CombineClassSelections(Node):
    """Combine the selections of the one-vs-rest contrasts, for FitModel."""

    role = Role.PASSES
    internal = True

    class Inputs(Ports):
        selections: list[Selection]

    class Outputs(Ports):
        selection: Selection

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        first, *others = inputs.selections
        return self.Outputs(
            selection=replace(first, by_class=inputs.selections) if others else first
        )


class SelectPerClass(Template):
    """Run a gene selection method on each class against the rest, or once for two classes.

    The body is the method, as in a Study. FitModel makes one model of all classes from the result.
    """

    internal = True
    graph = {  # noqa: RUF012
        "nodes": make_class_loop(
            {"#select": {"use": BODY_SLOT, "in": {"train": "#contrast.data"}}},
            {"selections": "#select.selection"},
        )
        | {
            "#combine": {
                "type": "CombineClassSelections@1",
                "in": {"selections": "#classes.selections"},
            }
        },
        "out": {"selection": "#combine.selection"},
    }

    class Inputs(Ports):
        data: Dataset

    class Outputs(Ports):
        selection: Selection

    class BodyInputs(Ports):
        train: Dataset

    class BodyOutputs(Ports):
        selection: Selection
