"""Finds where a Python snippet gives its result: a `return`, or its last expression or assignment."""

import ast
from collections.abc import Iterator
from itertools import accumulate

FINISH = "_flowloom_finish"

PRELUDE = f"""
import json as _flowloom_json
def {FINISH}(value, dumps=_flowloom_json.dumps, type=type, list=list, sorted=sorted, float=float, error=TypeError):
    def plain(item):
        kind = type(item).__name__.split(".")[-1]
        if kind in ("datetime", "date", "time"):
            return item.isoformat()
        if kind in ("Decimal", "Fraction"):
            return float(item)
        if kind in ("set", "frozenset"):
            return sorted(item, key=lambda member: (type(member).__name__ == "str", member))
        try:
            return list(item)
        except error:
            raise error("the result holds a " + kind + ", but it must be text, a number, a list or a dict")
    return dumps(value, default=plain, ensure_ascii=False, allow_nan=False)
"""
"""Runs first, in the sandbox, so that turning a result into JSON is under the same limits as the snippet.

Built-ins are bound as defaults because a snippet or a step may reuse their names.
"""

NO_RESULT = "The code gives no result. End it with a line that is just the value to pass on, such as: total"


def problem(source: str) -> str | None:
    """Why the snippet cannot give a result, if that shows without running it."""
    try:
        tree = ast.parse(source)
    except SyntaxError as error:
        place = f" on line {error.lineno}" if error.lineno else ""
        return f"The code has a mistake{place}: {error.msg}."
    except (ValueError, RecursionError, MemoryError):
        return "The code cannot be read as Python. It is nested too deeply or holds a null character."
    prints = any(isinstance(node, ast.Name) and node.id == "print" for node in ast.walk(tree))
    if prints or any(_returns(tree)) or any(_endings(tree.body)):
        return None
    if tree.body and isinstance(last := tree.body[-1], ast.FunctionDef):
        return f"The code defines {last.name} but never calls it. Add a last line such as: {last.name}(...)"
    return NO_RESULT


def finishing(source: str) -> str:
    """The snippet, on the same lines, returning its result as JSON text."""
    source = source.replace("\r\n", "\n").replace("\r", "\n")
    tree, data = ast.parse(source), source.encode()
    starts = [0, *accumulate(len(line) + 1 for line in data.split(b"\n"))]
    insertions: list[tuple[int, str]] = []

    def around(node: ast.stmt | ast.expr, before: str, after: str) -> None:
        assert node.end_lineno is not None and node.end_col_offset is not None
        insertions.append((starts[node.lineno - 1] + node.col_offset, before))
        insertions.append((starts[node.end_lineno - 1] + node.end_col_offset, after))

    for leaving in _returns(tree):
        if leaving.value:
            around(leaving.value, f" {FINISH}((", "))")
        else:
            around(leaving, "", " 'null'")
    for ending, variable in _endings(tree.body):
        if variable:
            around(ending, "", f"; return {FINISH}({variable})")
        else:
            around(ending, f"return {FINISH}((", "))")
    pieces, done = [], 0
    for place, text in sorted(insertions, key=lambda insertion: insertion[0]):
        pieces += [data[done:place].decode(), text]
        done = place
    return "".join(pieces) + data[done:].decode()


def _returns(node: ast.AST) -> Iterator[ast.Return]:
    """The `return` statements outside any function."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Return):
            yield child
        elif not isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.expr):
            yield from _returns(child)


def _endings(body: list[ast.stmt]) -> Iterator[tuple[ast.stmt, str]]:
    """The statements that can come last and have a value, each with the variable that it assigns, if any."""
    match last := body[-1] if body else None:
        case ast.Expr():
            yield last, ""
        case ast.Assign(targets=[target, *_]) | ast.AugAssign(target=target) | ast.AnnAssign(target=target):
            while isinstance(target, ast.Subscript | ast.Attribute):
                target = target.value
            yield last, ast.unparse(target)
        case ast.If():
            yield from _endings(last.body)
            yield from _endings(last.orelse)
        case ast.Try():
            for block in [last.orelse or last.body, *(handler.body for handler in last.handlers)]:
                yield from _endings(block)
        case ast.Match():
            for case in last.cases:
                yield from _endings(case.body)
