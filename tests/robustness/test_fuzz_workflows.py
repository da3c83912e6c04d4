"""No corrupt workflow, run record or bundle causes an unhandled exception."""

import copy
import json
from functools import partial

from cogloom.engine.planning.planner import make_plan
from cogloom.engine.plugins.registry import find_bundled_meta_nodes, find_bundled_workflows
from cogloom.engine.storage.loader import open_workflow

from helpers.fuzzing import fuzz_parser, mutate_bytes, mutate_zip
from helpers.project import make_node

_EDGE_CASES = [None, True, -1, 1e308, 10**30, "", "$", "a.b.c", "\0", "\udcff", "x" * 300]
_EDGE_CASES += [[], [[]], {}]


def iter_entries(item):
    """Yield (container, key) for every element of a JSON document."""
    for key in item if isinstance(item, dict) else range(len(item) * isinstance(item, list)):
        yield item, key
        if isinstance(item[key], dict | list):
            yield from iter_entries(item[key])


def mutate_json(content, rng):
    """Usually keep the JSON syntax valid, so that the mutation reaches the planner."""
    if rng.random() < 0.2:
        return mutate_bytes(content, rng)
    document = json.loads(content)
    for _ in range(rng.choice([1, 2, 3])):
        entries = list(iter_entries(document))
        (target, key), (source, source_key) = rng.choice(entries), rng.choice(entries)
        if isinstance(target, dict) and rng.random() < 0.3:
            target[str(source_key)] = target.pop(key)
        else:
            target[key] = copy.deepcopy(rng.choice([source[source_key], rng.choice(_EDGE_CASES)]))
    return json.dumps(document).encode()


def check_content(project, name, content):
    make_plan(open_workflow(project.write_file(name, content)))


def test_corrupt_workflows_and_run_records(project):
    nodes = {
        "s": make_node("Script", code="x", inputs="", outputs="n: int"),
        "t": make_node("TableCreator", text="a"),
    }
    samples = [project.write_workflow(nodes).workflow.read_bytes()]
    project.write_workflow({"t": nodes["t"]}).run()
    paths = [project.output_directory / "run.json"]
    paths += [*find_bundled_workflows().values(), *find_bundled_meta_nodes().values()]
    samples += [path.read_bytes() for path in paths]
    assert fuzz_parser(partial(check_content, project, "fuzzed.json"), samples, mutate_json)


def test_corrupt_bundles(project):
    project.write_file("data/a.csv", "a\n1\n")
    reader = {"use": "read-data", "settings": {"path": "data/a.csv"}}
    project.write_workflow({"read": reader, "net": make_node("NetworkReader", path="biogrid")})
    project.run_cli("pack", "flow.json", "--with-data", "-o", "b.cogloom")
    samples = [(project.directory / "b.cogloom").read_bytes()]
    mutate = partial(mutate_zip, json=mutate_json)
    assert fuzz_parser(partial(check_content, project, "fuzzed.cogloom"), samples, mutate)
