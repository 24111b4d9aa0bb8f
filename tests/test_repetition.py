"""What many pages repeat: an author's text stays, and a page that only repeats others goes."""

from string import ascii_lowercase

import pytest

from docsrag import api
from docsrag.corpus.state.corpus import Corpus
from docsrag.corpus.state.database import StateLocation
from tests.crawling import replayed
from tests.servers import page, redirect, sitemap

TOPICS = [
    f"{a}{b}"
    for a in ("bor", "dal", "fen", "gim", "hul")
    for b in ("ax", "et", "ip", "on", "um", "yr")
]


ENDINGS = [
    "<div class=since>Available since version 2.{n}</div>",
    "<div class=sunset>This endpoint will be switched off on 203{n}-01-01.</div>",
    "<p>See also: <a href={other}>{other}</a></p>",
    "<div class='admonition danger'><p>This command deletes data for good.</p></div>",
    "<div class=x><p><b>Ojo:</b> Guarde una copia de todo antes de empezar.</p></div>",
    "<aside><p>Keep a copy of everything before you begin.</p></aside>",
    "<hr><p>The service listens on port 80{n}0 by default.</p>",
    "<pre>#include &lt;lantern.h&gt;</pre>",
    "</div><section><h2>Bugs</h2><p>Please report them to the list.</p></section><div>",
]


@pytest.mark.parametrize("ending", ENDINGS)
def test_an_authors_ending_stays(ending):
    assert not api.convert(module(0, ending), "https://a.test/").markdown.endswith("asked to.")


def module(n, ending):
    text = f"<p>The module {TOPICS[n]} lights the wick when it is asked to.</p>"
    end = ending.format(n=n, other=TOPICS[(n + 1) % 8])
    return f"<main><div><h1>{TOPICS[n]}</h1>{text}{end}</div></main>"


def test_a_page_has_the_same_rows_in_a_crawl_as_alone(serve, crawl):
    pages = {f"/{topic}": module(n, "".join(ENDINGS)) for n, topic in enumerate(TOPICS[:8])}
    site = serve(pages | {"/sitemap.xml": sitemap(*pages)})
    crawled = [row["markdownChunk"] for row in crawl(site.origin).chunks]
    alone = (api.chunk(api.convert(pages[path], site.origin + path)) for path in sorted(pages))
    assert crawled == [row.markdownChunk for rows in alone for row in rows]


def test_the_frames_of_an_earlier_release_are_forgotten(serve, crawl):
    site = serve({"/": page("Home")})
    before = crawl(site.origin).chunks
    with Corpus.open(StateLocation(crawl.output), "site", write=True) as corpus:
        corpus.put_fact("frames", {site.origin: [{"blocks": [{"example": "jo@example.org"}]}]})
    assert crawl(site.origin).chunks == before
    with Corpus.open(StateLocation(crawl.output), "site") as corpus:
        assert corpus.fact("frames") is None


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


WARNING = "<p>Back up the database first.</p><pre>lamp up --to 3</pre>"


def test_a_guide_that_includes_shared_snippets_stays_whole(serve, crawl):
    guide = WARNING + "".join(f"<h2>{topic}</h2>{chapter(topic)}" for topic in TOPICS[:5])
    pages = {f"/{topic}": page(topic, chapter(topic)) for topic in TOPICS}
    site = serve(pages | {"/": page("Home", None, *pages, "/up"), "/up": page("Upgrade", guide)})
    text = crawl(site.origin).text("/up")
    assert "Back up" in text and "lamp up --to 3" in text and text.count("holds the wick") == 5


@pytest.mark.parametrize(("count", "heading"), [(15, "Part"), (30, "{}")])
def test_of_a_manual_on_one_page_only_what_it_alone_says_is_kept(serve, crawl, count, heading):
    topics = TOPICS[:count]
    whole = WARNING + "".join(f"<h2>{heading.format(t)}</h2>{chapter(t)}" for t in topics)
    whole = whole.replace("dalax once", "dalax twice")
    pages = {f"/{topic}": page(topic, chapter(topic)) for topic in topics}
    site = serve(pages | {"/": page("Home", None, "/all", *pages), "/all": page("All", whole)})
    result = crawl(site.origin)
    own = [row for row in result.chunks if row["sourceUrl"].endswith("/all")]
    assert [(row["chunkIndex"], row["totalChunksInPage"]) for row in own] == [(0, 2), (1, 2)]
    assert "lamp up --to 3" in own[0]["markdownChunk"] and "twice" in own[1]["markdownChunk"]
    assert "only what they alone say" in result.output and replayed(result) == result.chunks
    assert not crawl(site.origin).changes and not crawl(spider="reprocess").changes
    assert crawl(f"{site.origin}/all", mode="single").text("/all").count("the wick") == count


def test_what_an_edit_leaves_to_the_manual_alone_comes_in(serve, crawl):
    whole = "".join(f"<h2>{topic}</h2>{chapter(topic)}" for topic in TOPICS)
    pages = {f"/{topic}": page(topic, chapter(topic)) for topic in TOPICS}
    site = serve(pages | {"/": page("Home", None, *pages, "/all"), "/all": page("All", whole)})
    crawl(site.origin)
    site.pages["/dalax"] = page("dalax", "<p>The part dalax holds the wick.</p>")
    crawl(site.origin)
    assert "Clean dalax" in crawl(site.origin).text("/all")
    assert crawl(site.origin).run["counts"]["converted"] == 0


def test_a_manual_does_not_double_chapters_that_have_many_sections(serve, crawl):
    def sections(word):
        return "".join(f"<h2>{topic}</h2>{chapter(word + topic)}" for topic in TOPICS)

    pages = {f"/{word}": page(word, sections(word)) for word in TOPICS[:5]}
    pages["/all"] = page("All", "".join(map(sections, TOPICS[:5])))
    assert len(crawl(serve(pages | {"/": page("Home", None, *pages)}).origin).stored) == 6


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
