import json
import threading

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test
from sqlalchemy import NullPool, create_engine

from docsrag.core import compression
from docsrag.corpus.state.schema import metadata
from tests.crawling import Crawls, path_of, replayed, wait_until
from tests.servers import Reply, Site, page, redirect, sitemap

PATHS = [f"/p{n}" for n in range(8)]


def long_page(edited=""):
    return page(
        "Long", "".join(f"<h2>S{n}</h2><p>Text {n}{edited * (n == 3)}.</p>" for n in range(6))
    )


def fresh_pages():
    listed = {"/sitemap.xml": sitemap(*PATHS, lastmod="2026-01-01"), "/robots.txt": "User-agent: *"}
    return {path: page(path) for path in PATHS} | {"/": page("Home"), "/p0": long_page()} | listed


@pytest.fixture(
    autouse=True, params=["sqlite", pytest.param("postgres", marks=pytest.mark.service)]
)
def state(request, crawl):
    """Runs a statement on the state, in whichever database it is."""
    url = f"sqlite:///{crawl.folder}/state.sqlite"
    if request.param == "postgres":
        url = crawl.variables["DOCSRAG_STATE_URL"] = request.getfixturevalue("postgres")

    def execute(statement):
        with create_engine(url, poolclass=NullPool).begin() as connection:
            result = connection.exec_driver_sql(statement)
            return result.all() if result.returns_rows else []

    return execute


@pytest.fixture
def site(serve, crawl):
    """A site that has been crawled once."""
    site = serve(fresh_pages())
    site.first = crawl(site.origin)
    site.hits.clear()
    return site


def changed(result):
    return [(change["op"], path_of(change["sourceUrl"])) for change in result.changes]


def test_nothing_is_redone_when_nothing_changed(site, crawl):
    before = (crawl.folder / "chunks.jsonl").read_bytes()
    result = crawl(site.origin)
    assert not site.paths(200) and not result.changes and result.run["counts"]["converted"] == 0
    assert (crawl.folder / "chunks.jsonl").read_bytes() == before and result.rows == site.first.rows


def test_a_night_with_no_change_adds_a_few_kb(serve, crawl, state):
    paths = [f"/{kind}{n}" for kind in ("p", "dead", "x") for n in range(100)]
    site = serve({path: page(path) for path in paths[:100]} | {"/": page("Home", None, *paths)})
    first = crawl(site.origin, exclude="/x*")
    site.pages["/p1"] = page("/p1", "<p>All about /p1, and more.</p>")
    edit = crawl().runs[-1].name
    diffs = [crawl.docsrag("diff", "site", "--run", run).stdout for run in (first.run["id"], edit)]

    def size_after_a_night():
        assert crawl().outcomes.keys() == first.outcomes.keys()
        return sum(path.stat().st_size for path in crawl.folder.rglob("*") if path.is_file())

    sizes = [size_after_a_night() for _ in range(6)]
    assert sizes[-1] - sizes[1] < 4 * 8000
    assert state("SELECT count(*) FROM docsrag_outcomes") == [(1 + 201,)]
    assert (crawl.look().runs[-1] / "left_out.jsonl").read_text().count("\n") == 100
    assert diffs == [
        crawl.docsrag("diff", "site", "--run", run).stdout for run in (first.run["id"], edit)
    ]
    assert "## New" in diffs[0] and replayed(crawl.look()) == crawl.look().chunks


def test_last_modified_serves_too_and_refresh_all_asks_nothing(serve, crawl):
    date = {"Last-Modified": "Thu, 01 Jan 2026 00:00:00 GMT"}
    site = serve(
        {
            "/": lambda r: (
                Reply(status=304)
                if r.headers["If-Modified-Since"]
                else Reply(page("A"), headers=date)
            )
        }
    )
    assert [
        crawl(site.origin, mode="single", refresh=how).pages
        for how in ("changed", "changed", "all")
    ] == [["/"]] * 3
    assert [hit.status for hit in site.hits if hit.path == "/"] == [200, 304, 200]


def test_only_the_edited_section_and_the_deleted_page_are_in_the_change_feed(site, crawl):
    site.pages |= {
        "/p0": long_page(" edited"),
        "/p1": Reply(status=410),
        "/p2": page("/p2", head="<script>nonce=1</script>"),
    }
    result = crawl(site.origin)
    assert changed(result) == [("upsert", "/p0"), ("delete", "/p1")]
    assert result.changes[0]["sectionBreadcrumb"] == "Long > S3"
    assert list(result.changes[1]) == ["op", "chunkId", "sourceUrl"]
    assert replayed(result) == result.chunks and not (crawl.folder / "pages/p1.md").exists()
    shown = crawl.docsrag("diff", "site").stdout
    assert "### Long > S3\n\n```diff\n ## S3\n \n-Text 3.\n+Text 3 edited.\n```" in shown
    assert f"## Removed: <{site.origin}/p1>" in shown and "S4" not in shown


