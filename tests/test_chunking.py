import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from docsrag import api
from docsrag.chunking.blocks import read_blocks

URL = "https://docs.example.org/page"
GFM = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table")


def rows(markdown, max_tokens=500, overlap_tokens=0):
    document = api.convert(markdown, URL, content_type="text/markdown")
    return api.chunk(document, max_tokens=max_tokens, overlap_tokens=overlap_tokens)


def bodies(*arguments, **options):
    return [body(row) for row in rows(*arguments, **options)]


def body(row):
    return row.markdownChunk.split("\n\n", 1)[1]


def sentences(count, start=0):
    return " ".join(f"Sentence number {n} is here." for n in range(start, start + count))


def test_a_bare_heading_rides_with_the_next_chunk():
    first, last = rows("# A\n\n## B\n\nText.\n\n## C")
    assert (first.sectionBreadcrumb, body(first)) == ("A > B", "# A\n\n## B\n\nText.")
    assert body(last) == "## C"


@pytest.mark.parametrize("fence", ["```", "~~~"])
def test_a_comment_in_code_is_no_heading(fence):
    (row,) = rows(f"# Run\n{fence}sh\n# build first\nmake\n  twice: 1\n{fence}")
    assert (
        row.markdownChunk == "Section: Run\n\n# Run\n\n```sh\n# build first\nmake\n  twice: 1\n```"
    )


def test_headings_in_tabs_callouts_and_lists_start_no_section():
    text = '# A\n\n<Tab title="T">\n## In tab\nx\n</Tab>\n\n> ## In quote\n\n- ## In list'
    assert [row.sectionBreadcrumb for row in rows(text)] == ["A"]


def test_a_long_table_repeats_its_header_and_keeps_each_row_once():
    header = "| Name | Default |\n| --- | --- |\n"
    lines = [f"| name{n} | {n} |" for n in range(200)]
    pieces = [
        piece.removeprefix("# T\n\n")
        for piece in bodies("# T\n\n" + header + "\n".join(lines), 125, 20)
    ]
    assert len(pieces) > 5 and all(piece.startswith(header) for piece in pieces)
    assert [line for piece in pieces for line in piece.split("\n")[2:]] == lines


def test_code_stays_with_the_sentence_that_introduces_it():
    code = "```\n" + "x = 1\n" * 40 + "```"
    assert bodies(f"# A\n\n{sentences(9)} Run this:\n\n{code}", 100)[-1].endswith(
        f"Run this:\n\n{code}"
    )


def test_only_a_block_too_large_by_itself_is_oversize():
    code = "```\n" + "x = 1\n" * 200 + "```"
    before, block, after = rows(f"# A\n\nBefore.\n\n{code}\n\nAfter.", 100, 20)
    assert (before.flags, block.flags, after.flags, body(block)) == ([], ["oversize"], [], code)


@pytest.mark.parametrize(
    "sentence", ["This one ends here. ", "这是一个完整的句子。", "यह एक पूरा वाक्य है। "]
)
def test_prose_splits_between_sentences_in_any_script(sentence):
    pieces = bodies("# A\n\n" + sentence * 100, 100)
    assert len(pieces) > 3 and all(piece.endswith(sentence.strip()) for piece in pieces)


def test_only_prose_overlaps_and_never_across_sections():
    first, second, *_ = bodies(f"# A\n\n{sentences(40)}", 100, 10)
    assert second.startswith(first[first.rindex("Sentence") :])
    assert bodies(f"# A\n\n{sentences(3)}\n\n## B\n\nOwn.", 100, 50)[1] == "## B\n\nOwn."


def test_links_and_spans_are_not_cut():
    span = "[two. Words here](https://a.org/x) and `a. B c` and **b. Old text** "
    for piece in bodies("# A\n\n" + span * 60, 100, 20):
        assert not re.search(r"[\[\]*`]", GFM.render(piece))


def test_a_long_breadcrumb_is_shortened_in_the_section_line_alone():
    titles = [f"Heading {n} " + "long " * 12 + "end" for n in range(1, 6)]
    row = rows(
        "".join(f"{'#' * n} {title}\n\nText.\n\n" for n, title in enumerate(titles, 1)), 100
    )[-1]
    assert row.sectionBreadcrumb == " > ".join(titles)
    assert "…" in row.markdownChunk and row.estimatedTokens <= 100


def test_editing_a_section_leaves_the_others_even_under_the_same_heading():
    def others(first):
        found = rows(f"# A\n\nTop.\n\n## Example\n\n{first}\n\n## Example\n\nSecond.", 100)
        return [(row.chunkId, row.sha256Hash) for row in (found[0], found[-1])]

    assert others("Short.") == others(sentences(50))


