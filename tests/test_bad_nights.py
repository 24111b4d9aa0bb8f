"""A site that misbehaves for a night changes nothing in its corpus, and the run says so."""

import uuid

import pytest

from tests.crawling import replayed, write_files
from tests.servers import Reply, page, redirect

TOPICS = ["wicks", "fuel", "glass", "smoke", "wind", "soot", "hooks", "cases", "matches", "storage"]
PATHS = [f"/docs/{topic}" for topic in TOPICS]
NO_HOLD = {"DOCSRAG_HOLD_HOURS": 0}


def manual(verb="explains", **options):
    pages = {
        path: page(topic.title(), f"<p>This page {verb} {topic}, and nothing else.</p>", **options)
        for topic, path in zip(TOPICS, PATHS, strict=True)
    }
    return pages | {"/docs/": page("Lantern", f"<p>It {verb} it all.</p>", *PATHS, **options)}


@pytest.fixture
def site(serve, crawl):
    site = serve(manual())
    site.first = crawl(f"{site.origin}/docs/")
    return site


def sign_on(request):
    text = f"<p>Melden Sie sich an, um {request.path} zu lesen.</p><a href=/sso>Weiter</a>"
    return page("Firmenportal", text)


NOTICES = {
    "the same": page("Down for maintenance", "<p>We will be back soon.</p>"),
    "with an id": lambda _: page(
        "メンテナンス中", f"<p>しばらくお待ちください。ID: {uuid.uuid4()}</p>"
    ),
    "with the address": sign_on,
    "with no heading": lambda _: f"<p>Try again later. Request {uuid.uuid4().hex}.</p>",
    "marked noindex": page("Oops", "<p>It broke.</p>", head="<meta name=robots content=noindex>"),
    "a login wall": page("Sign in", '<form><input type="password"></form>'),
    "a long one": page("Status", "<p>We know of the trouble, and work on it.</p>" * 25),
    "in JSON": Reply('{"error": "session expired"}', headers={"Content-Type": "application/json"}),
    "a challenge": page("Just a moment...", ""),
    "behind a redirect": redirect("/docs/status", 302),
    "behind a permanent redirect": redirect("/docs/status"),
}


@pytest.mark.parametrize("notice", NOTICES)
def test_pages_that_now_say_the_same_keep_their_rows_and_fail_the_run(site, crawl, notice):
    site.pages |= dict.fromkeys(PATHS[2:6], NOTICES[notice]) | {"/docs/status": NOTICES["the same"]}
    result = crawl()
    assert result.code == 1 and not result.changes and result.chunks == site.first.chunks
    assert result.pages == site.first.pages and PATHS[3] in result.run["problems"][0]


def test_a_notice_on_every_page_and_on_a_new_one(site, crawl):
    listed = "".join(f"ORIGIN{path}\n" for path in [*PATHS, "/docs/new"])
    site.pages = dict.fromkeys([*site.pages, "/docs/new"], NOTICES["with an id"])
    site.pages["/sitemap.txt"] = listed
    result = crawl()
    assert result.code == 1 and not result.changes and set(result.errors.values()) == {"NOTICE"}
    site.pages = manual()
    assert crawl().code == 0 and crawl.look().chunks == site.first.chunks


def test_a_notice_under_each_pages_own_heading(serve, crawl):
    def pages(text):
        return {f"/{t}": page(t, text(t)) for t in TOPICS} | {"/": page("Home", None, *TOPICS)}

    site = serve(pages(lambda topic: f"<p>Here is much to know of {topic}.</p>" * 10))
    crawl(site.origin)
    site.pages = pages(lambda _: "<p>The database does not answer.</p>")
    result = crawl()
    assert result.code == 1 and not result.changes


def test_a_real_rewrite_of_every_page_goes_through(site, crawl):
    site.pages |= {path: page(f"Step {n}", f"<p>Do {n}.</p>") for n, path in enumerate(PATHS)}
    result = crawl()
    assert result.code == 0 and result.run["counts"]["changed"] == 10
    assert result.pages == site.first.pages and replayed(result) == result.chunks
    assert not crawl().changes


