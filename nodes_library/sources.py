"""Finds the templates and snippets in a step's settings, and the names that they read."""

import ast
import builtins
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import Any, get_args

from pydantic import BaseModel

from nodes_library.settings import Holds
from nodes_library.templates import map_texts

Change = Callable[[str, Holds, str], str]
"""Takes a text, its language and the top-level setting that holds it."""


@cache
def _holders(model: type[BaseModel]) -> dict[str, Holds | type[BaseModel]]:
    found = {}
    for name, field in model.model_fields.items():
        if (inside := _inside([*field.metadata, field.annotation])) not in (None, Holds.STEPS):
            found[field.alias or name] = inside
    return found


def _inside(annotations: Any) -> Any:
    for annotation in annotations:
        if isinstance(annotation, Holds) or (isinstance(annotation, type) and issubclass(annotation, BaseModel)):
            return annotation
        if found := _inside(get_args(annotation)):
            return found
    return None


def map_sources(model: type[BaseModel], settings: Any, change: Change, top: str = "") -> Any:
    """A copy of plain settings with each template and snippet changed. Inner steps and unknown fields stay."""
    if isinstance(settings, list):
        return [map_sources(model, item, change, top) for item in settings]
    if not isinstance(settings, dict):
        return settings
    changed = dict(settings)
    for name, inside in _holders(model).items():
        if name not in settings:
            continue
        if isinstance(inside, Holds):
            changed[name] = _map_field(settings[name], inside, top or name, change)
        else:
            changed[name] = map_sources(inside, settings[name], change, top or name)
    return changed


def _map_field(value: Any, language: Holds, field: str, change: Change) -> Any:
    return map_texts(value, lambda text: change(text, language, field))


def sources(model: type[BaseModel], settings: dict[str, Any]) -> list[tuple[str, Holds, str]]:
    """Each template and snippet, with its language and setting."""
    found = []

    def note(text: str, language: Holds, field: str) -> str:
        found.append((text, language, field))
        return text

    map_sources(model, settings, note)
    return found


_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def _bound(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            yield node.id
        elif isinstance(node, ast.arg):
            yield node.arg
        elif isinstance(node, ast.alias):
            yield (node.asname or node.name).partition(".")[0]
        elif isinstance(name := getattr(node, "name", None), str):
            yield name


def _outer_names(node: ast.AST, hidden: frozenset[str]) -> Iterator[ast.Name]:
    if isinstance(node, ast.Name) and node.id not in hidden:
        yield node
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, _SCOPES):
        hidden |= set(_bound(node))
    elif isinstance(node, _COMPREHENSIONS):
        first = node.generators[0]
        yield from _outer_names(first.iter, hidden)
        children = [child for child in children if child is not first] + list(first.ifs)
        hidden |= {name for loop in node.generators for name in _bound(loop.target)}
    elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
        # A value is never called, so `round(x)` means Python's function even inside a repeat.
        children.remove(node.func)
    for child in children:
        yield from _outer_names(child, hidden)


@lru_cache(maxsize=1024)
def python_uses(source: str) -> tuple[ast.Name, ...]:
    """Where a snippet uses a top-level variable. A snippet that does not parse uses none."""
    try:
        return tuple(_outer_names(ast.parse(source), frozenset()))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ()


def python_names(source: str) -> set[str]:
    """The names that a snippet may read from outside. It includes its own variables, which may start from one."""
    return {use.id for use in python_uses(source)}


def python_needs(source: str) -> set[str]:
    """The names that a snippet cannot run without."""
    names = python_names(source) - set(dir(builtins))
    return names - set(_bound(ast.parse(source))) if names else names
