"""Every block of a page is in its Markdown or in the record, or else the gate says so."""

import re
from random import Random

import pytest

from docsrag import api
from docsrag.convert import dom, rules
from tests import fixtures

URL = "https://docs.example.org/a/page"
OPENING = "<h1>Sessions</h1><p>A session keeps a person signed in between visits.</p>"
TABLE = "<table><tr><td>Plan<td>Keys<tr><td>Free<td>Ten</table>"


def with_rule(monkeypatch, rule, place=0):
    monkeypatch.setattr(rules, "RULES", (*rules.RULES[:place], rule, *rules.RULES[place:]))


@pytest.mark.parametrize("path", fixtures.INPUTS, ids=lambda path: path.name)
def test_no_fixture_loses_a_word(path):
    document = fixtures.convert(path)
    assert document.passed and document.scores["evidence_coverage"] == 1


def test_the_scores_show_a_rule_that_silently_drops_a_block():
    """A block that would have gone anyway, such as an item of a menu, is no sabotage."""
    random, shown, trials = Random(7), 0, 0
    sound = {path: fixtures.convert(path).markdown for path in fixtures.INPUTS}

    def sabotage(content):
        blocks = content.root.iterdescendants(random.choice(["li", "td", "pre", "p"]))
        # A rule's own label, such as a callout's "Warning", is none of the page's blocks.
        own = [block for block in blocks if block.tag != "p" or block.find("strong") is None]
        if worded := [block for block in own if re.search(r"[^\W_]", dom.text(block))]:
            dom.drop(random.choice(worded))

    while trials < 300:
        path = random.choice(fixtures.INPUTS)
        with pytest.MonkeyPatch.context() as patch:
            with_rule(patch, sabotage, random.randrange(len(rules.RULES) + 1))
            try:
                document = fixtures.convert(path)
            except api.PageError:  # nothing was left
                continue
        if len(document.markdown) < len(sound[path]):
            trials += 1
            shown += document.scores["evidence_coverage"] < 1 and not document.passed
    assert shown >= 297


@pytest.mark.parametrize(
    ("text", "content_type"),
    [
        (f"{OPENING}<ul><li>visits<li>Other</ul>", "text/html"),
        ("# Sessions\n\nIt lasts between visits.\n\n- visits\n- Other", "text/markdown"),
        ("Sessions\n========\n\nIt lasts between visits.\n\n- visits\n- Other", "text/x-rst"),
    ],
)
def test_a_lost_item_is_named_though_its_word_stands_elsewhere(monkeypatch, text, content_type):
    with_rule(monkeypatch, lambda content: dom.drop(dom.first(content.root, "li")))
    document = api.convert(text, URL, content_type=content_type)
    assert (document.passed, document.reasons) == (False, ["LIST_DAMAGED", "TEXT_DROPPED"])
    told = api.explain(text, URL, content_type=content_type)
    assert "Lost, wholly or in part:\n    visits\n\n" in told


def test_one_word_of_a_long_page_lowers_the_score(monkeypatch):
    with_rule(monkeypatch, lambda content: dom.drop(dom.first(content.root, "li")))
    document = api.convert(OPENING * 1000 + "<ul><li>Delete</ul>", URL)
    assert document.scores["evidence_coverage"] == 0.999


@pytest.mark.parametrize(
    ("html", "stays"),
    [
        ("<p>Never share a session.</p>", True),
        ("<span>Tokens are kept for a week after the last visit.</span>", True),
        ("<p>合言葉は一週間で無効になります。</p>", True),
        ("<pre>kill()</pre>", True),
        (TABLE, True),
        ("<footer><p>Sessions end on the last day of May.</p></footer>", True),
        ("<a href=/a>Oil</a> <a href=/b>Gas</a>", False),
        ("<p>Was this page helpful to you today?</p>", False),
        ("<nav><p>Use the arrow keys to turn the page.</p></nav>", False),
    ],
)
def test_no_rule_can_remove_an_authors_sentence_code_or_table(monkeypatch, html, stays):
    with_rule(monkeypatch, lambda content: content.remove(content.ids["x"], "a guess"))
    page = f"<main>{OPENING}<div id=x>{html}</div></main>"
    document, told = api.convert(page, URL), api.explain(page, URL)
    assert document.markdown.endswith("between visits.") != stays and document.passed
    assert ("Kept, though it looks like a guess:" if stays else "Removed as a guess:") in told


def test_words_that_markup_splits_or_joins_are_no_loss():
    html = f"{OPENING}<p><span>ses</span><span>sion</span> to<wbr>ken co&shy;okie a<br>b</p>"
    document = api.convert(html, URL)
    assert document.passed and "session token cookie a  \nb" in document.markdown


def test_remove_css_sees_the_spans_of_highlighted_code():
    code = '<div class="highlight"><pre><span class="gp">&gt;&gt;&gt; </span><span class="n">go</span></pre></div>'
    assert api.convert(OPENING + code, URL, remove_css=".gp").markdown.endswith("```\ngo\n```")


def test_a_long_block_that_is_only_inspected_keeps_its_list():
    items = "".join(f'<li>"key_{n}": "value {n}",</li>' for n in range(200))
    assert '"key_199"' in api.convert(f"{OPENING}<pre>{{<ul>{items}</ul>}}</pre>", URL).markdown
