"""Vectorised evaluation of formulas. simpleeval interprets the AST; nothing is compiled."""

import ast
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from simpleeval import InvalidExpression, SimpleEval

from cogloom.engine.errors import InputError
from cogloom.engine.utils.formatting import suggest_name
from cogloom.nodes.table_ops.columns import convert_to_text
from cogloom.nodes.tables.columns import find_column

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.Not: np.logical_not,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
}
# The ufuncs are wrapped because they treat a second positional argument as `out`.
_FUNCTIONS: dict[str, Any] = {
    "abs": lambda x: np.abs(x),
    "sqrt": lambda x: np.sqrt(x),
    "exp": lambda x: np.exp(x),
    "log": lambda x: np.log(x),
    "log2": lambda x: np.log2(x),
    "log10": lambda x: np.log10(x),
    "round": lambda x, digits=0: np.round(x, int(digits)),
    "min": lambda *xs: reduce(np.minimum, xs),
    "max": lambda *xs: reduce(np.maximum, xs),
    "missing": lambda x: x.isna(),
    "text": convert_to_text,
    "lower": lambda x: x.str.lower(),
    "upper": lambda x: x.str.upper(),
    "contains": lambda x, part: x.str.contains(part, case=False, regex=False),
}
_SYNTAX_REMEDY = "Run `cogloom nodes Formula` for the syntax."


class _Evaluator(SimpleEval):  # type: ignore[misc]
    """Evaluates `and`, `or`, `if` and chained comparisons element-wise."""

    def __init__(self, frame: pd.DataFrame) -> None:
        super().__init__(_OPERATORS, _FUNCTIONS | {"column": self.get_column})
        self.frame = frame
        inherited_types = (ast.Expr, ast.BinOp, ast.UnaryOp)
        self.nodes: dict[type, Callable[[Any], Any]] = {
            node_type: self.nodes[node_type] for node_type in inherited_types
        } | {
            ast.Constant: self.evaluate_constant,
            ast.Name: lambda node: self.get_column(node.id),
            ast.Call: self.evaluate_call,
            ast.BoolOp: self.evaluate_boolean,
            ast.Compare: self.evaluate_comparison,
            ast.IfExp: self.evaluate_conditional,
        }

    def get_column(self, name: str) -> pd.Series[Any]:
        cells = self.frame.iloc[:, find_column(self.frame, name)]
        return cells.astype(float) if cells.dtype.kind in "iu" else cells

    def broadcast(self, value: Any) -> pd.Series[Any]:
        return pd.Series(value, self.frame.index)

    def evaluate_constant(self, node: ast.Constant) -> str | bool | float:
        # Converting integers to floats rules out unbounded powers and string repetition.
        value: Any = node.value
        return value if isinstance(value, str | bool) else float(value)

    def evaluate_call(self, node: ast.Call) -> Any:
        name = ast.unparse(node.func)
        if name not in self.functions or node.keywords:
            raise InputError(
                f'"{name:.40}" is not a known function.', suggest_name(name, self.functions)
            )
        return self.functions[name](*map(self._eval, node.args))

    def evaluate_boolean(self, node: ast.BoolOp) -> Any:
        combine: Any = np.logical_and if isinstance(node.op, ast.And) else np.logical_or
        return reduce(combine, map(self.evaluate_condition, node.values))

    def evaluate_condition(self, node: ast.expr) -> pd.Series[bool]:
        value = self.broadcast(self._eval(node))
        if value.dtype != bool:
            raise InputError(f'"{ast.unparse(node):.60}" is not Boolean.', "Use a comparison.")
        return value

    def evaluate_comparison(self, node: ast.Compare) -> Any:
        operands = [
            self.broadcast(self._eval(operand)) for operand in (node.left, *node.comparators)
        ]
        if len({operand.dtype == "str" for operand in operands}) > 1:
            cause = f'"{ast.unparse(node):.60}" compares text with a number.'
            raise InputError(cause, "Put text in quotes, and numbers without.")
        comparisons = zip(node.ops, operands, operands[1:], strict=False)
        return reduce(np.logical_and, (self.operators[type(op)](a, b) for op, a, b in comparisons))

    def evaluate_conditional(self, node: ast.IfExp) -> Any:
        if_true, if_false = (
            self.broadcast(self._eval(operand)) for operand in (node.body, node.orelse)
        )
        if "str" in (if_true.dtype, if_false.dtype):
            if_true, if_false = convert_to_text(if_true), convert_to_text(if_false)
        return if_true.where(self.evaluate_condition(node.test), if_false)


def evaluate_formula(frame: pd.DataFrame, formula: str) -> pd.Series[Any]:
    """Evaluate `formula` for each row of `frame`.

    >>> evaluate_formula(pd.DataFrame({"a": [1, 4]}), '"high" if sqrt(a) > 1 else "low"').tolist()
    ['low', 'high']
    """
    evaluator = _Evaluator(frame)
    try:
        tree = ast.parse(formula.strip(), mode="eval")
        with np.errstate(all="ignore"):
            return evaluator.broadcast(evaluator.eval(formula, tree.body))
    except SyntaxError as error:
        raise InputError(f"`formula` has a syntax error: {error.msg}.", _SYNTAX_REMEDY) from error
    except (InvalidExpression, KeyError, RecursionError, MemoryError) as error:
        raise InputError("`formula` uses unsupported syntax.", _SYNTAX_REMEDY) from error
    except (TypeError, ValueError, AttributeError, ArithmeticError, NotImplementedError) as error:
        remedy = "Check each function's arguments, and that text and numbers are not mixed."
        raise InputError(f"`formula` cannot be evaluated ({error!s:.100}).", remedy) from error
