"""The JSON Schema of a workflow file, with the settings of every installed node."""

from typing import Any

from cogloom.engine.model.workflow import WORKFLOW_FORMAT, Workflow
from cogloom.engine.node import Template
from cogloom.engine.plugins.descriptions import get_summary
from cogloom.engine.plugins.registry import Registry, find_bundled_meta_nodes, format_meta_node_tag


def build_workflow_schema(registry: Registry) -> dict[str, Any]:
    schema = Workflow.model_json_schema()
    definitions = schema["$defs"]
    for definition in (schema, *definitions.values()):
        definition["additionalProperties"] = False
    schema["properties"]["format"] |= {"minimum": 1, "maximum": WORKFLOW_FORMAT}
    definitions["Parameter"]["properties"]["type"]["enum"] = list(registry.types)

    node = definitions["NodeSpec"]
    meta_node_tags = [format_meta_node_tag(name) for name in find_bundled_meta_nodes()]
    node["properties"]["use"] = {"type": "string", "examples": meta_node_tags}
    node["properties"]["type"], node["allOf"] = {"anyOf": []}, []
    for name, node_class in registry.nodes.items():
        settings = node_class.model_json_schema(ref_template=f"#/$defs/{name}/$defs/{{model}}")
        # A required setting may be wired instead of set.
        definitions[name] = {key: value for key, value in settings.items() if key != "required"}
        # A template's settings include the parameters of its body.
        definitions[name]["additionalProperties"] = issubclass(node_class, Template)
        tags = {"enum": [node_class.get_type_tag(), *([name] if node_class.version == 1 else [])]}
        node["properties"]["type"]["anyOf"].append(tags | {"description": get_summary(node_class)})
        node["allOf"].append(
            {
                "if": {"properties": {"type": tags}, "required": ["type"]},
                "then": {"properties": {"settings": {"$ref": f"#/$defs/{name}"}}},
            }
        )
    return {"$schema": "https://json-schema.org/draft/2020-12/schema"} | schema
