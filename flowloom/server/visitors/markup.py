"""What a flow said, as HTML that runs nothing and loads nothing."""

import json
from typing import Any

from markupsafe import Markup

from flowloom.prose import prose_html
from nodes_library.values import as_text

_LONGEST_FORMATTED = 100_000
_DEEPEST_FORMATTED = 5


def as_html(value: Any, depth: int = 0) -> Markup:
    """Text is Markdown, without HTML and images. An object is a list of its fields."""
    if depth > _DEEPEST_FORMATTED or len(as_text(value)) > _LONGEST_FORMATTED:
        return Markup('<p class="plain">{}</p>').format(as_text(value))
    if isinstance(value, dict) and value:
        fields = (Markup("<dt>{}</dt><dd>{}</dd>").format(key, as_html(item, depth + 1)) for key, item in value.items())
        return Markup("<dl>{}</dl>").format(Markup().join(fields))
    if isinstance(value, list) and value:
        items = (Markup("<li>{}</li>").format(as_html(item, depth + 1)) for item in value)
        return Markup("<ol>{}</ol>").format(Markup().join(items))
    return Markup(prose_html(value if isinstance(value, str) else json.dumps(value)))
