"""No released name, type or default changes without a migration."""

import json
from copy import deepcopy
from pathlib import Path

import pytest

from cogloom.engine.migrations import NodeMigration, find_migration_chain, parse_tag
from cogloom.engine.model.migration import iter_graphs, migrate_workflow
from cogloom.engine.planning.forwarding import get_workflow_parameters
from cogloom.engine.plugins.registry import (
    find_bundled_meta_nodes,
    find_bundled_workflows,
    load_registry,
)
from cogloom.engine.port_types import format_type, get_choices
from cogloom.engine.storage.loader import open_workflow

RELEASE = Path(__file__).parent / "release_0_1_0"
SIGNATURES = json.loads((RELEASE / "signatures.json").read_text(encoding="utf-8"))
MIGRATIONS = load_registry().migrations


def get_node_signature(node_class):
    settings = {}
    for name, field in node_class.model_fields.items():
        settings[name] = {"type": format_type(node_class.get_setting_types()[name])}
        settings[name]["choices"] = list(get_choices(field.annotation) or [])
        if not field.is_required():
            default = field.get_default(call_default_factory=True)
            settings[name]["default"] = json.loads(json.dumps(default, default=str))
    ports = {
        section: {
            name: {"type": format_type(port.type), "required": port.required}
            for name, port in ports_class.get_ports().items()
        }
        for section, ports_class in [("inputs", node_class.Inputs), ("outputs", node_class.Outputs)]
    }
    return {"settings": settings, **ports}


def get_graph_signature(path):
    source = open_workflow(path)
    params = {name: p.to_json() for name, p in get_workflow_parameters(source).items()}
    return convert_graph_signature({"params": params, "outputs": source.workflow.out})


def convert_graph_signature(signature):
    outputs = {name: {"type": ""} for name in signature["outputs"]}
    return {"settings": signature["params"], "inputs": {}, "outputs": outputs}


def rename_value_type(type_name):
    return " ".join(MIGRATIONS.value_types.get(word, word) for word in type_name.split(" "))


def find_breaks(released, current, chain, allow_new_defaults=False):
    """Yield each change from `released` to `current` that the migrations in `chain` miss."""
    is_converted = any(migration.convert for migration in chain)
    allow_new_defaults |= is_converted or any(migration.result_change for migration in chain)
    for section in ("settings", "inputs", "outputs"):
        fields = released[section]
        for migration in chain:
            renames = {**migration.settings, **migration.inputs}
            renames = migration.outputs if section == "outputs" else renames
            fields = {renames.get(name, name): field for name, field in fields.items()}
        may_differ = is_converted and section != "outputs"
        for name, old in fields.items():
            new = current[section].get(name)
            if new is None or new["type"] != rename_value_type(old["type"]):
                yield from [] if may_differ else [f"{name}: removed or of another type"]
            elif old.get("default", ...) != new.get("default", ...) and "default" in old:
                yield from [] if allow_new_defaults else [f"{name}: default changed"]
            elif new.get("choices") and not {*old.get("choices", [...])} <= {*new["choices"]}:
                yield from [] if may_differ else [f"{name}: choice removed"]
        for name, new in current[section].items():
            was_required = name in fields and is_required(fields[name])
            if section != "outputs" and is_required(new) and not (was_required or may_differ):
                yield f"{name}: now required"


def is_required(field):
    return field.get("required", "default" not in field)


def get_target(chain, name, version):
    return chain[-1].target if chain else (name, version)


def test_released_nodes_are_compatible():
    breaks = {}
    for name, released in SIGNATURES["nodes"].items():
        chain = find_migration_chain(MIGRATIONS.nodes, name, released["version"])
        node_class = load_registry().resolve_type_tag(
            "{}@{}".format(*get_target(chain, name, released["version"]))
        )
        breaks[name] = list(find_breaks(released, get_node_signature(node_class), chain))
    assert {name: changes for name, changes in breaks.items() if changes} == {}


@pytest.mark.parametrize("name", SIGNATURES["meta_nodes"])
def test_released_meta_node_is_compatible(name):
    chain = find_migration_chain(MIGRATIONS.meta_nodes, name, 1)
    current_name, version = get_target(chain, name, 1)
    path = find_bundled_meta_nodes()[current_name]
    assert open_workflow(path).workflow.version == version
    released = convert_graph_signature(SIGNATURES["meta_nodes"][name])
    assert list(find_breaks(released, get_graph_signature(path), chain)) == []


def test_meta_nodes_report_result_changes_of_their_contents():
    node_changes, meta_node_changes = (
        {migration.target[0] for migration in table.values() if migration.result_change}
        for table in (MIGRATIONS.nodes, MIGRATIONS.meta_nodes)
    )
    missing = {
        name
        for name, path in find_bundled_meta_nodes().items()
        if name in SIGNATURES["meta_nodes"] and name not in meta_node_changes
        for graph in iter_graphs(json.loads(path.read_bytes()))
        for spec in graph["nodes"].values()
        if parse_tag(spec.get("type", ""))[0] in node_changes
        or parse_tag(spec.get("use", ""))[0] in meta_node_changes
    }
    assert not missing, "each needs a new version, and a MetaNodeMigration with a result_change"


@pytest.mark.parametrize("name", SIGNATURES["workflows"])
def test_released_workflow_keeps_its_parameters(name):
    released = convert_graph_signature(SIGNATURES["workflows"][name])
    saved = RELEASE / "workflows" / f"{name}.json"
    has_notices = bool(open_workflow(saved).notices)
    for path in (saved, find_bundled_workflows()[name]):
        assert list(find_breaks(released, get_graph_signature(path), [], has_notices)) == []


def test_bundled_files_need_no_migration():
    for path in [*find_bundled_workflows().values(), *find_bundled_meta_nodes().values()]:
        document = json.loads(path.read_bytes())
        assert migrate_workflow(document, path.name).document == document, path.name


def test_changes_without_a_migration_are_detected():
    released = SIGNATURES["nodes"]["PathfindR"]
    changed = deepcopy(released)
    changed["settings"]["iterations"]["default"] += 1
    changed["outputs"]["table"] = changed["outputs"].pop("terms")
    expected = ["iterations: default changed", "terms: removed or of another type"]
    assert list(find_breaks(released, changed, [])) == expected
    migration = NodeMigration(
        "PathfindR", from_version=1, outputs={"terms": "table"}, result_change="More iterations."
    )
    assert list(find_breaks(released, changed, [migration])) == []
