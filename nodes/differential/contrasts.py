"""Parsing of contrasts such as `(a - b) - (c - d)`."""

import ast
import operator
import re
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from simpleeval import InvalidExpression, SimpleEval

from cogloom.engine.errors import InputError
from cogloom.engine.utils.formatting import format_list
from cogloom.nodes.kernels.arrays import FloatArray

_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.USub: operator.neg,
}


def build_contrasts(formulas: Sequence[str], groups: Sequence[str]) -> dict[str, FloatArray]:
    """Return each contrast's coefficients of `groups`. Without `formulas`, compare all pairs.

    >>> build_contrasts([], ["a", "b"])
    {'a vs b': array([ 1., -1.])}
    >>> build_contrasts(["(T-cell + b) / 2 - c"], ["T-cell", "b", "c"])
    {'(T-cell + b) / 2 - c': array([ 0.5,  0.5, -1. ])}
    """
    if formulas:
        return {formula: _parse_contrast(formula, groups) for formula in formulas}
    pairs = combinations(zip(groups, np.eye(len(groups)), strict=True), 2)
    return {f"{first} vs {second}": a - b for (first, a), (second, b) in pairs}


def _parse_contrast(formula: str, groups: Sequence[str]) -> FloatArray:
    # Group names need not be identifiers, so they are replaced by variables, longest first.
    variables = {group: f"group_{index}" for index, group in enumerate(groups)}
    names = "|".join(map(re.escape, sorted(groups, key=len, reverse=True)))
    expression = re.sub(rf"(?<![\w.])({names})(?![\w.])", lambda name: variables[name[0]], formula)
    # The unit vectors give the coefficients; a last, generic point shows that `formula` is linear.
    points = np.column_stack([np.eye(len(groups)), np.sqrt(np.arange(len(groups)) + 2)])
    evaluator = SimpleEval(_OPERATORS, {}, dict(zip(variables.values(), points, strict=True)))
    example = " - ".join(groups[:2])
    remedy = f'Write a difference of the groups {format_list(groups, 12)}, such as "{example}".'
    try:
        with np.errstate(all="ignore"):
            *coefficients, check = np.asarray(evaluator.eval(expression), float)
    except (InvalidExpression, SyntaxError, TypeError, ValueError, ZeroDivisionError) as error:
        raise InputError(f'the contrast "{formula}" cannot be evaluated.', remedy) from error
    contrast = np.array(coefficients)
    is_linear = np.isfinite(contrast).all() and np.isclose(contrast @ points[:, -1], check)
    if not (is_linear and contrast.any() and np.isclose(contrast.sum(), 0)):
        cause = f'the contrast "{formula}" is not a weighted sum whose weights add up to 0.'
        raise InputError(cause, remedy)
    return contrast
