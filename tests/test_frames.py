"""What a crawl learns from seeing many pages: the site's frame, and pages that repeat others."""

import time
from string import ascii_lowercase

import pytest

from tests.crawling import path_of, replayed
from tests.servers import page, redirect, sitemap

TOPICS = [
    f"{a}{b}"
    for a in ("bor", "dal", "fen", "gim", "hul")
    for b in ("ax", "et", "ip", "on", "um", "yr")
]
BANNER = "Nueva edición: apúntate hoy al curso de faroles y recibe un regalo."
FURNITURE = ["Nueva edición", "Faroles S.A.", "Sigue", "Vuelve", "Compilado", "logo.png"]


def text_of(topic):
    return (
        f"<h2>DESCRIPCIÓN</h2><p>El módulo {topic} enciende la mecha cuando se lo piden.</p>"
        f"<p>Nadie debe tocar {topic} mientras esté caliente o encendido.</p>"
        "<h2>LICENCIA</h2><p>Este módulo se distribuye con la licencia del proyecto.</p>"
    )


def framed(n, text=None, banner=BANNER, foot=""):
    """No name, tag or English word gives the furniture away."""
    topic, before, after = TOPICS[n], TOPICS[n - 1], TOPICS[(n + 1) % len(TOPICS)]
    return (
        f"<html lang=es><title>{topic} | Faroles S.A.</title><body class=p{n}>"
        f"<div><img src=/logo.png><h1>Faroles S.A.</h1></div><div><p>{banner}</p></div>"
        f"<div><h2>{topic}</h2>{text or text_of(topic)}"
        f"<p>Vuelve: <a href={before}>{before}</a> Sigue: <a href={after}>{after}</a></p></div>"
        f"<div><p>Compilado el {n + 1} de mayo de 2026, con la revisión {n * 37} del manual.</p>"
        f"{foot}</div>"
    )


def manual(**options):
    pages = {f"/{topic}": framed(n, **options) for n, topic in enumerate(TOPICS)}
    return pages | {"/sitemap.xml": sitemap(*pages)}


def furniture_in(result, words=FURNITURE):
    return {word for row in result.chunks for word in words if word in str(row)}


def undated(result):
    return [row | {"scrapedAt": ""} for row in result.chunks]


def test_the_frame_goes_and_what_authors_repeat_stays(serve, crawl):
    result = crawl(serve(manual()).origin)
    assert len(result.pages) == 30 and not furniture_in(result)
    for topic in TOPICS:
        text = result.text(f"/{topic}")
        assert (
            text.startswith(f"Section: {topic} > DESCRIPCIÓN") and "licencia del proyecto." in text
        )
    assert BANNER in (crawl.folder / "report.html").read_text()


def test_it_is_learnt_from_pages_that_are_named_or_found_one_by_one(serve, crawl):
    site = serve(manual())
    listed = crawl(site.origin)
    del site.pages["/sitemap.xml"]
    named = " ".join(f"{site.origin}/{topic}" for topic in TOPICS)
    site.pages["/"] = f"<a href={TOPICS[0]}>Entra aquí</a>"
    for name, urls, mode in [("named", named, "single"), ("chain", site.origin, "auto")]:
        crawl.folder = crawl.output / name
        rows = undated(crawl(urls, name=name, mode=mode))
        assert [row for row in rows if path_of(row["sourceUrl"]) != "/"] == undated(listed)


def test_each_site_has_its_own_frame(serve, crawl):
    sites = [serve(manual()), serve(manual(banner="Otro anuncio que nadie ha pedido leer hoy."))]
    result = crawl(" ".join(site.origin for site in sites), dedupe="off")
    assert len(result.pages) == 60 and not furniture_in(result, [*FURNITURE, "Otro anuncio"])


def test_a_slow_page_and_few_requests_at_once_change_no_row(serve, crawl):
    site = serve(manual())
    first = crawl(site.origin)
    site.pages[f"/{TOPICS[3]}"] = lambda _: time.sleep(1) or framed(3)
    crawl.folder = crawl.output / "slow"
    assert undated(crawl(site.origin, name="slow", CONCURRENT_REQUESTS=2)) == undated(first)


def test_prose_that_no_other_page_has_is_not_the_frame(serve, crawl):
    own = "<p>Gracias a Inés por el arreglo de esta página.</p>"
    site = serve(
        manual()
        | {f"/{TOPICS[n]}": framed(n, foot=own.replace("Inés", TOPICS[n])) for n in (2, 25)}
    )
    result = crawl(site.origin)
    assert all(f"Gracias a {TOPICS[n]}" in result.text(f"/{TOPICS[n]}") for n in (2, 25))


