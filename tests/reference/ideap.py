"""Reference implementations of DEAP and iDEAP, with sets and recursion."""

from fractions import Fraction
from math import fsum, sqrt


def iter_paths(edges, max_length, members=None):
    """Yield every path of at least one edge, as a list of (node, cumulative sign)."""
    successors = {}
    for source, target, sign in edges:
        if members is None or (source in members and target in members):
            successors.setdefault(source, []).append((target, sign))

    def extend_path(path):
        node, direction = path[-1]
        for target, sign in successors.get(node, []):
            if len(path) <= max_length and all(target != earlier for earlier, _ in path):
                longer = [*path, (target, direction * sign)]
                yield longer
                yield from extend_path(longer)

    for start in successors:
        yield from extend_path([(start, 1)])


def compute_deap_score(edges, effects, max_length, members=None):
    sums = (
        sum(sign * effects[node] for node, sign in p)
        for p in iter_paths(edges, max_length, members)
    )
    return max(map(abs, sums))


def find_subpathways(edges, weights, seeds=3, max_nodes=25, ratio=Fraction):
    """`Fraction` resolves ties exactly; benchmarks pass floating-point division as `ratio`."""
    neighbours = {node: set() for node in range(len(weights))}
    for source, target, _ in edges:
        neighbours[source].add(target)
        neighbours[target].add(source)

    def get_priority(node, members):
        neighbour_weight = sum(weights[other] for other in neighbours[node])
        member_weight = sum(weights[other] for other in neighbours[node] & members)
        return (
            ratio(member_weight, neighbour_weight) if neighbour_weight else 0,
            weights[node],
            node,
        )

    subpathways = []
    measured = [node for node in neighbours if weights[node]]
    for seed in sorted(measured, key=lambda node: (weights[node], node), reverse=True)[:seeds]:
        members = {seed} | neighbours[seed]
        while len(members) > 2:
            attachment, _, node = min(get_priority(node, members) for node in members - {seed})
            if attachment > 0.5 and len(members) <= max_nodes:
                break
            members.remove(node)
        while len(members) < max_nodes:
            adjacent = set().union(*(neighbours[node] for node in members)) - members
            attachment, _, node = max(
                (get_priority(node, members) for node in adjacent), default=(0, 0, 0)
            )
            if attachment <= 0.5:
                break
            members.add(node)
        if members not in subpathways:
            subpathways.append(members)
    return subpathways


def compute_ideap_score(edges, effects, weights, max_length, **search):
    subpathways = find_subpathways(edges, weights, **search)
    return fsum(
        compute_deap_score(edges, effects, max_length, members) for members in subpathways
    ) / len(subpathways)


def project_gene(values, unit, scale):
    """Return a gene's effect and t from the projection of its centred values on `unit`."""
    z = sum(value * component for value, component in zip(values, unit, strict=True))
    return z * scale, z / sqrt((sum(value**2 for value in values) - z**2) / (len(values) - 2))
