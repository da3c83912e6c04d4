"""The node API: a node is a frozen class whose fields are its settings."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields
from enum import Enum, IntEnum, auto
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, cast, dataclass_transform, get_type_hints

from pydantic import BaseModel, ConfigDict, Field

from cogloom.engine.errors import InputError
from cogloom.engine.port_types import PortType, get_port_type
from cogloom.engine.utils.formatting import suggest_name
from cogloom.engine.values import VALUE_TYPES, Stackable, Value

MAX_ITERATIONS = 10_000_000
BODY_SLOT = "#body"


class Marker(Enum):
    """A property of one setting, declared as `Annotated[type, Marker.NAME]`."""

    CODE = "holds source code, which runs only if the user trusts it; cannot be wired"
    STRUCTURAL = "determines the node's ports or role; cannot be wired"
    DIRECTORY = "may name a directory, whose files `ctx.read_files` returns"
    STREAMED = "names a file that `ctx.open` reads in parts, so it may exceed the usual size limit"
    LOOP_ITEMS = "lists a loop's items, and so determines their type"
    NO_SAMPLES = "names an annotation file without samples, which cohorts may share"
    LEARNED = "was chosen by looking at the node's inputs, in any iteration of the enclosing loops"


@dataclass(frozen=True)
class LeakageRemedy:
    """An `Annotated` marker: text appended to a leakage error that this node's fit causes."""

    text: str


@dataclass(frozen=True)
class TemplateSetting:
    """An `Annotated` marker: the value sets `setting` of each template node named `node_id`.

    A setting with this marker is not forwarded as a parameter.
    """

    node_id: str
    setting: str


@dataclass(frozen=True)
class Family:
    """A palette category. A module or package of nodes exposes it as `FAMILY`."""

    title: str
    icon: str = "cube"
    order: int = 1000


class MethodsStage(IntEnum):
    """The order of sentences in a methods paragraph. Within a stage, plan order applies."""

    INPUT = auto()
    PREPROCESSING = auto()
    SAMPLING = auto()
    TRAINING_PREPARATION = auto()
    GENE_STATISTICS = auto()
    ANALYSIS = auto()
    SELECTION = auto()
    MODEL = auto()
    EVALUATION = auto()


@dataclass(frozen=True)
class MethodsSentence:
    """Text for a report's methods paragraph.

    `citations` maps each citation key in `text`, such as "Breiman 2001", to its full reference.
    """

    stage: MethodsStage
    text: str
    citations: Mapping[str, str] = field(default_factory=dict)


class Role(Enum):
    """How a node uses samples. The leakage check relies on it."""

    PASSES = "passes samples on and learns nothing from them"
    PARTITIONS = "partitions the samples into disjoint outputs"
    AGGREGATES = "merges samples into new samples, which may then be split"
    LEARNS = "learns from its input samples"
    TESTS = "reports a test on its input samples"


class Port(NamedTuple):
    type: PortType
    required: bool


@dataclass_transform(frozen_default=True, kw_only_default=True)
@dataclass(frozen=True)
class Ports:
    """Base class of a node's `Inputs` and `Outputs`.

    A subclass is a frozen, keyword-only dataclass with one field per port. An input with a default
    is optional. Port types are `int`, `float`, `bool`, `str`, Value subclasses, and lists of these.
    """

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True)(cls)

    @classmethod
    @cache
    def get_ports(cls) -> Mapping[str, Port]:
        hints = get_type_hints(cls)
        return {
            f.name: Port(get_port_type(hints[f.name]), f.default is MISSING) for f in fields(cls)
        }


class Node(BaseModel):
    """Base class of workflow nodes. A result depends only on the settings, inputs and seed.

    Declare settings as pydantic fields, and ports in nested `Inputs` and `Outputs` classes. Import
    numerical libraries inside `run`, so that listing nodes and validating workflows stay fast.

    Attributes
    ----------
    version : int, default=1
        Increment it, and declare a migration, when results, defaults or names change.
    role : Role, default=Role.LEARNS
        How the node uses samples.
    applies_to : str or None, default=None
        The input whose samples are transformed or predicted, but not used for fitting. If an
        output has the same name, only that output contains them.
    selects_samples : bool, default=False
        Whether the settings determine which samples the outputs contain, as in a row filter. The
        outputs of different settings are then compared at run time, not assumed to overlap.
    stochastic : bool, default=False
        Whether `run` uses `ctx.rng`.
    internal : bool, default=False
        Whether the node only does bookkeeping for bundled meta-nodes. The palette omits it.
    accesses_filesystem : bool, default=False
        Whether the node lists or writes files. It then gets a FileSystemContext and is not cached.
    """

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
    )

    version: ClassVar[int] = 1
    role: ClassVar[Role] = Role.LEARNS
    applies_to: ClassVar[str | None] = None
    selects_samples: ClassVar[bool] = False
    stochastic: ClassVar[bool] = False
    internal: ClassVar[bool] = False
    accesses_filesystem: ClassVar[bool] = False

    Inputs: ClassVar[type[Ports]] = Ports
    Outputs: ClassVar[type[Ports]] = Ports

    def run(self, inputs: Any, ctx: Any) -> Ports:
        """Compute the node's outputs.

        Parameters
        ----------
        inputs : Inputs
            The input values. They must not be modified.
        ctx : Context
            Provides input files, the random generator and messages to the user.

        Returns
        -------
        Outputs
        """
        raise NotImplementedError

    def options(self, setting: str, inputs: Any) -> Sequence[str]:
        """Return the values that the editor suggests for a setting, such as a table's columns.

        Parameters
        ----------
        setting : str
            The setting's name. A required setting may have no value yet.
        inputs : Inputs
            The input values.

        Returns
        -------
        sequence of str
        """
        return []

    def describe_method(self) -> Iterable[MethodsSentence]:
        """Return this node's sentences for a report's methods paragraph.

        Returns
        -------
        iterable of MethodsSentence

        Notes
        -----
        A setting that is computed at run time is absent. Reading it raises AttributeError, and the
        report then uses a generic sentence.
        """
        return ()

    def is_directory_input(self, path: Path) -> bool:
        """Return whether `path` is a directory named by a setting marked `Marker.DIRECTORY`."""
        names = self.get_marked_settings(Marker.DIRECTORY)
        return any(getattr(self, name) == path for name in names) and path.is_dir()

    @classmethod
    def is_writer(cls) -> bool:
        """Return whether the node's only effect is to write output files."""
        return cls.accesses_filesystem and not cls.Outputs.get_ports()

    @classmethod
    def specialize_class(
        cls, settings: Mapping[str, Any], types: Mapping[str, PortType]
    ) -> type[Node]:
        """Return the class for one use of the node, given its `Marker.STRUCTURAL` settings."""
        return cls

    @classmethod
    def create_variant(cls, **class_variables: Any) -> type[Node]:
        """Return a cached subclass with the same name, for `specialize_class`."""
        return _create_variant(cast(Any, cls), tuple(class_variables.items()))

    @classmethod
    def get_type_tag(cls) -> str:
        return f"{cls.__name__}@{cls.version}"

    @classmethod
    @cache
    def get_setting_types(cls) -> Mapping[str, PortType]:
        return {name: get_port_type(info.annotation) for name, info in cls.model_fields.items()}

    @classmethod
    @cache
    def get_marked_settings(cls, marker: Marker) -> tuple[str, ...]:
        return tuple(name for name, info in cls.model_fields.items() if marker in info.metadata)


