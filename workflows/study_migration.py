"""Replaces the study loop of workflow format 1 with a `Study` node.

Format 1 held a study's method twice: in a loop over the splits, and again for the final model.
The cross-validated copy is the one whose performance was reported, so it is the one kept.
"""

from collections.abc import Collection, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass

from cogloom.engine.errors import Problem
from cogloom.engine.migrations import JsonObject, parse_tag
from cogloom.engine.model.graph_digest import compute_content_digest
from cogloom.engine.model.migration import rename_keys, replace_wires
from cogloom.engine.plugins.registry import load_registry
from cogloom.workflows.graph_analysis import (
    describe_difference,
    find_consumers,
    find_free_names,
    find_upstream,
    get_source_node,
    get_unused_name,
    remove_unused_nodes,
)

_PLAN_DEFAULTS = {"splits": 100, "permutations": 0, "chance_shuffles": 99}
_FILTER_DEFAULTS = {"min_expression": None, "variable_genes": None}
_SPLIT_DEFAULTS = {"test_share": 0.1, **_FILTER_DEFAULTS}


def merge_studies(document: JsonObject) -> list[Problem]:
    """Rewrite every study in `document` in place, and return a notice for each that changed."""
    return list(_merge_graph(document, (), {}, {}))


def _merge_graph(
    graph: JsonObject, path: tuple[str, ...], container: JsonObject, outer_graph: JsonObject
) -> Iterator[Problem]:
    for node_id, spec in list(graph.get("nodes", {}).items()):
        if spec.get("body"):
            yield from _merge_graph(spec["body"], (*path, node_id), spec, graph)
    for node_id in list(graph.get("nodes", {})):
        study = _match_study(graph, node_id, container, outer_graph)
        if study and (difference := study.merge()):
            yield Problem(
                "the final model was built by a different method than the cross-validated one. "
                f"Both now use the cross-validated method, so the model can change. {difference}",
                location="/".join(path),
            )


def _match_study(
    graph: JsonObject, summary_id: str, container: JsonObject, outer_graph: JsonObject
) -> _StudyLoop | None:
    """Find a study's nodes from the wires of its summary, whether or not they were edited."""
    try:
        wires = graph["nodes"][summary_id]["in"]
        loop_id, _, port = wires["trials"].partition(".")
        body = graph["nodes"][loop_id]["body"] or {}
        test_id = get_source_node(body["out"][port])
        test_wires = body["nodes"][test_id]["in"]
        split_id = get_source_node(test_wires["train"])
        # A comparison of methods has one plan outside its loop over the methods.
        is_plan_outside = wires["design"].startswith("$")
        design = container["in"][wires["design"][1:]] if is_plan_outside else wires["design"]
        plan_id = get_source_node(design)
        plan_wires = {port: f"{plan_id}.{port}" for port in ("design", "rounds", "train")}
        if is_plan_outside:
            aliases = {wire: f"${name}" for name, wire in container["in"].items()}
            plan_wires = {port: aliases[wire] for port, wire in plan_wires.items()}
        method_ids = find_upstream(body, [test_wires["selection"]], stop={split_id})
        shared_ids = find_upstream(graph, [wires["trials"], wires["design"]])
        study = _StudyLoop(
            graph=graph,
            summary_id=summary_id,
            loop_id=loop_id,
            split_id=split_id,
            test_id=test_id,
            method_ids=method_ids,
            final_ids=find_upstream(graph, [wires["final"]], stop=shared_ids),
            plan_graph=outer_graph if is_plan_outside else graph,
            plan_id=plan_id,
            plan_wires=plan_wires,
            container=container if is_plan_outside else {},
        )
        return study if study.is_method_separable() else None
    except KeyError:
        return None