def test_lastmod_skips_pages_whose_date_is_not_newer(site, crawl):
    site.pages["/sitemap.xml"] = site.pages["/sitemap.xml"].replace(
        "2026-01-01", "2026-02-01T10:00Z", 1
    )
    assert crawl(site.origin, refresh="lastmod").rows == site.first.rows
    assert [path for path in site.paths() if path in PATHS] == ["/p0"]


def test_what_counts_as_evidence_for_removal(site, crawl):
    site.pages |= {
        "/sitemap.xml": sitemap("/p0"),
        "/p1": page("Page not found", "<p>Sorry.</p>"),
        "/p2": redirect("/moved"),
        "/moved": page("/p2"),
        "/p3": redirect("/p0", 302),
        "/p4": Reply(status=500),
        "/p5": '<script src="app.js"></script><div id="app"></div>',
        "/more": page("More"),
    }
    result = crawl(site.origin, exclude="/p6", render="never")
    assert result.pages == result.stored == ["/", "/moved", "/p0", "/p3", "/p4", "/p5", "/p7"]
    assert set(result.errors) == {"/p1", "/p3", "/p4", "/p5"} and replayed(result) == result.chunks
    assert result.outcomes["/p1"]["outcome"] == "removed"
    assert sum(result.run["errors"].values()) == result.run["counts"]["failed"] == 3


LOGIN = page("Sign in", '<form><input type="password"></form>')


@pytest.mark.parametrize(
    "answer",
    [
        Reply(status=503),
        Reply(status=404),
        redirect("/login", 302),
        redirect("/login"),
        page("Maintenance"),
    ],
)
def test_a_site_that_answers_everything_alike_deletes_nothing(site, crawl, answer):
    site.pages = {"*": answer, "/login": LOGIN}
    result = crawl(site.origin)
    assert result.code == 1 and result.stored == site.first.stored
    assert all(path == "/" for _, path in changed(result))


def test_a_shrink_is_held_back_until_allowed(site, crawl):
    site.pages |= dict.fromkeys(PATHS[:6], Reply(status=404))
    result = crawl(site.origin)
    assert result.code == 1 and "allow_shrink" in result.output and not result.changes
    assert crawl(site.origin, allow_shrink="true").stored == ["/", "/p6", "/p7"]


@pytest.mark.parametrize("options", [{"max_pages": 3}, {"max_items": 9}, {"include": "/p7"}])
def test_a_capped_or_narrowed_run_deletes_nothing(site, crawl, options):
    del site.pages["/p1"]
    result = crawl(site.origin, **options)
    assert result.code == 0 and not result.changes and result.chunks == site.first.chunks


def test_a_cut_body_keeps_the_last_good_version(site, crawl):
    site.pages["/p1"] = page("Huge", "<p>More.</p>" * 5000)
    result = crawl(site.origin, DOCSRAG_MAX_PAGE_BYTES=30_000)
    assert not result.changes and result.errors["/p1"].startswith("PAGE_TOO_LARGE")
    assert "Huge" in crawl(site.origin).text("/p1")


def test_the_winner_of_a_duplicate_keeps_winning_until_it_goes(site, crawl):
    site.pages |= {"/copy": page("/p7"), "/sitemap.xml": sitemap("/copy", *PATHS)}
    assert not crawl(site.origin).changes
    del site.pages["/p7"]
    result = crawl(site.origin)
    assert changed(result) == [("delete", "/p7"), ("upsert", "/copy")] and "/copy" in result.pages


def test_a_page_whose_removal_a_cap_holds_back_is_in_the_feed_once(serve, crawl):
    copy = page("Same", head='<link rel="canonical" href="/a">')
    site = serve({"/": page("Home", None, "/b"), "/b": copy})
    crawl(site.origin)
    site.pages |= {"/": page("Home", None, "/b", "/a", "/z"), "/a": copy, "/z": page("Z")}
    assert crawl(site.origin, max_pages=3).pages == ["/", "/a", "/b"]


