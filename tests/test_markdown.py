"""One dialect's syntax does no harm to the text around it."""

import pytest

from docsrag import api

URL = "https://docs.example.org/a/page"
CODE = "```\n# copy it\ncp __init__.py lamp\n```"
INDENTED_CODE = "    # copy it\n    cp __init__.py lamp"


def converted(text):
    document = api.convert(text, URL, content_type="text/markdown")
    assert document.passed
    return document.markdown


@pytest.mark.parametrize(
    "other",
    [
        "Run[^1].\n\n[^1]: As root.",
        "<details><summary>More</summary>\n\nText.\n\n</details>",
        '<div align="center">\n\n    <b>Lamp</b>\n\n</div>',
        "!!! note\n    Text.",
        ":::tip\nText.\n:::",
        "{% hint %}\nText.\n{% endhint %}",
        "Term\n: Text.",
    ],
)
def test_indented_code_stays_code_beside_what_nests_by_indentation(other):
    markdown = converted(f"Do this:\n\n{INDENTED_CODE}\n\n{other}\n\nThen:\n\n{INDENTED_CODE}")
    assert markdown.count(CODE) == markdown.count("```") / 2 == 2


@pytest.mark.parametrize(
    "name",
    ["source", "title", "script", "style", "table", "p", "img", "a", "code", "select", "Key"],
)
@pytest.mark.parametrize(
    "place", ["Run it on {} first.", "{} is what to run.", "- Name a {}, too."]
)
def test_a_placeholder_that_is_named_like_an_element_is_a_word(name, place):
    closed_elsewhere = f"```html\n<{name}>x</{name}>\n```"
    text = f"{place.format(f'<{name}>')}\n\n{closed_elsewhere}"
    assert converted(text) == text.replace(f"<{name}>", rf"\<{name}>", 1)


@pytest.mark.parametrize(
    ("text", "markdown"),
    [
        ("Write\nexport default before it,\n    always.", "Write export default before it, always."),
        ("export default is a keyword.", "export default is a keyword."),
        ("export const a = {\n  b: 1,\n\n  c: 2,\n};\nText.", "Text."),
        ("Free[^tier-1].\n\n[^tier-1]: Daily", "Free[^tier-1].\n\n[^tier-1]: Daily"),
        (":::{code-block} python\n:caption: a.py\nif a:\n    f(*x, *y)\n:::", "**a.py**\n\n```python\nif a:\n    f(*x, *y)\n```"),
        ("```{note}\n:class: wide\nMind *this*.\n```", "> **Note**\n>\n> Mind *this*."),
        ('```js [[1, 5, "state"]]\nuse()\n```', "```js\nuse()\n```"),
        ("```js [pages/[id].js]\nuse()\n```", "**pages/[id].js**\n\n```js\nuse()\n```"),
        ("---\n\n# Oven\n\nWarning: unplug it.\n\n---\n\nWipe it.", "# Oven\n\nWarning: unplug it.\n\n---\n\nWipe it."),
        ("| a | b |\n|---|---|\n| 1 | 2 | 3 |", "| a | b |\n| --- | --- |\n| 1 | 2 \\| 3 |"),
        ("<Steps>\n      Do:\n      - One\n      - Two\n</Steps>", "Do:\n\n- One\n- Two"),
        ('<Gate reason="Only owners may open this page." />', "Only owners may open this page."),
        ("<!-- a -->**Bold** {/* b */}text", "**Bold** text"),
        ("$$\na\n- b\n$$", "$$a - b$$"),
    ],
)  # fmt: skip
def test_syntax(text, markdown):
    assert converted(text) == markdown


def test_an_anchor_keeps_the_marks_of_its_script():
    document = api.convert("# T\n\n## स्थापना करें\n\nText.", URL, content_type="text/markdown")
    assert document.sections[-1].anchor == "स्थापना-करें"


def test_a_text_that_nests_too_deeply_is_refused_and_not_cut():
    with pytest.raises(api.PageError, match="TOO_COMPLEX"):
        converted("> " * 400 + "deep")
