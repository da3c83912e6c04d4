"""The data model of a workflow file, shared by workflows, container bodies and meta-nodes."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

WORKFLOW_FORMAT = 2
MAX_NESTING_DEPTH = 20


class DocumentModel(BaseModel):
    # Unknown keys are kept so that the planner reports them together with all other errors.
    model_config = ConfigDict(frozen=True, extra="allow", strict=True, defer_build=True)

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_unset=True)


class Parameter(DocumentModel):
    """A value supplied by `--set`, or by the node that uses a meta-node."""

    type: str
    default: Any = None
    fallback: str = ""
    """The parameter whose value is used while this one has none."""
    choices: list[Any] = Field(default_factory=list)
    help: str = ""
    group: str = ""
    """The section of the editor's form. Only the group "Main" is expanded at first."""

    @property
    def required(self) -> bool:
        return "default" not in self.model_fields_set


class NodeSpec(DocumentModel):
    """A node (`type`), a meta-node (`use` or `body`), or a container (both)."""

    type: str | None = None
    use: str | None = None
    forward: bool = False
    bypass: bool = False
    """Whether the node is skipped, so that its outputs are its inputs."""
    title: str = ""
    settings: dict[str, Any] = Field(default_factory=dict)
    wires: dict[str, str] = Field(default_factory=dict, alias="in")
    body: Graph | None = None


class CanvasNote(DocumentModel):
    """A text annotation on the editor's canvas."""

    text: str = ""
    box: list[int | float] = Field(default_factory=list)


class Graph(DocumentModel):
    help: str = ""
    params: dict[str, Parameter] = Field(default_factory=dict)
    nodes: dict[str, NodeSpec] = Field(default_factory=dict)
    out: dict[str, str] = Field(default_factory=dict)
    notes: dict[str, CanvasNote] = Field(default_factory=dict)
    layout: dict[str, list[int | float]] = Field(default_factory=dict)


class Workflow(Graph):
    format: int
    json_schema: str = Field(default="", alias="$schema")
    version: int = 1
    """The version of a bundled meta-node, which workflows name as `"use": "NAME@VERSION"`."""
    title: str = ""
    seed: int = 0
