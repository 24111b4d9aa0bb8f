"""The search page and the reader, mostly in a real browser."""

import re
from contextlib import ExitStack

import lxml.html
import pytest

from tests.crawling import Crawls, write_files
from tests.test_server import HOSTILE, TOKEN, serving

GUIDE = r"""# Guide

See [the rates](rates%20caf%C3%A9.md#old), [the widget](https://w.test/a.md), [a site](https://else.test/) and [a picture](x.png).

## Maths

It is $a_{1} \, \{b\}$ for $5 or $6.[^1]

[^1]: Or less.

## Samples

### Code

```html
<script>alert("wombat")</script>
```
"""
RATES = "# Rates\n\n| Part | Rate |\n|---|---|\n" + "".join(
    f"| part{n} | {'cheap ' * 9}|\n" for n in range(2000)
)


@pytest.fixture(scope="module")
def corpora(tmp_path_factory):
    crawl = Crawls(folder := tmp_path_factory.mktemp("page"), [])
    tables = "".join(
        f'[corpora."widget@{v}"]\npath = "{v}"\nbase_url = "https://w.test/"\n' for v in "12"
    )
    write_files(folder, {
        "team/guide.md": GUIDE,
        "team/rates café.md": RATES + "\n## Old\n\nNone.",
        "team/zebras.md": HOSTILE.replace("LISTENER", "http://127.0.0.1:1") + " Okapis <b>hide</b> `<i>`.",
        **{f"{v}/a.md": f"# Widget\n\n## Turn\n\nRotate the widget, as in {v}." for v in "12"},
        "docsrag.toml": f'{tables}[corpora.team]\npath = "team"\n[corpora.never]\npath = "absent"',
    })  # fmt: skip
    crawl.docsrag("sync", "--no-vectors")
    (folder / "1").rename(folder / "away")
    crawl.docsrag("sync", "--no-vectors")
    return crawl


@pytest.fixture(scope="module")
def web(corpora):
    with serving(corpora) as client:
        yield client


def html(web, path):
    return lxml.html.fromstring(web.get(path).text)


def test_a_hit_is_a_short_passage_with_the_match_marked(web):
    (hit,) = html(web, "/?q=okapi&mode=keyword").cssselect(".hit")
    passage = hit.cssselect("h2 + p")[0]
    assert [child.tag for child in passage] == ["mark"] and passage[0].text == "Okapis"
    assert re.fullmatch(r"… .{150,300} Okapis hide <i>\.", passage.text_content())


def test_what_is_shown_is_what_was_searched(web):
    def ticked(path):
        return html(web, path).xpath("//input[@checked]/@value")

    assert ticked("/?q=rotate&version=1") == ["widget@1"]
    assert ticked("/?q=rotate&corpus=widget&url_prefix=/a") == ["widget@2", "/a"]
    for search, expected in (("/?q=rotate", []), ("/?q=rotate&corpus=widget@1", ["widget@1"])):
        assert (
            ticked(html(web, search).cssselect(".hit a")[0].get("href").partition("#")[0])
            == expected
        )


def test_the_reader(web):
    page = html(web, "/read?url=guide.md&corpus=team")
    assert [heading.text_content() for heading in page.cssselect("h1")] == ["Guide"]
    assert "Guide" not in page.cssselect(".text")[0].text_content()
    sections = {link.text: link.get("href") for link in page.cssselect(".sections a")}
    assert sections == {"Maths": "#maths", "Samples": "#section-2-1", "Code": "#code"}
    assert [f"#{heading.get('id')}" for heading in page.cssselect("h2, h3")] == [*sections.values()]
    assert (
        page.cssselect(".formula")[0].text == r"$a_{1} \, \{b\}$"
        and len(page.cssselect(".formula")) == 1
    )
    assert (
        page.get_element_by_id(page.cssselect("sup a")[0].get("href")[1:]).text_content().strip()
        == "1Or less."
    )
    (code,) = page.cssselect("pre code")
    assert code.text_content() == '<script>alert("wombat")</script>\n' and {
        span.tag for span in code
    } == {"span"}
    rates, widget, site, picture = (link.get("href") for link in page.cssselect(".text p")[0])
    assert "corpus=widget%402" in widget and (site, picture) == ("https://else.test/", None)
    old = html(web, rates.partition("#")[0])
    assert old.get_element_by_id("docsrag-place").getnext().get("id") == "old"
    assert (
        old.cssselect(".opening .place")[0].text_content().split("›")[1].strip() == "rates café.md"
    )


