from dataclasses import replace
from hashlib import md5

import lxml.html
import pytest

from docsrag.corpus.files import writing
from docsrag.corpus.files.report import write_report
from docsrag.corpus.state.corpus import Corpus
from docsrag.corpus.state.database import StateLocation
from docsrag.corpus.state.history import History
from tests.crawling import write_files
from tests.servers import page

HOSTILE = "&lt;img src=x onerror=alert(1)&gt;&lt;/script&gt;{{ 7*7 }}"


@pytest.mark.service
def test_the_report_in_a_browser_at_twenty_thousand_pages(serve, crawl, chromium):
    from playwright.sync_api import expect

    site = serve(
        {"/": page(HOSTILE, None, "/dead", "/wall", "/a.zip"), "/wall": page("Just a moment...")}
    )
    crawl(site.origin)
    with Corpus.open(StateLocation(crawl.output), "site", write=True) as corpus:
        record, (run,) = corpus.record(site.origin), History(corpus).run_ids()
        with corpus.transaction():
            for n in range(20_000):
                url = f"{site.origin}/reference/{md5(bytes(n % 500)).hexdigest()[:12]}/p{n}"
                corpus.save(run, replace(record, key=url, url=url, title=f"Title {n}"), None)
        writing.write_corpus(corpus)
        write_report(corpus, run)
    assert (crawl.folder / "report.html").stat().st_size < 2_000_000
    tab, events = chromium.new_page(), []
    for event in ("request", "pageerror", "dialog"):
        tab.on(event, events.append)
    tab.goto((crawl.folder / "report.html").as_uri())
    assert len(events) == 1  # the report itself
    troubled, _, left_out, pages = tab.locator(".listing").all()
    assert "HTTP 404" in troubled.inner_text() and "BOT_CHALLENGE" in troubled.inner_text()
    assert "/a.zip" in left_out.inner_text() and "not a document" in left_out.inner_text()
    expect(pages.locator("footer span")).to_have_text("50 of 20,001")
    assert "<img src=x onerror=alert(1)></script>{{ 7*7 }}" in pages.inner_text()
    pages.locator("input").fill("title 9876")
    (row,) = pages.locator("tbody tr:not([hidden])").all()
    source, markdown = (link.get_attribute("href") for link in row.locator("a").all())
    assert source.endswith("/p9876") and (crawl.folder / markdown).is_file()
    assert (crawl.folder / troubled.get_by_text("Read what").get_attribute("href")).is_file()


def test_the_report_shows_what_hints_at_a_fault(serve, crawl):
    advert = "<div class=advert><a href=//x.test/>Buy</a> our lamps, oils and wicks, jo@example.org</div>"

    def html(n):
        left_in = "<p class=credit>Written by the lantern team.</p>"
        code = ("<pre>" + "light()\n" * 500 + "</pre>") * (n == 2)
        return page(
            "Manual", f"<p>Part {n} of it.</p>{advert * (n == 1)}{left_in}{code}", "/p1", "/p2"
        )

    crawl(serve({"/": html(0), "/p1": html(1), "/p2": html(2)}).origin, redact="email")
    report = lxml.html.parse(crawl.folder / "report.html")
    found = {part[0].text: part.text_content() for part in report.xpath("//*[@class='finding']")}
    assert "3 pagesWritten by the lantern team." in found["The text still most repeated"]
    assert "lamps, oils and wicks" in found["The largest dropped blocks"]
    assert "light()" in found["The largest chunks"] and "of it." in found["Random chunks"]
    assert "3 pagesManual" in found["Titles that several pages share"]
    assert "jo@example" not in (crawl.folder / "report.html").read_text()


def test_the_reports_selector_takes_out_the_repeated_line_and_no_other(serve, crawl):
    def html(n):
        return f"<main><div class=text><h1>Part {'abc'[n]}</h1><p>All about {'abc'[n]}.</p><p>Hoja {n} de la cooperativa</p></div></main>"

    site = serve({f"/p{n}": html(n) for n in range(3)})
    crawl(" ".join(f"{site.origin}/p{n}" for n in range(3)), mode="single")
    (advice,) = lxml.html.parse(crawl.folder / "report.html").xpath("//td/code/text()")
    result = crawl(remove_css=advice.split('"')[1])
    assert [result.text(f"/p{n}")[-12:] for n in range(3)] == [f"All about {c}." for c in "abc"]


def test_the_report_opens_with_the_truth_about_the_corpus(serve, crawl, tmp_path):
    def opening():
        (part,) = lxml.html.parse(crawl.folder / "report.html").xpath("//*[@class='summary']")
        return " ".join(part.text_content().split())

    crawl(path=write_files(tmp_path / "docs", {"a.md": "# A\n\nText."}))
    (tmp_path / "docs").rename(tmp_path / "away")
    assert crawl(spider="files").code == 1
    assert opening().startswith("The corpus has 1 page, in 1 chunk. This run failed, and the last")
    crawl(serve({"/": page("Home", None, "/dead", "/gone")}).origin, redefine=True)
    assert "2 links led to no page" in opening() and "failed" not in opening()
