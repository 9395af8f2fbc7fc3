"""Draws a flow's shape as a small SVG picture, left to right."""

from dataclasses import dataclass
from html import escape

from builder.outline import Place
from builder.plan import Plan
from nodes_library.values import shorten

_COLOURS = {"model": "#7c4dd6", "logic": "#a86200", "action": "#2563eb", "text": "#0b7f85", "people": "#be3a82"}
"""The hues of the canvas, dark enough for white letters."""
_LINE = 'fill="none" stroke="#8b91a5" stroke-width="1.5"'
_GAP, _ROW_GAP, _CARD_HEIGHT, _LETTER = 16, 8, 26, 6.6


@dataclass(frozen=True)
class _Figure:
    """Drawn from x = 0, and centred on y = 0, where its line comes in and goes out."""

    width: float
    height: float
    svg: str

    def at(self, x: float, y: float) -> str:
        return f'<g transform="translate({x:g} {y:g})">{self.svg}</g>'


def sketch(plan: Plan) -> str:
    dot = _Figure(8, 8, '<circle cx="4" r="4" fill="#8b91a5"/>')
    whole = _row([dot, *(_step(plan, place) for place in plan.chain), dot])
    width, height = whole.width + 4, whole.height + 4
    size = f'width="{width:g}" height="{height:g}" viewBox="0 0 {width:g} {height:g}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} '
        f'font-family="system-ui, sans-serif" font-size="12" text-anchor="middle">{whole.at(2, height / 2)}</svg>'
    )


def _row(figures: list[_Figure]) -> _Figure:
    x = 0.0
    parts: list[str] = []
    for figure in figures:
        if parts:
            parts.append(f'<path d="M{x:g} 0h{_GAP}" {_LINE}/>')
            x += _GAP
        parts.append(figure.at(x, 0))
        x += figure.width
    return _Figure(x, max((figure.height for figure in figures), default=_ROW_GAP), "".join(parts))


def _step(plan: Plan, place: Place) -> _Figure:
    rows = [_row([_step(plan, inner) for inner in chain]) for chain in place.chains.values()]
    if place.type == "parallel":
        router = _Figure(18, 18, f'<path d="M0 0l9 -9l9 9l-9 9z" fill="{_COLOURS["logic"]}"/>')
        return _row([router, _fan(rows)]) if place.data.get("router") else _fan(rows)
    if rows:
        return _frame(_row(rows), "↻ repeat" if place.type == "repeat" else "for each")
    label = shorten(place.id, 14)
    width = len(label) * _LETTER + 16
    colour = _COLOURS[plan.nodes[place].entry().kind]
    box = f'<rect y="-13" width="{width:g}" height="{_CARD_HEIGHT}" rx="7" fill="{colour}"/>'
    return _Figure(width, _CARD_HEIGHT, f'{box}<text x="{width / 2:g}" y="4" fill="#fff">{escape(label)}</text>')


def _fan(rows: list[_Figure]) -> _Figure:
    inner = max(row.width for row in rows)
    height = sum(row.height + _ROW_GAP for row in rows) - _ROW_GAP
    top, parts, bend = -height / 2, [], _GAP / 2
    for row in rows:
        y, x = top + row.height / 2, _GAP + (inner - row.width) / 2
        out = f"M{x + row.width:g} {y:g}H{_GAP + inner:g}c{bend} 0 {bend} {-y:g} {_GAP} {-y:g}"
        parts += [f'<path d="M0 0c{bend} 0 {bend} {y:g} {_GAP} {y:g}H{x:g}{out}" {_LINE}/>', row.at(x, y)]
        top += row.height + _ROW_GAP
    return _Figure(inner + 2 * _GAP, height, "".join(parts))


def _frame(inner: _Figure, label: str) -> _Figure:
    width, height = inner.width + _GAP, inner.height + 40
    frame = (
        f'<rect y="{-height / 2:g}" width="{width:g}" height="{height:g}" rx="10" stroke-dasharray="4 3" {_LINE}/>'
        f'<text x="{width / 2:g}" y="{14 - height / 2:g}" fill="#8b91a5">{label}</text>'
        f'<path d="M0 0h{_GAP / 2}M{width:g} 0h{-_GAP / 2}" {_LINE}/>'
    )
    return _Figure(width, height, frame + inner.at(_GAP / 2, 0))