@dataclass
class _StudyLoop:
    graph: JsonObject
    summary_id: str
    loop_id: str
    split_id: str
    test_id: str
    method_ids: list[str]
    """The cross-validated copy of the method, in the loop's body."""
    final_ids: list[str]
    """The copy that runs on all samples, in `graph`."""
    plan_graph: JsonObject
    plan_id: str
    plan_wires: Mapping[str, str]
    """The wire by which `graph` reads each output of the plan."""
    container: JsonObject
    """The node whose body is `graph`, if the plan is outside it."""

    def __post_init__(self) -> None:
        """Raise KeyError if the wires lead to a missing node."""
        self.plan: JsonObject = self.plan_graph["nodes"][self.plan_id]
        self.summary: JsonObject = self.graph["nodes"][self.summary_id]
        self.loop: JsonObject = self.graph["nodes"][self.loop_id]
        self.body: JsonObject = self.loop["body"]
        self.split: JsonObject = self.body["nodes"][self.split_id]
        self.test: JsonObject = self.body["nodes"][self.test_id]
        self.method_nodes: dict[str, JsonObject] = {
            n: self.body["nodes"][n] for n in self.method_ids
        }
        self.free_names = find_free_names(self.method_nodes.values())
        # The wires outside the loop that its `$name`s stand for.
        self.loop_aliases = {
            f"${name}": wire
            for name, wire in self.loop.get("in", {}).items()
            if name not in ("count", "column", "reseed")
        }

    def is_method_separable(self) -> bool:
        """Return whether the method depends on the split through the training set alone."""
        wires = [
            wire for spec in self.method_nodes.values() for wire in spec.get("in", {}).values()
        ]
        split_wires = {wire for wire in wires if get_source_node(wire) == self.split_id}
        loop_names = {"counter", "train", *self.body.get("params", {})}
        return split_wires == {self.test["in"]["train"]} and not self.free_names & loop_names

    def merge(self) -> str:
        """Rewrite the graph, and describe how the two copies differed, if they did."""
        validated, final = self._isolate_copies()
        method = self._extract_method()
        if self._is_standard(method):
            split_filters = self._get_assignments(self.split, _FILTER_DEFAULTS, self.loop_aliases)
            plan_filters = self._get_assignments(self.plan, _FILTER_DEFAULTS, {})
            if split_filters != plan_filters:
                validated["nodes"]["filter"], final["nodes"]["filter"] = split_filters, plan_filters
            self._replace_with_study(method)
            return describe_difference(validated, final)
        if difference := describe_difference(validated, final):
            self._replace_final_copy(method)
        return difference

    def _isolate_copies(self) -> tuple[JsonObject, JsonObject]:
        """Return both copies of the method as graphs whose wires are comparable."""
        test_wires, final_wire = self.test["in"], self.summary["in"]["final"]
        aliases = self.loop_aliases | {test_wires["train"]: "$train"}
        final_aliases = {self.plan_wires["train"]: "$train"}
        copies = (
            _copy_subgraph(self.body, self.method_ids, test_wires["selection"], aliases),
            _copy_subgraph(self.graph, self.final_ids, final_wire, final_aliases),
        )
        for graph in copies:
            # The id of a meta-node, unlike that of a plain node, does not affect seeds.
            node_id, _, port = graph["out"]["selection"].partition(".")
            if list(graph["nodes"]) == [node_id] and not graph["nodes"][node_id].get("type"):
                rename_keys(graph["nodes"], {node_id: "method"})
                graph["out"]["selection"] = f"method.{port}"
        return copies

    def _extract_method(self) -> JsonObject:
        """Return the cross-validated copy as a meta-node of `graph`, with `train` unwired."""
        train, selection = self.test["in"]["train"], self.test["in"]["selection"]
        passed = {n[1:]: wire for n, wire in self.loop_aliases.items() if n[1:] in self.free_names}
        (node_id, spec), *others = self.method_nodes.items()
        wires = {name: wire for name, wire in spec.get("in", {}).items() if name != "train"}
        if (
            not (others or spec.get("type") or train in wires.values())
            and selection == f"{node_id}.selection"
            # A Study has one `forward` flag for its settings and its method.
            and (spec.get("forward") or not (self.plan.get("forward") or self.split.get("forward")))
        ):
            body_names = find_free_names([spec]) & find_free_names([spec | {"in": {}}])
            wires = {name: self.loop_aliases.get(wire, wire) for name, wire in wires.items()}
            return deepcopy(spec) | {
                "in": {n: passed[n] for n in passed if n in body_names} | wires
            }
        body = _copy_subgraph(self.body, self.method_ids, selection, {train: "$train"})
        body["params"] = {"train": {"type": "Dataset"}}
        return {"forward": True, "in": passed, "body": body}

    def _is_standard(self, method: JsonObject) -> bool:
        """Return whether a Study computes the same as the bookkeeping nodes."""
        split, plan = self.split_id, self.plan_wires
        bookkeeping = {
            "plan-study": self.plan,
            "training-split": self.split,
            "test-selection": self.test,
            "summarise-study": self.summary,
        }
        split_wires = {n: self.loop_aliases.get(w, w) for n, w in self.split.get("in", {}).items()}
        loop_wires, replaced_ids = self.loop.get("in", {}), {self.loop_id, *self.final_ids}
        reserved = {"data", *load_registry().nodes["Study"].model_fields}
        return (
            all(
                not spec.get("type")
                and compute_content_digest(spec) == compute_content_digest({"use": name})
                for name, spec in bookkeeping.items()
            )
            and "data" in self.plan.get("in", {})
            and parse_tag(self.loop.get("type") or "") == ("CountingLoop", 1)
            and {"reseed": True, **self.loop.get("settings", {})}
            == {"reseed": True, "column": "split"}
            and loop_wires.get("count") == plan["rounds"]
            and not loop_wires.keys() & {"column", "reseed"}
            and split_wires.get("design") == plan["design"]
            and [name for name, wire in split_wires.items() if wire == "$counter"] == ["round"]
            and all(self.test["in"].get(p) == f"{split}.{p}" for p in ("train", "test", "round"))
            and self.body["nodes"].keys() == {split, self.test_id, *self.method_ids}
            and find_consumers(self.graph, replaced_ids) <= {self.summary_id, *replaced_ids}
            and not reserved & {*method["in"], *method.get("settings", {})}
            # Moving the plan into a loop that reseeds would change its random draws.
            and (not self.container or self.container.get("settings", {}).get("reseed") is False)
        )

    def _get_assignments(
        self, spec: JsonObject, defaults: JsonObject, aliases: Mapping[str, str]
    ) -> JsonObject:
        """Return the "settings" and "in" that give a Study's `defaults` the values in `spec`."""
        wires = {
            n: aliases.get(wire, wire) for n, wire in spec.get("in", {}).items() if n in defaults
        }
        settings = (
            {} if spec.get("forward") else {n: defaults[n] for n in defaults if n not in wires}
        )
        settings |= {n: value for n, value in spec.get("settings", {}).items() if n in defaults}
        return {"settings": settings, "in": wires}

    def _replace_with_study(self, method: JsonObject) -> None:
        plan = self._get_assignments(self.plan, _PLAN_DEFAULTS, {})
        split = self._get_assignments(self.split, _SPLIT_DEFAULTS, self.loop_aliases)
        plan_wires = {"data": self.plan["in"]["data"], **plan["in"]}
        if self.container:
            for name, wire in plan_wires.items():
                used_names = {*self.container["in"], *find_free_names([self.container])}
                self.container["in"][alias := get_unused_name(name, used_names)] = wire
                plan_wires[name] = f"${alias}"
        study = {"type": "Study@1", **method, "in": plan_wires | split["in"] | method["in"]}
        if settings := plan["settings"] | split["settings"] | method.get("settings", {}):
            study["settings"] = settings

        nodes, layout = self.graph["nodes"], self.graph.get("layout", {})
        nodes[self.summary_id] = study
        if self.loop_id in layout:
            layout[self.summary_id] = layout[self.loop_id]
        for note_id, note in self.body.get("notes", {}).items():
            notes = self.graph.setdefault("notes", {})
            notes[get_unused_name(note_id, notes)] = note
        remove_unused_nodes(self.graph, [self.loop_id, *self.final_ids])
        if self.container:
            used_names = find_free_names(nodes.values()) | find_free_names(
                [{"in": self.graph.get("out", {})}]
            )
            for wire in self.plan_wires.values():
                if wire[1:] not in used_names:
                    del self.container["in"][wire[1:]]
        remove_unused_nodes(self.plan_graph, [self.plan_id])
        if "study" not in nodes:
            rename_keys(nodes, {self.summary_id: "study"})
            rename_keys(layout, {self.summary_id: "study"})
            replace_wires(self.graph, {f"{self.summary_id}.findings": "study.findings"})

    def _replace_final_copy(self, method: JsonObject) -> None:
        """Nodes of the old copy remain if other nodes read their other outputs."""
        old_wire, nodes = self.summary["in"]["final"], self.graph["nodes"]
        position = self.graph.get("layout", {}).get(get_source_node(old_wire))
        node_id = get_unused_name("all_samples", nodes)
        wires = {"train": self.plan_wires["train"], **method["in"]}
        nodes[node_id] = method | {"title": "On all samples", "in": wires}
        if not self.final_ids:
            self.summary["in"]["final"] = f"{node_id}.selection"
        else:
            replace_wires(self.graph, {old_wire: f"{node_id}.selection"})
        remove_unused_nodes(self.graph, self.final_ids)
        if position and get_source_node(old_wire) not in nodes:
            self.graph["layout"][node_id] = position


def _copy_subgraph(
    graph: JsonObject, node_ids: Collection[str], selection: str, aliases: Mapping[str, str]
) -> JsonObject:
    nodes = {node_id: deepcopy(graph["nodes"][node_id]) for node_id in node_ids}
    subgraph = {"nodes": nodes, "out": {"selection": selection}}
    replace_wires(subgraph, aliases)
    return subgraph