def test_allow_shrink_takes_a_notice_for_the_text(site, crawl):
    site.pages |= dict.fromkeys(PATHS[:2], page("Moved", "<p>See the wiki.</p>"))
    assert "allow_shrink" in crawl().output
    assert "See the wiki" in crawl(allow_shrink="true").text("/docs/fuel")


@pytest.mark.parametrize(
    ("answer", "code"),
    [(NOTICES["a login wall"], 1), (redirect("login", 302), 1), (page("Page not found", ""), 0)],
)
def test_walls_fail_a_first_crawl_and_missing_pages_do_not(serve, crawl, answer, code):
    pages = manual() | dict.fromkeys(PATHS[:4], answer) | {"/docs/login": NOTICES["a login wall"]}
    assert crawl(f"{serve(pages).origin}/docs/").code == code


def test_a_link_to_the_sites_own_sign_in_page_is_no_failure(serve, crawl):
    site = serve({"/": page("Home", None, "/login"), "/login": NOTICES["a login wall"]})
    assert crawl(site.origin).code == 0


@pytest.mark.parametrize(("tag", "new"), [("version", "1.4.1"), ("docsearch:version", "2.0.0")])
def test_pages_that_lag_behind_the_start_pages_version_stay(serve, crawl, tag, new):
    old, newer = (manual(head=f'<meta name="{tag}" content="{v}">') for v in ("1.4.0", new))
    site = serve(old)
    first = crawl(f"{site.origin}/docs/")
    site.pages = newer | {path: old[path] for path in PATHS[:4]}
    assert [crawl().stored for _ in range(2)] == [first.stored] * 2


def test_a_revision_number_is_no_version_but_a_folder_named_after_it_is(serve, crawl):
    def revised(path, version):
        return page(path, None, "/1.0/a", *TOPICS, head=f"<meta name=version content={version}>")

    pages = {f"/{topic}": revised(topic, n) for n, topic in enumerate(TOPICS)}
    site = serve(pages | {"/": revised("Home", "2.1"), "/1.0/a": revised("Old", "1.0.3")})
    assert crawl(site.origin).pages == sorted(["/", *pages])


@pytest.mark.parametrize("path", ["/docs/", PATHS[0]])
def test_an_english_error_page_on_a_german_site_removes_nothing(serve, crawl, path):
    site = serve(manual(lang="de"))
    first = crawl(f"{site.origin}/docs/")
    site.pages[path] = page("Something went wrong", "<p>Try again in a while.</p>")
    result = crawl()
    assert result.chunks == first.chunks and result.errors == {path: "NOTICE"}


BLOG = {"/blog/": page("Blog", None, "/blog/one"), "/blog/one": page("One")}


@pytest.mark.parametrize("status", [301, 302])
@pytest.mark.parametrize("redirected", [["/docs/"], ["/docs/", *PATHS]])
def test_a_start_url_that_leads_to_the_blog_for_a_night(site, crawl, status, redirected):
    site.pages |= BLOG | dict.fromkeys(redirected, redirect("/blog/", status))
    result = crawl()
    assert result.chunks == site.first.chunks and "scope stays as it was" in result.output
    assert "/blog/one" not in site.paths()


def test_a_blog_that_came_in_on_the_first_night_goes(serve, crawl):
    site = serve(BLOG | {"/docs/": redirect("/blog/", 302)})
    assert crawl(f"{site.origin}/docs/").stored == sorted(BLOG)
    site.pages = BLOG | manual()
    assert crawl().stored == sorted(manual())


@pytest.mark.parametrize("old", ["redirect", "gone"])
def test_docs_that_really_move_are_followed(site, crawl, old):
    moved = {k.replace("docs", "book"): v.replace("/docs", "/book") for k, v in manual().items()}
    site.pages = moved | {
        path: redirect(path.replace("docs", "book"))
        if old == "redirect" or path == "/docs/"
        else Reply(status=404)
        for path in manual()
    }
    result = crawl()
    assert result.code == 0 and result.stored == sorted(moved)


def test_an_outage_that_reaches_one_more_page_each_night_deletes_none(site, crawl):
    site.pages[PATHS[0]] = NOTICES["the same"]
    alone = crawl()
    site.pages[PATHS[1]] = NOTICES["the same"]
    result = crawl()
    assert result.errors == {PATHS[1]: "NOTICE"} and result.chunks == alone.chunks
    site.pages = manual()
    assert "explains wicks" in crawl().text(PATHS[0])


