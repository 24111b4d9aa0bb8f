from dataclasses import replace

import pytest

from docsrag.corpus import files
from docsrag.corpus.database import StateLocation
from docsrag.corpus.history import History
from docsrag.corpus.report import write_report
from docsrag.corpus.state import Corpus
from tests.servers import page

HOSTILE = "&lt;img src=x onerror=alert(1)&gt;&lt;/script&gt;{{ 7*7 }}"


@pytest.mark.service
def test_the_report_in_a_browser_at_ten_thousand_pages(serve, crawl, chromium):
    site = serve({"/": page(HOSTILE, None, "/dead", "/wall"), "/wall": page("Just a moment...")})
    crawl(site.origin)
    with Corpus.open(StateLocation(crawl.output), "site", write=True) as corpus:
        record, (run,) = corpus.record(site.origin), History(corpus).run_ids()
        with corpus.transaction():
            for n in range(10_000):
                url = f"{site.origin}/p{n}"
                corpus.save(run, replace(record, key=url, url=url, title=f"Title {n}"), None)
        files.write_corpus(corpus)
        write_report(corpus, run)
    tab, events = chromium.new_page(), []
    for event in ("request", "pageerror", "dialog"):
        tab.on(event, events.append)
    tab.goto((crawl.folder / "report.html").as_uri())
    assert len(events) == 1  # the report itself
    troubled, _, pages = tab.locator(".listing").all()
    assert "HTTP 404" in troubled.inner_text() and "BOT_CHALLENGE" in troubled.inner_text()
    assert "<img src=x onerror=alert(1)></script>{{ 7*7 }}" in pages.inner_text()
    assert pages.locator("footer span").inner_text() == "50 of 10,001"
    pages.locator("input").fill("title 9876")
    (row,) = pages.locator("tbody tr:not([hidden])").all()
    source, markdown = (link.get_attribute("href") for link in row.locator("a").all())
    assert source == f"{site.origin}/p9876" and (crawl.folder / markdown).is_file()
    assert (crawl.folder / troubled.get_by_text("Read what").get_attribute("href")).is_file()
