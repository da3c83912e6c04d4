"""Bundled studies without the report, whose figures would dominate the run time."""

import json

from cogloom.engine.plugins.registry import find_bundled_workflows


def write_workflow_without_report(project, name):
    workflow = json.loads(find_bundled_workflows()[name].read_text())
    workflow["nodes"]["save"] = {"use": "write-tables", "in": workflow["nodes"]["save"]["in"]}
    project.workflow = project.write_file(f"{name}.json", json.dumps(workflow | {"out": {}}))
    return project.workflow
