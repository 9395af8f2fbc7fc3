"""Markdown from people and models, as HTML that runs nothing and loads nothing."""

from html import escape
from typing import Any

from markdown_it import MarkdownIt


def _link(_: Any, tokens: Any, index: int, *__: Any) -> str:
    return _anchor(tokens[index].attrs["href"])


def _picture(_: Any, tokens: Any, index: int, *__: Any) -> str:
    """A picture is only linked to, since loading it would tell its host who is reading."""
    return f"{_anchor(tokens[index].attrs['src'])}Open the picture: {escape(tokens[index].content or 'picture')}</a>"


def _anchor(address: str) -> str:
    return f'<a href="{escape(address)}" target="_blank" rel="noopener noreferrer">'


_MARKDOWN = MarkdownIt("js-default", {"breaks": True})
_MARKDOWN.add_render_rule("link_open", _link)
_MARKDOWN.add_render_rule("image", _picture)


def prose_html(text: str) -> str:
    return str(_MARKDOWN.render(text))