@pytest.mark.parametrize(
    "place", ["<main>{}<div class=footer>{}</div></main>", "<main>{}</main><aside>{}</aside>"]
)
def test_a_sentence_of_the_pages_own_stays_wherever_it_stands(serve, crawl, place):
    def html(topic):
        own = f"<p>Mind that {topic} needs a restart after each change.</p>"
        return f"<title>{topic}</title>" + place.format(f"<h1>{topic}</h1>{text_of(topic)}", own)

    pages = {f"/{topic}": html(topic) for topic in TOPICS[:5]}
    result = crawl(serve(pages | {"/sitemap.xml": sitemap(*pages)}).origin)
    assert all("needs a restart" in result.text(path) for path in pages)


@pytest.mark.parametrize(
    "ending",
    [
        "<div class=since>Available since version 2.{n}</div>",
        "<p>See also: <a href={other}>{other}</a></p>",
        "<div class=note><p>This module is experimental, and may change.</p></div>",
        "<div class=x><p><b>Ojo:</b> Guarde una copia de todo antes de empezar.</p></div>",
        "<aside><p>Keep a copy of everything before you begin.</p></aside>",
        "<hr><p>The service listens on port 80{n}0 by default.</p>",
        "<pre>#include &lt;lantern.h&gt;</pre>",
        "</div><section><h2>Bugs</h2><p>Please report them to the list.</p></section><div>",
    ],
)
def test_an_authors_ending_on_every_page_stays(serve, crawl, ending):
    def html(n, topic):
        text = f"<p>The module {topic} lights the wick when it is asked to.</p>"
        end = ending.format(n=n, other=TOPICS[(n + 1) % 8])
        return f"<main><div><h1>{topic}</h1>{text}{end}</div></main>"

    pages = {f"/{topic}": html(n, topic) for n, topic in enumerate(TOPICS[:8])}
    result = crawl(serve(pages | {"/sitemap.xml": sitemap(*pages)}).origin)
    assert not any(result.text(path).endswith("asked to.") for path in pages)


@pytest.mark.parametrize(
    "ending",
    [
        "<div>Publicado por la cooperativa, sin garantía alguna. Hoja {n} de 8</div>",
        "<p>© 2024 La cooperativa · <a href=/legal>Aviso</a></p>",
        "<div><a href={other}>Sigue: {other}</a></div>",
    ],
)
def test_a_footer_that_nothing_parts_from_the_text_goes(serve, crawl, ending):
    def html(n, topic):
        text = f"<p>The module {topic} lights the wick when it is asked to.</p>"
        return f"<h1>{topic}</h1>{text}{ending.format(n=n, other=TOPICS[(n + 1) % 8])}"

    pages = {f"/{topic}": html(n, topic) for n, topic in enumerate(TOPICS[:8])}
    result = crawl(serve(pages | {"/sitemap.xml": sitemap(*pages)}).origin)
    assert all(result.text(path).endswith("asked to.") for path in pages)


def test_a_refresh_changes_only_what_changed_and_a_new_theme_is_learnt(serve, crawl):
    site = serve(manual())
    crawl(site.origin)
    news = {f"/new{n}": page(f"New {n}", f"<p>Plain page on {TOPICS[n]}.</p>") for n in range(25)}
    site.pages |= news | {
        "/sitemap.xml": sitemap(*news),
        "/hulyr": framed(29, "<p>Ya no vale.</p>"),
    }
    result = crawl(site.origin)
    assert {path_of(change["sourceUrl"]) for change in result.changes} == {"/hulyr", *news}
    assert not furniture_in(result)
    site.pages = manual(banner="Nos mudamos de oficina el mes que viene, perdonen las molestias.")
    result = crawl(site.origin)
    assert not furniture_in(result, [*FURNITURE, "mudamos"]) and replayed(result) == result.chunks
    assert crawl.docsrag("reprocess", "site").returncode == 0 and not crawl.look().changes


def test_pages_that_got_a_new_theme_early_lose_its_frame_once_most_have_it(serve, crawl):
    site, themed = serve(manual()), manual(banner="Nos mudamos de oficina el mes que viene, ya.")
    crawl(site.origin)
    site.pages |= {path: themed[path] for path in ("/boret", "/hulum")}
    assert furniture_in(crawl(site.origin), ["mudamos"])
    assert not crawl(site.origin).changes
    site.pages = themed
    result = crawl(site.origin)
    assert not furniture_in(result, ["mudamos"]) and replayed(result) == result.chunks
    assert crawl(site.origin).run["counts"]["converted"] == 0


