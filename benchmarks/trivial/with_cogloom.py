import sys
from pathlib import Path

from cogloom.engine.execution.runner import run_plan
from cogloom.engine.model.workflow import WORKFLOW_FORMAT
from cogloom.engine.model.workflow_file import WorkflowSource, validate_workflow
from cogloom.engine.node import Node, Ports
from cogloom.engine.planning.planner import make_plan
from cogloom.engine.plugins.registry import Registry, load_registry


class Increment(Node):
    number: int

    class Outputs(Ports):
        result: int

    def run(self, inputs: Ports, ctx: object) -> Outputs:
        return self.Outputs(result=self.number + 1)


task_count = int(sys.argv[1])
body = {"nodes": {"add": {"type": "Increment", "in": {"number": "$counter"}}}}
loop = {"type": "CountingLoop", "settings": {"count": task_count}, "body": body}
source = WorkflowSource(
    "trivial", Path(), validate_workflow({"format": WORKFLOW_FORMAT, "nodes": {"loop": loop}}, "")
)
registry = Registry({**load_registry().families, "benchmark": [Increment]})
result = run_plan(
    make_plan(source, {}, registry), Path("out"), worker_count=1, cache_directory=Path("cache")
)
assert result.record.tasks["Increment"]["computed"] == task_count
