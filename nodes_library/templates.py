"""Fills in Liquid templates. A value is written once and never read as a template itself."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from io import StringIO
from typing import Any, TextIO, cast

import regex
from liquid import BoundTemplate, Environment, Node, RenderContext, Undefined
from liquid.builtin.expressions import _tokenize
from liquid.builtin.expressions.primitive import RangeLiteral
from liquid.builtin.output import Output, OutputNode
from liquid.builtin.tags.echo_tag import EchoNode, EchoTag
from liquid.exceptions import LiquidError, ResourceLimitError
from liquid.output import LimitedStringIO

from nodes_library import limits
from nodes_library.errors import StepError
from nodes_library.values import as_text, shorten

Escape = Callable[[str, str], str]
"""Takes a value's text and what is written so far, and returns the text to write."""

KEYWORDS = _tokenize._keywords
OWN_NAMES = frozenset({"now", "today"})
"""Names that Liquid supplies itself."""

# The `\w` of `re` leaves out vowel signs, without which most names in Indic scripts and Thai cannot be written.
_tokenize._RE = cast(Any, regex.compile(_tokenize._RE.pattern, regex.DOTALL))


class _Escaping(LimitedStringIO):
    escape: Escape


class _JsonOutput(OutputNode):
    def render_to_output(self, context: RenderContext, buffer: TextIO) -> int:
        text = as_text(_plain(self.expression.evaluate(context)))
        return buffer.write(buffer.escape(text, buffer.getvalue()) if isinstance(buffer, _Escaping) else text)


class _OutputTag(Output):
    node_class = _JsonOutput


class _JsonEcho(_JsonOutput, EchoNode):
    pass


class _EchoTag(EchoTag):
    node_class = _JsonEcho


class _ShortRange(RangeLiteral):
    __slots__ = ()

    def _make_range(self, start: Any, stop: Any) -> range:
        numbers = super()._make_range(start, stop)
        if numbers.stop - numbers.start > limits.ITEMS:
            raise StepError(f"A range can hold at most {limits.ITEMS:,} numbers. Make it shorter.", final=True)
        return numbers


class _Liquid(Environment):
    loop_iteration_limit = 10 * limits.ITEMS
    local_namespace_limit = 4 * limits.OUTPUT_BYTES
    output_stream_limit = limits.OUTPUT_BYTES


def _on_text(text_filter: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *values: text_filter(*(as_text(v) if isinstance(v, dict | list | bool) else v for v in values))


def _environment() -> Environment:
    liquid = _Liquid()
    liquid.add_tag(_OutputTag)
    liquid.add_tag(_EchoTag)
    # There are no files to include, and the other two would write values past the escaping.
    for tag in ("include", "render", "cycle", "ifchanged"):
        del liquid.tags[tag]
    # Left alone, text filters write objects the way Python does.
    for name in ("append", "prepend", "upcase", "downcase", "replace", "remove", "strip", "truncate", "truncatewords"):
        liquid.add_filter(name, _on_text(liquid.filters[name]))
    liquid.add_filter("json", lambda value: as_text([_plain(value)])[1:-1])
    liquid.add_filter("join", _join)
    return liquid


def _join(values: Any, separator: Any = " ") -> str:
    values = _plain(values)
    return as_text(_plain(separator)).join(map(as_text, values)) if isinstance(values, list) else as_text(values)


def _plain(value: Any) -> Any:
    """Liquid's own kinds of value as JSON."""
    if isinstance(value, Undefined):
        return ""
    if value is None or isinstance(value, str | int | float | list | dict):
        return value
    return list(value) if isinstance(value, range | tuple) else str(value)


_LIQUID = _environment()


def _is_plain(template: str) -> bool:
    return "{{" not in template and "{%" not in template


@lru_cache(maxsize=8192)
def _parse(template: str) -> BoundTemplate:
    parsed = _LIQUID.from_string(template)
    # Liquid limits loops but not a range that goes into a filter, and has no hook for its expressions.
    context, pending = RenderContext(parsed), list[Any](parsed.nodes)
    for part in pending:
        if isinstance(part, RangeLiteral):
            part.__class__ = _ShortRange
        if isinstance(part, Node):
            pending += [*part.children(context, include_partials=False), *part.expressions()]
        else:
            pending += part.children()
    return parsed


@contextmanager
def _explained(template: str) -> Iterator[None]:
    try:
        yield
    except ResourceLimitError:
        limit = f"{limits.OUTPUT_BYTES // limits.MB} MB of text or {_Liquid.loop_iteration_limit:,} loop turns"
        raise StepError(f"The text grows past the limit of {limit}. Make it smaller.", final=True) from None
    except LiquidError as error:
        cure = "Write names as {{ name }}, and put braces that are only text between {% raw %} and {% endraw %}."
        raise StepError(f'"{shorten(template)}" cannot be filled in: {error.message}. {cure}', final=True) from None


def render(template: str, names: Mapping[str, Any], escape: Escape | None = None) -> str:
    """The filled text. Objects and lists are written as JSON."""
    if _is_plain(template):
        return template
    with _explained(template):
        parsed = _parse(template)
        buffer: StringIO = (_Escaping if escape else LimitedStringIO)(limit=limits.OUTPUT_BYTES, newline="")
        if escape:
            cast(_Escaping, buffer).escape = escape
        parsed.render_with_context(_context(parsed, names), buffer)
        return buffer.getvalue()


def _context(parsed: BoundTemplate, names: Mapping[str, Any]) -> RenderContext:
    # `BoundTemplate.render` would copy and count `names`, which looks up every step of the flow.
    return RenderContext(parsed, globals=names)


def is_lone(template: str) -> bool:
    """Whether the template is one `{{ … }}` and nothing else."""
    if not (template.startswith("{{") and template.endswith("}}")):
        return False
    with _explained(template):
        nodes = _parse(template).nodes
    return len(nodes) == 1 and isinstance(nodes[0], OutputNode)


def fill(value: Any, names: Mapping[str, Any]) -> Any:
    """Fill in a template, or every text inside a list or object. A lone `{{ name }}` keeps its type."""

    def one(template: str) -> Any:
        if not is_lone(template):
            return render(template, names)
        with _explained(template):
            parsed = _parse(template)
            return _plain(cast(OutputNode, parsed.nodes[0]).expression.evaluate(_context(parsed, names)))

    return map_texts(value, one)


def map_texts(value: Any, change: Callable[[str], Any]) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list):
        return [map_texts(item, change) for item in value]
    if isinstance(value, dict):
        return {key: map_texts(item, change) for key, item in value.items()}
    return value


@dataclass(frozen=True)
class Reference:
    """A place where a template or snippet reads a name."""

    name: str
    part: str | None = None
    """`city` in `{{ inputs.city }}`."""
    index: int = 0


@lru_cache(maxsize=8192)
def references(template: str) -> tuple[Reference, ...]:
    """The outside names that a template reads. Raises `StepError` if it is not valid."""
    if _is_plain(template):
        return ()
    with _explained(template):
        analysis = _parse(template).analyze(include_partials=False)
    if unknown := sorted(set(analysis.filters) - set(_LIQUID.filters)):
        raise StepError(f"There is no filter '{unknown[0]}'. Use one of Liquid's, such as upcase, join or default.")
    found = []
    for name, variables in analysis.globals.items():
        for variable in variables:
            part = variable.segments[1] if len(variable.segments) > 1 else None
            found.append(Reference(name, part if isinstance(part, str) else None, variable.span.index))
    return tuple(sorted(found, key=lambda reference: reference.index))