def test_pages_that_were_too_few_to_learn_from_lose_their_frame_later(serve, crawl):
    site = serve(manual())
    assert furniture_in(crawl(site.origin, max_pages=2))
    assert not furniture_in(crawl(site.origin))


def chapter(topic):
    return f"<p>The part {topic} holds the wick.</p><p>Clean {topic} once in every week.</p>"


@pytest.mark.parametrize("headed", [True, False])
def test_a_page_that_contains_many_others_is_left_out_unless_named(serve, crawl, headed):
    whole = "".join(f"<h2>{topic}</h2>" * headed + chapter(topic) for topic in TOPICS)
    pages = {f"/{topic}": page(topic, chapter(topic)) for topic in TOPICS}
    site = serve(pages | {"/": page("Home", None, "/all", *pages), "/all": page("All", whole)})
    result = crawl(site.origin)
    assert result.stored == sorted(["/", *pages]) and "/all. To take one in" in result.output
    assert replayed(result) == result.chunks and (result.pages == result.stored or not headed)
    assert not crawl(site.origin).changes
    assert "/all" in crawl(f"{site.origin}/all", mode="single").stored
    site.pages["/all"] = page("All", whole + "<p>The end.</p>")
    assert "The end." in crawl(site.origin).text("/all")


@pytest.mark.parametrize("answer", [None, redirect("/all")])
def test_it_comes_in_once_the_pages_that_it_repeats_have_gone(serve, crawl, answer):
    whole = "".join(f"<h2>{topic}</h2>{chapter(topic)}" for topic in TOPICS[:5])
    pages = {f"/{topic}": page(topic, chapter(topic)) for topic in TOPICS[:12]}
    site = serve(pages | {"/": page("Home", None, *pages, "/all"), "/all": page("All", whole)})
    assert "/all" not in crawl(site.origin).stored
    for topic in TOPICS[:5]:
        del site.pages[f"/{topic}"]
        site.pages |= {f"/{topic}": answer} if answer else {}
    crawl(site.origin)
    assert crawl(site.origin).stored == sorted(["/", "/all", *list(pages)[5:]])


def test_a_page_with_much_of_its_own_besides_stays(serve, crawl):
    whole = "".join(f"<h2>{topic}</h2>{chapter(topic)}" for topic in TOPICS[:8])
    pages = {f"/{topic}": page(topic, chapter(topic)) for topic in TOPICS[:5]}
    site = serve(pages | {"/": page("Home", None, *pages, "/all"), "/all": page("All", whole)})
    assert "/all" in crawl(site.origin).stored


def test_release_notes_that_repeat_one_another_all_stay(serve, crawl):
    notes = {f"/v{n}": page(f"v{n}", "".join(map(chapter, TOPICS[:n]))) for n in range(1, 31)}
    assert len(crawl(serve(notes | {"/": page("Home", None, *notes)}).origin).pages) == 31


def test_a_back_of_book_index_is_left_out_and_a_list_of_commands_is_not(serve, crawl):
    def entries(line):
        words = [(letter, f"{letter}{ending}") for letter in "abcdefgh" for ending in TOPICS[:4]]
        return "".join(
            f"<h2>{letter}</h2>" * word.endswith("ax") + line.format(word) for letter, word in words
        )

    options = [f"<a href=/stichworte#{letter}>{letter}x</a>" for letter in ascii_lowercase]
    options = [
        link.replace("/stichworte", "/") if n % 2 else link for n, link in enumerate(options)
    ]
    warning = "<p>Remove these options before you start the new version.</p>"
    site = serve({
        "/": page("Home", None, "/stichworte", "/befehle", "/werte", "/weg"),
        "/werte": page("Werte", "".join(f"<p>{link} is 5</p>" for link in options)),
        "/weg": page("Weg", warning + "".join(f"<p>{link}</p>" for link in options)),
        "/stichworte": page("Stichworte", entries("<p>{0}, <a href=/#{0}>Kapitel 1</a></p>")),
        "/befehle": page("Befehle", entries("<p><a href=//x.test/{0}>{0}</a> macht Licht</p>")),
    })  # fmt: skip
    result = crawl(site.origin)
    assert result.pages == ["/", "/befehle", "/weg", "/werte"]
    assert result.run["left_out"] == {"generated index": 1}
