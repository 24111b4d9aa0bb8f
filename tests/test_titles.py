import pytest

from docsrag import api

TEXT = "<p>Each wick is trimmed before the lamp is lit.</p>"
MENU = "<ul><li><a href=/a>Oil</a><li><a href=/b>Gas</a><li><a href=/c>Wax</a></ul>"
SECTIONS = f"{TEXT}<h1>Overview</h1>{TEXT}<h1>Details</h1>{TEXT}"


@pytest.mark.parametrize(
    ("declared", "body", "title"),
    [
        # The site's name
        ("Wicks | Lamp Docs", f"<header><h1>Lamp Docs</h1></header><h2>Wicks</h2>{TEXT}", "Wicks"),
        ("Lamp Docs - Wicks", f"<div><h1>Lamp Docs</h1>{MENU}</div><h2>Wicks</h2>{TEXT}", "Wicks"),
        ("Lamp 2.6.1 final - Wicks", f"<h1>Lamp</h1><h2>Wicks</h2>{SECTIONS}", "Wicks"),
        ("Lamp Docs", f'<div class="site-title">Lamp Docs</div><h1>Wicks</h1>{TEXT}', "Wicks"),
        ("Lamp Docs", f'<h1><a href="/">Lamp Docs</a></h1><h1>Wicks</h1>{TEXT}', "Wicks"),
        ("Lamp", f"<h1>Wicks</h1>{TEXT}<h2>Lamp</h2>{TEXT}", "Wicks"),
        # The first section
        ("Wicks", f'<div class="big_title">Wicks</div>{SECTIONS}', "Wicks"),
        ("Lamp.Wick", f'<p class="caption">Lamp.Wick</p><h1>Documentation</h1>{TEXT}', "Lamp.Wick"),
        ("Lamp: Wicks", f'<div class="title">Wicks<div>Parts</div></div>{SECTIONS}', "Wicks"),
        ("Lamp API Reference", SECTIONS, "Lamp API Reference"),
        ("TRIM WICK", f"<h2>TRIM WICK</h2>{TEXT}<h2>Parameters</h2>{TEXT}", "TRIM WICK"),
        ("Wicks", f"<center><font size=6><b>Wicks</b></font></center>{TEXT}", "Wicks"),
        ("Wicks | Lamp", f'<header><a href="/">Lamp</a></header><main>{TEXT}</main>', "Wicks"),
        ("", f"<h1>NAME</h1><p>Lamp::Wick - trim it</p>{SECTIONS}", "Lamp::Wick"),
        # What comes later
        ("Wicks", f'{TEXT}<dl><dt class="title">Wicks<dd>One.</dl>{SECTIONS}', "Wicks"),
        ("Manual", f"<h2>One</h2>{TEXT * 2}<h1>Appendix</h1>{TEXT}", "Manual"),
        ("Index | Lamp", f"<h1>Wicks</h1>{TEXT}<h2>Index</h2>{MENU}", "Wicks"),
        ("Wick", f"<h1>Wick</h1><h3>Authors</h3>{MENU}<h1>Methods of Wick</h1>{TEXT}", "Wick"),
        ("Wick", f"<h1>Wick</h1><h3>Authors</h3>{MENU}<h1>Methods of Wick</h1>{TEXT}", "Wick"),
        ("Class: Lamp::Page", f"<div>Class</div><div>Lamp::Page</div>{TEXT}", "Lamp::Page"),
        ("Uses of lamp", f"<h1>Uses of<br>lamp</h1>{TEXT}", "Uses of lamp"),
        # Badges
        ("Lamp", f"<h1>Wicks<sup>Beta</sup></h1>{TEXT}", "Wicks"),
        ("Wicks | Lamp", f'<h1>Wicks<span class="x9">Beta</span></h1>{TEXT}', "Wicks"),
        ("Lamp", f'<h1><span class="badge">New</span>Wicks</h1>{TEXT}', "Wicks"),
        # A heading that says more, or something else
        ("Wick (Lamp 17)", f"<h1>Class Wick&lt;E&gt;</h1><h3>Wick</h3>{TEXT}", "Class Wick<E>"),
        ("灯心 | ランプ", f"<header><h1>ランプ</h1></header><h2>灯心</h2>{TEXT}", "灯心"),
        ("Page | Lamp", f"{TEXT}<h2>One</h2>{TEXT}<h2>Two</h2>{TEXT}", "Page"),
    ],
)
def test_the_title_opens_every_breadcrumb(declared, body, title):
    document = api.convert(f"<title>{declared}</title>{body}", "https://docs.example.org/a/page")
    assert document.about.title == title
    assert {row.sectionBreadcrumb.split(" > ")[0] for row in api.chunk(document)} == {title}


def test_a_badge_stays_in_the_heading_as_a_word_apart():
    html = (
        '<h1>Lamp</h1><h3 id="r"><code class="api-tag">Optional</code><span>role</span></h3>Text.'
    )
    (row,) = api.chunk(api.convert(html, "https://docs.example.org/"))
    assert row.sectionBreadcrumb == "Lamp > role" and "### `Optional` role" in row.markdownChunk


def test_sections_that_are_written_as_h1_stand_under_the_title():
    html = f'<title>Wicks</title><div class="title">Wicks</div>{SECTIONS}<h2>Length</h2>{TEXT}'
    lines = api.convert(html, "https://docs.example.org/").markdown.split("\n")
    headings = [line for line in lines if line.startswith("#")]
    assert headings == ["# Wicks", "## Overview", "## Details", "### Length"]
