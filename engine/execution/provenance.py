"""The description of a run that is available to report nodes."""

import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from cogloom.engine.model.catalogue import DataReference
from cogloom.engine.model.workflow_file import format_relative_path
from cogloom.engine.node import MethodsSentence, MethodsStage
from cogloom.engine.planning.plan import Constant, Plan, Step
from cogloom.engine.plugins.registry import find_bundled_workflows
from cogloom.engine.reporter import Note


@dataclass(frozen=True)
class ExecutedNode:
    location: str
    type: str
    settings: Mapping[str, Any]
    """Includes defaults, and omits settings that are computed at run time."""
    sentences: Sequence[MethodsSentence] = ()


@dataclass(frozen=True)
class NodeMessage:
    """A note or warning. Repetitions across a counting loop's iterations are merged."""

    location: str
    type: str
    item_labels: Sequence[str]
    """The labels of the enclosing item loops, such as the data set name."""
    note: Note
    repeat_count: int


@dataclass(frozen=True)
class Provenance:
    """`nodes` and `messages` cover only the executed steps upstream of the requesting node."""

    name: str
    title: str
    parameters: Mapping[str, Any]
    seed: int
    versions: Mapping[str, str]
    inputs: Mapping[Path, str]
    references: Sequence[DataReference]
    nodes: Sequence[ExecutedNode]
    messages: Sequence[NodeMessage]
    command: str


def describe_step(step: Step, run_sentences: Sequence[MethodsSentence] = ()) -> ExecutedNode:
    node, node_type = step.node_class.model_construct(), step.node_class.__name__
    for name, source in step.settings.items():
        # Drop the default of a computed setting, so that no unused value is reported.
        vars(node).pop(name, None)
        if isinstance(source, Constant):
            vars(node)[name] = _convert_setting(step, name, source.value)
    try:
        sentences = list(node.describe_method())
    except AttributeError:
        text = f"The settings of the {node_type} step were computed by the workflow."
        sentences = [MethodsSentence(MethodsStage.ANALYSIS, text)]
    sentences += run_sentences
    return ExecutedNode(step.format_location(), node_type, dict(vars(node)), sentences)


def _convert_setting(step: Step, name: str, value: Any) -> Any:
    """Convert `value` to the setting's type: a `--set` override is text until it is validated."""
    annotation, config = step.node_class.model_fields[name].annotation, step.node_class.model_config
    return TypeAdapter(annotation or Any, config=config).validate_python(value)


def format_run_command(plan: Plan, seed: int) -> str:
    """Return the command that repeats the run, with relative paths to limit what it discloses."""
    source = plan.source
    is_named = source.file in (None, find_bundled_workflows().get(source.name))
    arguments = ["cogloom", "run", source.name if is_named else _format_argument(source.file)]
    for name in plan.override_names:
        arguments += ["--set", f"{name}={_format_argument(plan.parameters[name])}"]
    # Windows' command prompt does not treat single quotes as quotes.
    join_arguments = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return join_arguments([*arguments, "--seed", str(seed)])


def _format_argument(value: Any) -> str:
    if isinstance(value, Path) and value.is_absolute():
        return format_relative_path(value, Path.cwd())
    return str(value).lower() if isinstance(value, bool) else str(value)