def test_a_start_page_that_an_error_replaced_comes_back(serve, crawl):
    site = serve(manual(lang="de"))
    crawl(f"{site.origin}/docs/")
    site.pages["/docs/"] = page("Error", "<p>Something went wrong on our side.</p>" * 60)
    assert "explains it all" in crawl().text("/docs/")
    assert "went wrong" in crawl(**NO_HOLD).text("/docs/")
    site.pages = manual(lang="de")
    crawl()
    result = crawl(**NO_HOLD)
    assert "explains it all" in result.text("/docs/") and len(result.pages) == 11


def test_pages_that_redirect_to_a_stored_page_in_doubt_stay(site, crawl):
    site.pages |= dict.fromkeys(PATHS[:2], NOTICES["the same"]) | {PATHS[2]: redirect(PATHS[0])}
    assert crawl().chunks == site.first.chunks


WORDS = [f"{a}{b}" for a in ("bor", "dal", "fen", "gim") for b in ("ax", "et", "ip", "on", "um")]
NOINDEX = "<meta name=robots content=noindex>"


def article(word, **options):
    text = f"We tell you how the {word} works, and what to do if you have to wait for the {word}s."
    return page(word.title(), f"<p>{text}</p>", **options)


def large_manual():
    return {f"/{word}": article(word) for word in WORDS} | {"/": page("Home", None, *WORDS)}


def removed(word):
    return page(word.title(), "<p>This API was removed in version 3.0.</p>")


SORRY = "We are sorry that you have to wait for the site, and we tell you what we do to mend it. "
DOUBTFUL = {
    "removed": {f"/{word}": removed(word) for word in WORDS[:3]},
    "own title": {
        f"/{word}": page(word.title(), f"<p>Could not load the content of {word.title()}.</p>")
        for word in WORDS[:3]
    },
    "long": {f"/{word}": page("Maintenance", f"<p>{SORRY}</p>" * 19) for word in WORDS[:4]},
    "noindex": {"/borax": article("borax", head=NOINDEX)},
    "by a header": {"/borax": Reply(article("borax"), headers={"X-Robots-Tag": "noindex"})},
    "language": {"/borax": page("Borax", "<p>So arbeitet das Gerät.</p>", lang="de")},
    "merged": dict.fromkeys(["/borax", "/boret"], redirect("/old"))
    | {"/old": page("Retired", "<p>These parts are no longer sold.</p>")},
}


@pytest.mark.parametrize("change", DOUBTFUL)
def test_a_doubtful_change_waits_and_then_arrives(serve, crawl, tmp_path, change):
    site = serve(large_manual())
    first = crawl(site.origin)
    site.pages |= DOUBTFUL[change]
    for options in (NO_HOLD, {}):  # a change is never taken by the run that finds it
        result = crawl(**options)
        assert result.code == 0 and not result.changes and result.pages == first.pages
        assert "/borax" in next(text for text in result.run["warnings"] if "wait" in text)
        assert result.errors["/borax"] == "NOTICE" and not result.run["left_out"]
    result = crawl(**NO_HOLD)
    assert result.code == 0 and not result.errors and replayed(result) == result.chunks
    assert undated(result) == undated(crawl(site.origin, DOCSRAG_OUTPUT_DIR=tmp_path / "fresh"))
    assert not crawl().changes


def undated(result):
    rows = sorted(result.rows, key=lambda row: (row["sourceUrl"], row["chunkIndex"]))
    return [row | {"scrapedAt": ""} for row in rows]


def test_the_wait_begins_again_after_a_recovery_or_another_change(serve, crawl):
    site = serve(large_manual())
    crawl(site.origin)
    for change in (DOUBTFUL["removed"], {}, DOUBTFUL["removed"], DOUBTFUL["own title"]):
        site.pages = large_manual() | change
        assert not crawl(**NO_HOLD).changes


def test_the_wait_goes_on_through_an_error_and_for_the_last_page_of_an_outage(serve, crawl):
    site = serve(large_manual())
    crawl(site.origin)
    for change in (
        DOUBTFUL["removed"],
        {"/borax": Reply(status=403)},
        {"/borax": removed("borax")},
    ):
        site.pages = large_manual() | change
        assert not crawl().changes
    assert "was removed" in crawl(**NO_HOLD).text("/borax")


