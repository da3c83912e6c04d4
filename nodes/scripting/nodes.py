"""The `Script` node."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from pydantic import Field

from cogloom.engine.context import Context
from cogloom.engine.node import Marker, MethodsSentence, MethodsStage, Node, Ports, Role
from cogloom.engine.port_types import PortType
from cogloom.nodes.scripting.ports import parse_ports


class Script(Node):
    """Run your own Python. Each input is a variable, and the script sets one for each output.

    A Table is a pandas DataFrame, a Figure a matplotlib Figure, and `rng` a seeded NumPy generator.
    The result is cached by the code and the inputs, so take files through inputs. A script runs
    only once it is trusted: the editor asks, and `cogloom run` needs `--trust-scripts`.

    For the leakage check, a script with inputs named `train` and `test` is fitted on the first
    only, and one whose only input is `predictions` reports a test on them.
    """

    selects_samples = True
    stochastic = True

    code: Annotated[str, Marker.CODE] = Field(
        max_length=1_000_000,
        description="Python source code.",
        json_schema_extra={"multiline": True},
    )
    inputs: Annotated[str, Marker.STRUCTURAL] = Field(
        default="table: Table", description="Such as `genes: Table, top: int`."
    )
    outputs: Annotated[str, Marker.STRUCTURAL] = Field(
        default="table: Table", description="Written like the inputs."
    )
    learns: Annotated[bool, Marker.STRUCTURAL] = Field(
        default=True,
        description="Turn it off only if samples are processed independently. The leakage check "
        "then allows the script before a split.",
    )

    @classmethod
    def specialize_class(
        cls, settings: Mapping[str, Any], types: Mapping[str, PortType]
    ) -> type[Node]:
        inputs, outputs = (
            parse_ports(name, str(settings.get(name, cls.model_fields[name].default)), types)
            for name in ("inputs", "outputs")
        )
        names = inputs.get_ports().keys()
        role = Role.TESTS if names == {"predictions"} else Role.LEARNS
        return cls.create_variant(
            Inputs=inputs,
            Outputs=outputs,
            role=Role.PASSES if settings.get("learns") is False else role,
            applies_to="test" if {"train", "test"} <= names else None,
        )

    def describe_method(self) -> Iterator[MethodsSentence]:
        text = "One step was a Python script, which is stored in the workflow."
        yield MethodsSentence(MethodsStage.PREPROCESSING, text)

    def run(self, inputs: Ports, ctx: Context) -> Ports:
        from cogloom.nodes.scripting.execution import run_script

        types = {name: port.type for name, port in self.Outputs.get_ports().items()}
        return self.Outputs(**run_script(self.code, vars(inputs) | {"rng": ctx.rng}, types, ctx))
