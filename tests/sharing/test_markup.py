from html.parser import HTMLParser

from hypothesis import given
from hypothesis import strategies as st

from flowloom.server.visitors.markup import as_html

PIECES = [
    "<script>",
    "<img src=x onerror=a>",
    "![a](http://x.example/a)",
    "[a](javascript:a)",
    "[a](",
    "http://x",
    '"',
    ")",
    "\n",
    "`",
    "<",
    ">",
    " onclick=a",
    "*",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
VALUES = st.recursive(TEXTS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXTS, inner, max_size=2))
HARMLESS = {"p", "br", "a", "em", "strong", "code", "pre", "ul", "ol", "li", "dl", "dt", "dd", "blockquote", "hr"}


class Checker(HTMLParser):
    def handle_starttag(self, tag, attributes):
        assert tag in HARMLESS
        assert {name for name, _ in attributes} <= {"href", "target", "rel", "class"}
        assert not dict(attributes).get("href", "").startswith("javascript:")


@given(VALUES)
def test_nothing_that_a_flow_says_runs_or_loads(value):
    Checker().feed(str(as_html(value)))


def test_markdown_is_formatted_and_a_long_text_is_kept_whole():
    assert as_html({"a<": "**b** [c](https://x.example/?a&b)"}) == (
        '<dl><dt>a&lt;</dt><dd><p><strong>b</strong> <a href="https://x.example/?a&amp;b" target="_blank" '
        'rel="noopener noreferrer">c</a></p>\n</dd></dl>'
    )
    assert as_html("<" * 200_000).count("&lt;") == 200_000