def test_the_source_keeps_its_anchor_and_a_page_that_has_gone_says_so(web):
    page = html(web, "/read?url=https://w.test/a.md%23turn")
    assert page.cssselect(".opening a")[1].get("href") == "https://w.test/a.md#turn"
    gone = web.get("/read?url=https://w.test/b.md")
    assert gone.status_code == 404 and "moved or removed" in gone.text
    assert [link.text for link in html(web, "/browse?corpus=team").cssselect("li a")][:2] == [
        "Guide",
        "Rates",
    ]


def test_a_failing_corpus_and_one_that_never_synced_say_why(web):
    home = " ".join(html(web, "/").text_content().split())
    assert "never has never been synced. There is no folder" in home
    for text in (home, web.get("/?q=rotate&version=1").text):
        assert re.search(r"widget@1 is behind: .* its text is from 20.* Cannot read", text)


@pytest.mark.service
def test_searching_going_back_and_reading_on_a_phone(web, chromium):
    tab = chromium.new_page(viewport={"width": 360, "height": 700}, color_scheme="dark")
    asked, dialogs, home = [], [], str(web.base_url)
    tab.on("request", lambda request: asked.append(request.url))
    tab.on("dialog", dialogs.append)

    def search(text):
        tab.fill("[name=q]", text)
        with tab.expect_navigation():
            tab.keyboard.press("Enter")

    tab.goto(f"{home}/?q=rotate&corpus=widget@2&mode=keyword")
    tab.uncheck("[value='widget@2']")
    tab.check("[value='widget@1']")
    search("rotate widget")
    assert "as in 1" in tab.inner_text(".hit")
    tab.go_back()
    assert "as in 2" in tab.inner_text(".hit") and tab.input_value("[name=q]") == "rotate"
    assert [box.input_value() for box in tab.locator(":checked").all()] == ["widget@2"]
    tab.uncheck("[value='widget@2']")
    search("part1350")
    tab.click(".hit a")
    row = tab.locator("tr:target")
    assert "part1350" in row.inner_text() and 0 <= row.bounding_box()["y"] < 700
    assert tab.inner_text("th") == "Part" and not tab.locator(":checked").count()
    tab.click("[rel=prev]")
    assert tab.inner_text("th") == "Part" and "part1350" not in tab.inner_text("table")
    search("zebras graze")
    tab.click(".hit a")
    assert (
        "<script>alert(1)</script>" in tab.inner_text(".text") and tab.locator("td br").count() == 1
    )
    assert not tab.locator("main img, main script, #injected").count()
    assert tab.evaluate("() => document.documentElement.scrollWidth") <= 360
    assert (
        tab.evaluate("() => getComputedStyle(document.body).backgroundColor") == "rgb(21, 24, 28)"
    )
    assert all(url.startswith(home) for url in asked) and not dialogs


@pytest.mark.service
def test_signing_in_and_out_of_two_servers_on_one_host(corpora, chromium):
    tab = chromium.new_page()

    def enter(token):
        tab.wait_for_function("() => document.activeElement.type == 'password'")
        tab.keyboard.type(token)
        with tab.expect_navigation():
            tab.keyboard.press("Enter")

    with ExitStack() as stack:
        one, two = (
            str(stack.enter_context(serving(corpora, DOCSRAG_TOKEN=token)).base_url)
            for token in (TOKEN, "other")
        )
        tab.goto(f"{one}/reports/team/report.html")
        enter("wrong")
        assert "not the token" in tab.inner_text("body")
        tab.goto(tab.url)
        enter(TOKEN)
        assert "The corpus has 3 pages" in tab.inner_text("body")
        tab.get_by_role("link", name="Markdown").first.click()
        assert "source:" in tab.inner_text("body")
        tab.go_back()
        tab.get_by_role("link", name="Search").click()
        assert f"{one}/mcp" in tab.inner_text("main")
        tab.goto(f"{two}/sign-in?next=//evil.test/")
        enter("other")
        assert tab.url == f"{two}/"
        tab.goto(one)
        tab.get_by_role("button", name="Sign out").click()
        assert "needs its token" in tab.inner_text("body")
        tab.goto(two)
        assert "Sign out" in tab.inner_text("body")