@cache
def _create_variant(base: Any, class_variables: tuple[tuple[str, Any], ...]) -> type[Node]:
    names = {"__module__": base.__module__, "__qualname__": base.__name__, "__doc__": base.__doc__}
    return type(base.__name__, (base,), names | dict(class_variables))


class Loop(Node):
    """A container that runs its body once per item."""

    role = Role.PASSES

    variable: ClassVar[str]
    """The name of the variable that holds the current item."""
    item_fields: ClassVar[tuple[str, ...]] = ()
    """Keys of the items, each of which is also a variable."""
    is_counting: ClassVar[bool] = False
    """Whether the iterations are replicates, whose repeated messages are merged."""
    has_feedback: ClassVar[bool] = False
    """Whether a body output replaces the input of the same name in the next iteration."""

    column: str = Field(
        default="iteration",
        min_length=1,
        description="The column, added to collected tables, that names each row's iteration.",
    )
    reseed: bool = Field(
        default=True,
        description="Give each iteration its own random seed. Turn it off to compare settings or "
        "methods on the same splits.",
    )

    def get_iterations(self, inputs: Any) -> tuple[Sequence[int | str], Sequence[Any]]:
        """Return the iteration labels, which are used in seeds and messages, and the items."""
        raise NotImplementedError


class Conditional(Node):
    """A container that runs exactly one of the nodes in its body."""

    role = Role.PASSES

    case: str = Field(description="The id of the branch to run.")

    def select_branch[T](self, branches: Mapping[str, T]) -> T:
        for branch, content in branches.items():
            if matches_case(self.case, branch):
                return content
        raise InputError(f'has no branch "{self.case}".', suggest_name(self.case, branches))


def matches_case(case: object, branch: str) -> bool:
    return str(case).casefold() == branch.casefold()


class Template(Node):
    """A container that the planner replaces by `graph`, with the user's body in each slot.

    `graph` has the workflow format, and reads the node's settings and inputs as variables. Its node
    ids start with "#", so they cannot collide with the body's. A slot is a node whose `use` is
    `BODY_SLOT`: it takes `BodyInputs` and returns `BodyOutputs`. The graph may have one
    counting loop and, around it, one loop over items.
    """

    role = Role.PASSES

    graph: ClassVar[Mapping[str, Any]]
    BodyInputs: ClassVar[type[Ports]]
    BodyOutputs: ClassVar[type[Ports]]


class SampleCheck(Node):
    """Raises LeakageError if two values share a sample. The planner inserts the installed subclass.

    An input that was collected by loops is a nested list of values.
    """

    role = Role.PASSES
    internal = True

    identified_types: ClassVar[tuple[type[Value], ...]] = ()
    """The value types that identify their samples reliably, and so are preferred as inputs."""

    fit_location: str = Field(default="", description="The node that learned from `fitted`.")
    has_same_origin: bool = Field(
        default=False, description="Whether both inputs were selected from one table."
    )

    class Inputs(Ports):
        fitted: Value
        tested: Value

    class Outputs(Ports):
        is_independent: bool


class Stack(Node):
    """Concatenates the values that a loop collected. The planner inserts it after the loop."""

    role = Role.PASSES

    value_type: str
    column: str
    labels: list[int | str]

    class Inputs(Ports):
        parts: list[Stackable]

    class Outputs(Ports):
        stacked: Stackable

    def run(self, inputs: Inputs, ctx: object) -> Outputs:
        value_class = VALUE_TYPES[self.value_type]
        assert issubclass(value_class, Stackable)
        return self.Outputs(stacked=value_class.stack(inputs.parts, self.labels, self.column))