def test_over_a_fifth_of_the_pages_are_taken_only_by_allow_shrink(serve, crawl):
    site = serve(large_manual())
    crawl(site.origin)
    site.pages |= {f"/{word}": removed(word) for word in WORDS[:5]}
    for _ in range(2):
        result = crawl(**NO_HOLD)
        assert result.code == 1 and not result.changes and "allow_shrink" in result.output
    assert "was removed" in crawl(allow_shrink="true").text("/borax")


def test_a_mark_that_changes_no_row_and_a_merger_that_keeps_the_text_do_not_wait(serve, crawl):
    site = serve(large_manual())
    crawl(site.origin)
    site.pages = {f"/{word}": article(word, head=NOINDEX, lang="de") for word in WORDS}
    site.pages["/"] = page("Home", None, *WORDS, head=NOINDEX, lang="de")
    site.pages |= dict.fromkeys(["/borax", "/boret"], redirect("/both"))
    site.pages["/both"] = article("borax", lang="de").replace("</p>", " So does the boret.</p>")
    result = crawl()
    assert result.code == 0 and not result.errors
    assert "/both" in result.stored and "/boret" not in result.stored


@pytest.mark.parametrize("languages", [("", ""), ("en", "")])
def test_a_notice_in_another_language_waits_also_where_none_was_declared(serve, crawl, languages):
    site = serve(large_manual())
    site.pages |= {
        f"/{w}": article(w, lang=lang) for w, lang in zip(WORDS, languages, strict=False)
    }
    first = crawl(site.origin, variants="all" if languages[0] else "start")
    site.pages |= dict.fromkeys(["/borax", "/boret"], page("Wartung", "Gleich zurück.", lang="de"))
    assert crawl().chunks == first.chunks


def test_a_notice_that_counts_down_goes_on_waiting_on_its_last_page(serve, crawl):
    site = serve(large_manual())
    crawl(site.origin)
    for minutes, paths in ((5, ["/borax", "/boret"]), (4, ["/borax"])):
        notice = page("Down", f"<p>Back in {minutes} minutes.</p>")
        site.pages = large_manual() | dict.fromkeys(paths, notice)
        assert not crawl().changes


@pytest.mark.parametrize(("status", "paths"), [(301, ["/docs/", *PATHS]), (302, ["/docs/"])])
def test_a_notice_that_the_start_page_redirects_to_is_not_stored(site, crawl, status, paths):
    site.pages |= dict.fromkeys(paths, redirect("/docs/down.html", status))
    site.pages["/docs/down.html"] = NOTICES["the same"]
    assert not crawl().changes and not crawl().changes
    site.pages |= manual()
    assert crawl().chunks == site.first.chunks


def test_a_hidden_notice_on_the_start_page_lets_no_hidden_page_in(serve, crawl):
    site = serve(large_manual() | {"/borax": article("borax", head=NOINDEX)})
    crawl(site.origin)
    site.pages["/"] = NOTICES["marked noindex"]
    assert not crawl().changes


def test_a_page_that_was_left_out_comes_back_at_once(serve, crawl):
    site = serve(large_manual() | DOUBTFUL["language"])
    assert "/borax" not in crawl(site.origin).stored
    site.pages = large_manual()
    assert "/borax" in crawl().stored


def test_a_date_in_words_does_not_begin_the_wait_again(serve, crawl):
    site = serve(large_manual())
    crawl(site.origin)
    for day in ("Monday", "Tuesday"):
        for word in WORDS[:3]:
            site.pages[f"/{word}"] = removed(word).replace("</p>", f" Built on {day}.</p>")
        result = crawl(**NO_HOLD)
    assert "was removed" in result.text("/borax")


def test_files_never_wait(crawl, tmp_path):
    files = {f"{word}.html": article(word) for word in WORDS[:3]}
    crawl(path=write_files(tmp_path / "docs", files))
    write_files(tmp_path / "docs", {f"{word}.html": removed(word) for word in WORDS[:3]})
    assert crawl(spider="files").run["counts"]["changed"] == 3