def test_options_are_remembered_and_new_ones_reconvert_from_stored_bodies(site, crawl):
    site.pages["/p1"] = page("Wordy", "<p>A sentence of some length.</p>" * 40)
    whole = crawl(site.origin)
    site.hits.clear()
    small = crawl(site.origin, max_tokens=100)
    assert len(small.chunks) > len(whole.chunks) and not site.paths(200)
    assert crawl.docsrag("refresh", "--all").returncode == 0 and crawl.look().chunks == small.chunks
    site.hits.clear()
    assert crawl.docsrag("reprocess", "site", "--max-tokens", 500).returncode == 0
    assert len(crawl.look().chunks) == len(whole.chunks) and not site.hits


def test_without_kept_bodies_new_options_fetch_again(site, crawl):
    lean = {"DOCSRAG_KEEP_BODIES": "false", "DOCSRAG_KEEP_RUNS": 2}
    crawl(site.origin, **lean)
    assert not set(site.paths(200)) & set(PATHS)
    assert len(crawl(site.origin, max_tokens=100, **lean).runs) == 2
    assert set(PATHS) <= set(site.paths(200))


def test_redaction_reaches_all_that_is_stored_and_is_remembered(site, crawl, state):
    site.pages["/p1"] = page(
        "Ask jo@example.org",
        '<p>Call +1 202 555 0143 or <a href="mailto:jo@example.org">write</a>.</p>',
    )
    crawl(site.origin)
    redacting = crawl(site.origin, redact="email,phone")
    upserts = [change for change in redacting.changes if change["op"] == "upsert"]
    assert redacting.run["counts"]["upserts"] == len(upserts) > 0
    result = crawl(site.origin)
    assert (
        "redacted" in next(row for row in result.rows if row["sourceUrl"].endswith("p1"))["flags"]
    )
    stored = [path.read_bytes() for path in crawl.folder.rglob("*") if path.is_file()]
    cells = [
        cell for table in metadata.tables for row in state(f"SELECT * FROM {table}") for cell in row
    ]
    stored += (
        compression.decompress(cell) if isinstance(cell, bytes) else str(cell).encode()
        for cell in cells
    )
    assert not any(b"jo@example" in data or b"555 0143" in data for data in stored)
    assert replayed(result) == result.chunks


def test_list_prune_and_remove(site, crawl):
    site.pages["/p1"] = Reply(status=401)
    result = crawl(site.origin, DOCSRAG_STALE_DAYS=0)
    assert result.run["counts"]["unconfirmed"] == 1 and "docsrag prune site" in result.output
    assert "Removed 0 pages" in crawl.docsrag("prune", "site").stdout
    assert "Removed 1 page " in crawl.docsrag("prune", "site", "--days", 0).stdout
    assert (
        changed(crawl.look()) == [("delete", "/p1")]
        and replayed(crawl.look()) == crawl.look().chunks
    )
    (listed,) = json.loads(crawl.docsrag("list", "--json").stdout)
    assert (listed["name"], listed["pages"]) == ("site", 8)
    assert "did you mean 'site'" in crawl.docsrag("remove", "../sit").stderr
    assert crawl.docsrag("remove", "site").returncode == 0 and not crawl.folder.exists()


def test_a_newer_format_is_refused(site, crawl, state):
    state("UPDATE docsrag_format SET version = version + 1")
    result = crawl(site.origin)
    assert result.code == 1 and "upgrade docsrag" in result.output and not site.hits


def test_a_second_run_is_refused_and_a_killed_one_is_finished_by_the_next(serve, crawl):
    released = threading.Event()
    site = serve(fresh_pages() | {"/p7": lambda _: released.wait(60) and page("Late")})
    process = crawl.start(site.origin, DOWNLOAD_TIMEOUT=100)
    wait_until(lambda: "/p7" in site.paths())
    wait_until(lambda: [corpus["pages"] for corpus in crawl.json("list")] == [8], every=1)
    refused = crawl(site.origin)
    assert refused.code == 1 and "Another run" in refused.output
    process.kill()
    process.communicate()
    released.set()
    result = crawl(site.origin)
    assert result.run["counts"]["converted"] == 1 and len(result.stored) == 9
    assert replayed(result) == result.chunks
    assert json.loads((result.runs[0] / "run.json").read_text())["status"] == "interrupted"


OUTAGES = {
    "error": Reply(status=500),
    "notice": lambda request: page("Wartung", f"<p>Gleich wieder da. Nr. {id(request)}</p>"),
    "own title": lambda request: page(request.path, f"<p>Could not load {request.path}.</p>" * 3),
    "long notice": page("Status", "<p>We know of the trouble, and work on it.</p>" * 43),
    "redirect": redirect("/status"),
    "login wall": LOGIN,
}
STALE = {
    "/sitemap.xml": sitemap("/p1", "/deleted"),
    "/llms-full.txt": "".join(
        f"# {path}\nSource: ORIGIN{path}\n\nWhat this page said a year ago.\n\n"
        for path in ["/", *PATHS, "/deleted"]
    ),
}


