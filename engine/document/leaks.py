"""Locates leakage errors on the canvas, and words them with the titles of its cards."""

from collections.abc import Iterator
from itertools import pairwise

from cogloom.engine.document.analysis import WorkflowAnalysis
from cogloom.engine.document.names import capitalize_first, get_node_title
from cogloom.engine.document.tree import INPUTS_ID, OUTPUTS_ID
from cogloom.engine.errors import Problem
from cogloom.engine.planning.outline import NodePath

BREADCRUMB_SEPARATOR = " \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} "


def format_titles(analysis: WorkflowAnalysis, path: NodePath) -> str:
    """Return the titles of the node at `path` and of the containers around it."""
    specs = (analysis.get_spec(path[: depth + 1]) for depth in range(len(path)))
    return BREADCRUMB_SEPARATOR.join(map(get_node_title, specs))


def describe_problem(analysis: WorkflowAnalysis, problem: Problem) -> Problem:
    """Return `problem` with a capitalised cause that names leaking nodes by their titles."""
    if not problem.leak_paths:
        return Problem(capitalize_first(problem.cause), problem.remedy)
    fit, test = (get_node_title(analysis.get_spec(problem.leak_paths[i])) for i in (0, -1))
    cause = f'Leakage: "{fit}" learns from samples that "{test}" tests.'
    fit_id = problem.leak_paths[0][-1]
    return Problem(cause, problem.remedy.replace(f"give {fit_id} ", f'give "{fit}" '))


def iter_leaks(analysis: WorkflowAnalysis) -> Iterator[Problem]:
    return (problem for problem in analysis.problems if problem.leak_paths)


def find_leaking_edges(analysis: WorkflowAnalysis, graph_path: NodePath) -> set[tuple[str, str]]:
    """Return the source and target cards of the wires from a leaking fit to its test."""

    def get_card(path: NodePath, boundary: str) -> str:
        depth = len(graph_path)
        return path[depth] if path[:depth] == graph_path and len(path) > depth else boundary

    return {
        (get_card(source, INPUTS_ID), get_card(target, OUTPUTS_ID))
        for problem in iter_leaks(analysis)
        for source, target in pairwise(problem.leak_paths)
    } - {(INPUTS_ID, OUTPUTS_ID)}
