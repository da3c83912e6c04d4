"""Resolves the wires of one graph, and sorts its nodes topologically."""

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter

from cogloom.engine.errors import InputError, Problem
from cogloom.engine.model.workflow import Graph
from cogloom.engine.planning.plan import Source, Sources, Unknown
from cogloom.engine.planning.site import Site
from cogloom.engine.utils.formatting import suggest_name


def sort_nodes(graph: Graph) -> tuple[list[str], list[Problem]]:
    """Return the node ids in topological order, ties in file order, and a problem per cycle."""
    predecessors = {
        node_id: {wire.partition(".")[0] for wire in spec.wires.values()} & graph.nodes.keys()
        for node_id, spec in graph.nodes.items()
    }
    try:
        return _sort_topologically(predecessors), []
    except CycleError:
        problems = _remove_cycles(predecessors)
        return _sort_topologically(predecessors), problems


def _sort_topologically(predecessors: Mapping[str, set[str]]) -> list[str]:
    indices = {node_id: index for index, node_id in enumerate(predecessors)}
    sorter, order, ready = TopologicalSorter(predecessors), list[str](), set[str]()
    sorter.prepare()
    while sorter.is_active():
        ready.update(sorter.get_ready())
        order.append(node_id := min(ready, key=indices.__getitem__))
        ready.remove(node_id)
        sorter.done(node_id)
    return order


def _remove_cycles(predecessors: Mapping[str, set[str]]) -> list[Problem]:
    """Remove the edges within each strongly connected component, and report one of its cycles."""
    import networkx as nx  # The import takes longer than planning a valid workflow.

    digraph: nx.DiGraph[str] = nx.DiGraph()
    digraph.add_nodes_from(predecessors)
    digraph.add_edges_from((a, b) for b in predecessors for a in predecessors[b])
    problems = []
    for component in nx.strongly_connected_components(digraph):
        if edges := [(a, b) for a in sorted(component) for b in digraph[a] if b in component]:
            cycle = [edge[0] for edge in nx.find_cycle(nx.DiGraph(edges))]
            cause = f"the wires form a cycle: {' -> '.join([*cycle, cycle[0]])}."
            problems.append(Problem(cause, "Remove one of them."))
            for node_id in component:
                predecessors[node_id].difference_update(component)
    return problems


def resolve_wires(
    wires: Mapping[str, str], outputs: Mapping[str, Sources | None], site: Site
) -> Sources:
    """Resolve each wire. One that is invalid is reported and becomes Unknown."""
    sources: Sources = dict.fromkeys(wires, Unknown())
    for name, wire in wires.items():
        with site.report_errors(f'"{name}" is wired to "{wire}", but', name):
            sources[name] = resolve_wire(wire, outputs, site.variables)
    return sources


def resolve_wire(wire: str, outputs: Mapping[str, Sources | None], variables: Sources) -> Source:
    if wire.startswith("$"):
        if wire[1:] not in variables:
            remedy = suggest_name(wire, (f"${name}" for name in variables))
            raise InputError("there is no such name.", remedy)
        return variables[wire[1:]]
    node_id, _, port = wire.partition(".")
    if node_id not in outputs:
        remedy = suggest_name(node_id, outputs) if port else 'A wire is "node.port" or "$name".'
        raise InputError(f'there is no node "{node_id}" in the same graph.', remedy)
    ports = outputs[node_id]
    if ports is not None and port not in ports:
        raise InputError(f'{node_id} has no output "{port}".', suggest_name(port, ports))
    return Unknown() if ports is None else ports[port]