STEADY = [f"/steady-{letter}" for letter in "abcdefghijk"]
WITHDRAWALS = {
    "removed": lambda path: page(path, "<p>This API was removed in version 3.0.</p>"),
    "noindex": lambda path: page(path, head="<meta name=robots content=noindex>"),
    "translated": lambda path: page(path, "<p>Nur noch auf Deutsch.</p>", lang="de"),
    "merged": lambda _: redirect("/retired"),
}


def test_after_anything_and_the_hold_a_corpus_equals_a_crawl_from_scratch(tmp_path_factory, crawl):
    def edits(kind, paths=PATHS):
        return st.dictionaries(st.sampled_from(paths), kind, max_size=4)

    texts = st.lists(st.integers(0, 3), min_size=1, max_size=4)

    def written(path, parts):
        own = " ".join("abcdefgh"[PATHS.index(path)] + ending for ending in ("ax", "et", "ip"))
        return page(path, "".join(f"<h2>S{n}</h2><p>{'Word. ' * 300 * n}{own}.</p>" for n in parts))

    class Nights(RuleBasedStateMachine):
        @initialize()
        def crawl_once(self):
            # With so many pages, all the withdrawals together stay under a fifth.
            pages = fresh_pages() | {path: page(path) for path in STEADY}
            pages["/sitemap.xml"] = sitemap(*PATHS, *STEADY)
            self.site = Site(pages)
            self.crawl = Crawls(tmp_path_factory.mktemp("nights"), [self.site])
            self.crawl.variables = crawl.variables
            self.crawl.docsrag("remove", "site")  # what the last example left in a shared state
            self.crawl(self.site.origin)
            self.is_settled = True  # the files are as the state is

        @rule(
            changes=edits(texts | st.none()),
            withdrawals=edits(st.sampled_from(list(WITHDRAWALS)), STEADY[:2]),
            errors=edits(st.sampled_from([401, 403])),
            outage=st.sampled_from([None, *OUTAGES]),
            struck=st.sets(st.sampled_from(["/", *PATHS]), min_size=2),
            stale_listing=st.sampled_from(["", "/sitemap.xml", "/llms-full.txt"]),
            cap=st.none() | st.integers(1, 16),
            kill_at=st.none() | st.integers(1, 24),
        )
        def night(self, changes, withdrawals, errors, outage, struck, stale_listing, cap, kill_at):
            for path, parts in changes.items():
                self.site.pages[path] = written(path, parts) if parts else Reply(status=404)
            self.site.pages |= {path: WITHDRAWALS[way](path) for path, way in withdrawals.items()}
            good = self.site.pages
            # A page that still answers stays in a corpus, so these two answer only while in use.
            is_used = redirect("/retired") in good.values()
            good["/retired"] = (
                page("Retired", "<p>No longer sold.</p>") if is_used else Reply(status=404)
            )
            self.site.pages = good | {path: Reply(status=code) for path, code in errors.items()}
            self.site.pages |= dict.fromkeys(struck if outage else (), OUTAGES.get(outage))
            if outage == "redirect":
                self.site.pages["/status"] = page("Status", "<p>Back soon.</p>")
            self.site.pages |= {stale_listing: STALE.get(stale_listing)}
            self.site.hits.clear()
            before = self.crawl.look() if self.is_settled else None
            process = self.crawl.start(self.site.origin, max_pages=cap, RETRY_TIMES=0)
            if kill_at:
                wait_until(lambda: len(self.site.hits) >= kill_at or process.poll() is not None)
                process.kill()
            after = self.crawl.finish(process)
            self.site.pages, self.is_settled = good, not kill_at
            if before and outage and not (cap or kill_at) and len(struck & {*before.stored}) > 1:
                kept = (
                    [row for row in result.chunks if path_of(row["sourceUrl"]) in struck]
                    for result in (before, after)
                )
                assert next(kept) == next(kept)

        def teardown(self):
            if hasattr(self, "site"):
                self.crawl(self.site.origin)
                kept = self.crawl(self.site.origin, DOCSRAG_HOLD_HOURS=0)
                scratch = Crawls(tmp_path_factory.mktemp("scratch"), [self.site])(self.site.origin)
                self.site.stop()
                assert kept.code == 0 and replayed(kept) == kept.chunks
                undated = ([row | {"scrapedAt": ""} for row in r.chunks] for r in (kept, scratch))
                assert next(undated) == next(undated)

    quick = settings(
        max_examples=6,
        stateful_step_count=5,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(Nights, settings=quick)