WORDS = st.sampled_from(
    [
        "word",
        "Next.",
        "漢字です。",
        "`co de`",
        "**bo ld**",
        "[li nk](https://a.org/x)",
        "1.",
        "-",
        "#",
        ">",
        "x" * 450,
        "é" * 30,
        "|",
    ]
)
PROSE = st.lists(WORDS, min_size=1, max_size=90).map(lambda words: "Start " + " ".join(words))
CODE_LINES = st.sampled_from(
    ["x = 1", "", "    deep", "\ttab", "# note", "```", "> q", "- i", "y" * 90]
)
CODE = st.lists(CODE_LINES, max_size=25).map(
    lambda lines: "\n".join(["````py", "first", *lines, "last", "````"])
)
TABLE = st.lists(st.integers(1, 90), min_size=1, max_size=25).map(
    lambda sizes: (
        "| Head | Er |\n| --- | --- |\n" + "\n".join(f"| {'cell ' * n}| z |" for n in sizes)
    )
)


def nested(blocks):
    runs = st.lists(blocks, min_size=1, max_size=4).map("\n\n".join)

    def items(marker):
        return lambda texts: "\n".join(
            marker + t.replace("\n", "\n" + " " * len(marker)) for t in texts
        )

    lists = st.lists(runs, min_size=1, max_size=4)
    quotes = runs.map(lambda text: "> " + text.replace("\n", "\n> "))
    return quotes | lists.map(items("- ")) | lists.map(items("1. "))


HEADING = st.tuples(st.integers(1, 4), st.integers(1, 25)).map(
    lambda h: "#" * h[0] + " title" * h[1]
)
BLOCKS = HEADING | st.recursive(PROSE | CODE | TABLE, nested, max_leaves=8)
PAGES = st.lists(BLOCKS, min_size=1, max_size=8).map("\n\n".join)


def fences(markdown):
    return [token.content for token in GFM.parse(markdown) if token.type == "fence"]


def letters(markdown):
    """What a reader sees, without table headers, which may repeat."""
    text = re.sub(r"<thead>.*?</thead>|<[^>]*>", "", GFM.render(markdown), flags=re.S)
    return "".join(text.split())


def is_subsequence(part, whole):
    remaining = iter(whole)
    return all(char in remaining for char in part)


@settings(max_examples=200)
@given(PAGES, st.integers(100, 250), st.sampled_from([0, 0, 15, 99]))
def test_chunks_hold_the_whole_page_within_their_size(markdown, max_tokens, overlap):
    document = api.convert(markdown, URL, content_type="text/markdown")
    chunks = api.chunk(document, max_tokens=max_tokens, overlap_tokens=overlap)
    pieces = list(map(body, chunks))
    assert [code for piece in pieces for code in fences(piece)] == fences(document.markdown)
    whole, joined = letters(document.markdown), "".join(map(letters, pieces))
    assert is_subsequence(whole, joined) if overlap else whole == joined
    for row, piece in zip(chunks, pieces, strict=True):
        assert ("oversize" in row.flags) == (row.estimatedTokens > max_tokens)
        if "oversize" in row.flags:
            kinds = [token.type for token in GFM.parse(piece)]
            assert "paragraph_open" not in kinds
            assert (
                kinds.count("fence") + kinds.count("tr_open") // 2 == 1
                and kinds.count("tr_open") < 3
            )
    assert len({row.chunkId for row in chunks}) == len(chunks)
    again = rows(markdown, max_tokens, overlap)
    assert [replace(row, scrapedAt="") for row in again] == [
        replace(row, scrapedAt="") for row in chunks
    ]


def test_blocks_know_the_lists_and_quotes_around_them():
    text = "## T\n\n- a  \n  b\n  - c\n\n10. ```\n    x\n\n    - y\n    ```\n\n> q\n>\n> | h |\n> | --- |\n> | 1 |\n> | 2 |"
    assert [
        (block.kind.name, block.text, [container.first for container in block.containers])
        for block in read_blocks(text)
    ] == [
        ("HEADING", "## T", []),
        ("PROSE", "a  \nb", ["- "]),
        ("PROSE", "c", ["- ", "- "]),
        ("CODE", "```\nx\n\n- y\n```", ["10. "]),
        ("PROSE", "q", ["> "]),
        ("ROW", "| h |\n| --- |\n| 1 |", ["> "]),
        ("ROW", "| 2 |", ["> "]),
    ]


def test_a_definition_that_is_cut_names_its_terms_in_each_later_chunk():
    steps = "".join(f"\n    Step {n} is taken after the one before it.\n" for n in range(30))
    chunks = rows(
        f"# T\n\n- **`--boil`**\n\n  - **mode**\n{steps}\n- **--pour**\n\n  Pours.", 100, 0
    )
    assert len(chunks) > 3 and max(row.estimatedTokens for row in chunks) <= 100
    for row in chunks[1:-1]:
        assert row.markdownChunk.startswith("Section: T > --boil > mode\n\nStep")
        assert row.sectionBreadcrumb == "T > --boil > mode"
