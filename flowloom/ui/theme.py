"""Flowloom's colours and type, as Streamlit options, and the style sheet and script for what those cannot set."""

from functools import cache
from pathlib import Path

STATIC = Path(__file__).with_name("static")

_LIGHT = {
    "primaryColor": "#5b54e6",
    "backgroundColor": "#ffffff",
    "secondaryBackgroundColor": "#f5f6fa",
    "textColor": "#1b1e2b",
    "borderColor": "#dfe2ec",
    "linkColor": "#4a43d0",
}
_DARK = {
    "primaryColor": "#675ff0",
    "backgroundColor": "#12141c",
    "secondaryBackgroundColor": "#1c1f2b",
    "textColor": "#e8eaf2",
    "borderColor": "#2e3344",
    "linkColor": "#aba6ff",
}

THEME = {
    "theme.baseFontSize": 14,
    "theme.baseRadius": "8px",
    "theme.showWidgetBorder": True,
    "theme.headingFontSizes": ["26px", "21px", "18px", "16px", "15px", "14px"],
    **{f"theme.light.{name}": colour for name, colour in _LIGHT.items()},
    **{f"theme.dark.{name}": colour for name, colour in _DARK.items()},
}


@cache
def style_sheet() -> str:
    return "<style>" + "".join(path.read_text("utf-8") for path in sorted(STATIC.glob("*.css"))) + "</style>"


@cache
def page_script() -> str:
    return f"<script>{(STATIC / 'presses.js').read_text('utf-8')}</script>"
