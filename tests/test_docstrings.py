"""`::: name` and Sphinx's `auto*` directives, and the references between pages."""

from tests.projects import BASE, MKDOCS, SPHINX, anchors, page_text, read_project

PACKAGE = {
    "src/kiln/__init__.py": '"""Fires pots."""\nfrom .oven import *\nfrom .oven import Oven as Oven\nfrom ._tools import light as oven\nfrom starlette import Request\n__all__ = ["Oven", "fire"]\n',
    "src/kiln/_tools.py": "def light(): ...",
    "src/kiln/oven.py": '''
class Base:
    def open(self):
        """Opens the door."""

    def cool(self):
        """Lets it cool."""

class Oven(Base):
    """Holds heat.

    Attributes:
        size (int): In litres.
    """

    #: The most that it takes.
    limit: int = 300

    def __init__(self, heat: int = 200, /, *, fan=False): ...

    def open(self): ...

    async def bake(self, tray: "Tray") -> bool:
        """Bakes one tray.

        Args:
            tray: What to bake,
                at any size.
        """

    def _secret(self):
        """Private."""

    def undocumented(self): ...

def fire(pot: Annotated[str, Doc("Which pot.")]):
    """Fires a pot.

    ## Example

    >>> fire("vase")
    """
''',
}


def test_mkdocstrings(crawl):
    pages = {
        "docs/api.md": "# API\n\n::: kiln.Oven\n\n::: kiln.fire\n",
        "docs/some.md": "# Some\n\n::: kiln.oven.Oven\n\n    options:\n      members: [cool]\n",
        "docs/one.md": "# One\n\n::: kiln.oven.Oven\n    options:\n      members: [bake]\n",
        "docs/use.md": "# Use\n\nAn [oven][kiln.Oven], [`kiln.fire`][] and a [`Path`][pathlib.Path]; a[0][1].",
    }
    result = read_project(crawl, MKDOCS | PACKAGE | pages)
    text = page_text(result, "api/")
    names = ["kiln.Oven", "kiln.Oven.limit", "kiln.Oven.open", "kiln.Oven.bake", "kiln.fire"]
    assert [anchor for anchor in anchors(result, "api/") if "." in anchor] == names
    assert "```python\nclass Oven(heat: int = 200, /, *, fan=False)\n```\n\nHolds heat." in text
    assert "limit: int = 300\n```\n\nThe most that it takes." in text and "Opens the door." in text
    assert "**Args:**\n\n- `tray`: What to bake, at any size." in text and "Private" not in text
    assert text.endswith(
        'fire(pot: str)\n```\n\nFires a pot.\n\n**Parameters:**\n\n- `pot`: Which pot.\n\n### Example\n\n```pycon\n>>> fire("vase")\n```'
    )
    assert anchors(result, "some/")[-1:] == ["kiln.oven.Oven.cool"]
    assert anchors(result, "one/")[-1:] == ["kiln.oven.Oven.bake"]
    expected = f"An [oven]({BASE}api/#kiln.Oven), [`kiln.fire`]({BASE}api/#kiln.fire) and a `Path`; a[0][1]."
    assert page_text(result, "use/").replace("\\", "").endswith(expected)


def test_autodoc(crawl):
    pages = {
        "docs/api.rst": "API\n===\n\n.. module:: kiln\n\n.. autoclass:: Oven\n   :members:\n   :inherited-members:\n   :exclude-members: open\n\n   Mind the door.\n\n.. _hot:\n\nHot\n---\n\nVery.\n",
        "docs/use.rst": "Use\n===\n\nSee :class:`~kiln.Oven`, :meth:`.Oven.bake`, :class:`_ov.Oven`, :ref:`hot`, :doc:`api` and :func:`os.stat`.",
        "docs/myst.md": "# MyST\n\nSee {class}`kiln.Oven`, {ref}`this <hot>` and [](hot).",
    }
    result = read_project(crawl, SPHINX | PACKAGE | pages)
    # The directive's own text follows the docstring's attribute, and is the class's again.
    names = ["", ".size", "", ".limit", ".bake", ".cool"]
    assert anchors(result, "api.html") == [*(f"kiln.Oven{name}" for name in names), "hot"]
    text = page_text(result, "api.html")
    assert "async bake(tray: Tray) -> bool" in text and "Mind the door." in text
    api = f"{BASE}api.html"
    assert page_text(result, "use.html").endswith(
        f"See [`Oven`]({api}#kiln.Oven), [`Oven.bake()`]({api}#kiln.Oven.bake), [`Oven`]({api}#kiln.Oven), [Hot]({api}#hot), [API]({api}) and `os.stat()`."
    )
    assert page_text(result, "myst.html").endswith(
        f"See [`kiln.Oven`]({api}#kiln.Oven), [this]({api}#hot) and [Hot]({api}#hot)."
    )


def test_mysts_current_module_and_another_package_of_the_monorepo(crawl):
    files = {
        "docs/api.md": "# API\n\n```{currentmodule} core\n```\n\n```{eval-rst}\n.. autofunction:: f\n```",
        "kiln-core/pyproject.toml": "",
        "kiln-core/python/core.pyi": '@overload\ndef f(a: int):\n    """From a stub."""',
    }
    text = page_text(read_project(crawl, SPHINX | files), "api.html")
    assert text.endswith("## core.f\n\n```python\nf(a: int)\n```\n\nFrom a stub.")


def test_an_object_that_is_not_in_the_project_is_said_to_be_missing(crawl):
    files = {
        "docs/api.md": "# API\n\n::: kiln.Request\n\n::: broken.f\n\n::: loop.a\n",
        "broken.py": "def f(:",
        "loop.py": "from loop import b as a\nfrom loop import a as b\n",
    }
    result = read_project(crawl, MKDOCS | PACKAGE | files)
    assert page_text(result, "api/").count("Not included") == 3
    assert result.outcomes["/api/"]["reasons"] == ["INCLUDE_UNREAD"]
