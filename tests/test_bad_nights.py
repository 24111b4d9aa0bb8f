"""A site that misbehaves for a night changes nothing in its corpus, and the run says so."""

import uuid

import pytest

from tests.crawling import replayed
from tests.servers import Reply, page, redirect

TOPICS = ["wicks", "fuel", "glass", "smoke", "wind", "soot", "hooks", "cases", "matches", "storage"]
PATHS = [f"/docs/{topic}" for topic in TOPICS]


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
    assert "went wrong" in crawl().text("/docs/")
    site.pages = manual(lang="de")
    result = crawl()
    assert "explains it all" in result.text("/docs/") and len(result.pages) == 11
