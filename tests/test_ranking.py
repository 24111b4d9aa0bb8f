"""What comes first, by keywords alone, and what a hit's text is."""

from functools import partial
from urllib.parse import quote, unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from docsrag import api
from docsrag.chunking import estimate_tokens
from docsrag.core.versions import highest_match, highest_of_each
from docsrag.corpus.rows import json_line
from docsrag.search.query import Hits
from docsrag.search.reading.budget import fitted

LONG = "It runs in the current transaction, and commits nothing until you ask for that. " * 4
TEXTS = {
    "join": "Call `os.path.join` here.",
    "loose": "The os has a path, which you may join. A dry season; a run of retries at max.",
    "retries": "Set `max_retries` or `connectTimeout`.",
    "flag": "Pass `--dry-run` first.",
    "japanese": "設定ファイルを作成します。",
    "chinese": "如何配置数据库连接。",
    "thai": "การตั้งค่าฐานข้อมูลทำได้ง่าย",
    "hindi": "यह किताब नई है।",
    "hindi-2": "यह कुतुब नई है।",
    "hebrew": "הַקֹּבֶץ נשמר",
    "polish": "Biuro w mieście Łódź, Große Straße.",
    "forms": "A cafe\u0301 with a ﬁlter and ＷＩＤＥ letters.",
    "c": "The C client links the C library.",
    "c++": "The C++ client has a header.",
    "f#": "Scripts in F#.",
    "arrow": "Write `doc->key` for JSON, and **never** guess.",
    "arrows": "Write `doc->>key` for text.",
    "power": "The `**` operator raises.",
    "ref": "A ref is a ref, and a branch has one.",
    "$ref": "Schemas point to others with `$ref` and a path.",
    "auth": "Authentication takes a token.",
    "method": f"## Session.execute(sql)\n\n{LONG}",
    "option": f"## -O, --optimize=LEVEL\n\n{LONG}",
    "option-2": "## -o FILE\n\nWhere to write.",
    "setting": f"| Name | Meaning |\n|---|---|\n| `work_mem` | {LONG} |",
    "command": f"## lamp-light(1)\n\n{LONG}",
    "mentions": "Session.execute and Session.execute heed --optimize and work_mem, as lamp light does.",
    "guide": "Wicks are trimmed with scissors before each use.",
    "changelog": "Wicks are trimmed with scissors.",
}


def write_corpus(folder, texts):
    folder.mkdir(exist_ok=True)
    pages = (
        api.convert(f"# T\n\n{text}", f"https://a.org/{quote(name)}", content_type="text/markdown")
        for name, text in texts.items()
    )
    rows = (json_line(row) for page in pages for row in api.chunk(page))
    (folder / "chunks.jsonl").write_bytes(b"".join(rows))


@pytest.fixture(scope="module")
def search(tmp_path_factory):
    output = tmp_path_factory.mktemp("output")
    write_corpus(output / "main", TEXTS)
    write_corpus(output / "a-tiny-one", {"tiny": "Some work on mem, with scissors.", "x": "Else."})
    return partial(api.search, mode="keyword", output_dir=output, store="")


def test_a_words_opposite_is_no_typo_for_it(search):
    assert not search("unauthentication")


def names_of(hits):
    return [unquote(hit.sourceUrl.rpartition("/")[2]) for hit in hits]


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("os.path.join", "join"), ("max_retries", "retries"), ("maxRetries", "retries"),
        ("connect timeout", "retries"), ("--dry-run", "flag"), ("seasons", "loose"),
        ("ファイル", "japanese"), ("ﾌｧｲﾙ", "japanese"), ("数据库", "chinese"), ("库", "chinese"),
        ("ฐานข้อมูล", "thai"), ("किताब", "hindi"), ("कुतुब", "hindi-2"), ("הקבץ", "hebrew"),
        ("Lodz", "polish"), ("STRASSE", "polish"), ("café", "forms"), ("filter", "forms"), ("wide", "forms"),
        ("C++ client", "c++"), ("C client", "c"), ("F#", "f#"), ("Ｃ＋＋", "c++"), ("$ref", "$ref"),
        ("->", "arrow"), ("->>", "arrows"), ("**", "power"),
        ("authentcation", "auth"), ("uathentication", "auth"), ("connectTimeuot", "retries"),
        ("Session.execute", "method"), ("execute()", "method"), ("--optimize", "option"),
        ("-O", "option"), ("-o", "option-2"), ("work_mem", "setting"), ("lamp light", "command"),
        ("trimmed wicks", "guide"), ("when was trimming wicks added", "changelog"),
    ],
)  # fmt: skip
def test_what_comes_first_in_several_corpora(search, query, best):
    assert names_of(search(query))[0] == best


DECLARED = {
    "NewReader": "func NewReader",
    "Client.Do": "func (c *Client) Do",
    "fetch_all": "async def fetch_all(x)",
    "with_capacity": "pub fn with_capacity(n: usize) -> Vec<T>",
    "HashMap": "HashMap<K, V>",
    "setName": "void setName(String n)",
    "push_back": "std::vector<T>::push_back",
    "Array.map": "Array.prototype.map()",
    "Enum.reduce": "Enum.reduce/3",
    "docker run": "docker run [OPTIONS] IMAGE",
    "--color": "--[no-]color",
    "timeout": "timeout: number",
    "work_mem": "The work_mem setting",
    "maxRetries": "max_retries",
}
ENTRIES = ["| Name | Use |\n|-|-|\n| pool_size | {} |", "- **pool_size**: {}", "1. `pool_size`: {}"]


@pytest.mark.parametrize(
    ("name", "definition"),
    [(name, f"## `{text}`\n\n{LONG}") for name, text in DECLARED.items()]
    + [("pool_size", entry.format(LONG)) for entry in ENTRIES],
    ids=[*DECLARED, "row", "bold", "numbered"],
)
def test_a_definition_beats_mentions_and_the_changelog(tmp_path, name, definition):
    others = {"guide": f"Use {name} well, as {name} helps.", "changelog": f"- `{name}` is faster."}
    write_corpus(tmp_path / "c", others | {"api": definition})
    assert names_of(api.search(name, mode="keyword", output_dir=tmp_path))[0] == "api"


def test_a_name_is_denied_only_where_no_page_has_it(tmp_path):
    write_corpus(tmp_path / "lib@2", {"a": "Call `app.add_filter(f)`, or pass --no-dry_run."})
    search = partial(api.search, mode="keyword", output_dir=tmp_path)
    assert not search("add_filter").notices and not search("dry_run").notices
    assert search("add_hook").notices[-1] == "No page has add_hook."
    write_corpus(tmp_path / "lib@1", {"a": "Call `add_hook`."})
    expected = "No page of lib@2 has add_hook. Not searched: lib@1. lib@1 has add_hook."
    assert search("add_hook").notices[-1] == expected


def test_words_in_quotes_are_a_phrase(tmp_path):
    texts = {
        "loose": "## Closed pool\n\nA closed pool is a pool.",
        "exact": f"{LONG} The pool is closed.",
    }
    write_corpus(tmp_path / "c", texts)
    search = partial(api.search, mode="keyword", output_dir=tmp_path)
    assert names_of(search("pool is closed")) == ["loose", "exact"]
    assert names_of(search("“pool is closed”")) == ["exact"]
    assert names_of(search('closed: "pool is closed"')) == ["exact", "loose"]
    assert "No hit has the very words" in search('"closed is pool"').notices[0]


def test_a_library_that_the_query_names_comes_first(tmp_path):
    write_corpus(tmp_path / "alpha", {"a": "Set a cookie on the response, a cookie.", "x": "Else."})
    write_corpus(tmp_path / "omega", {"o": "Set a cookie on the response so.", "x": "Else."})
    search = partial(api.search, mode="keyword", output_dir=tmp_path)
    assert [search(f"{name} set response cookie")[0].corpus for name in ("", "omega")] == [
        "alpha",
        "omega",
    ]


def test_the_corpus_that_is_all_about_a_word_does_not_lose_by_that(tmp_path):
    answer = {"answer": "Skip a test on Windows so."}
    for name, word in (("runner", "test"), ("language", "list")):
        write_corpus(tmp_path / name, answer | {f"p{n}": f"A {word}, {n}." for n in range(300)})
    assert (
        api.search("skip test Windows", mode="keyword", output_dir=tmp_path)[0].corpus == "runner"
    )


@pytest.mark.parametrize(
    ("versions", "best"),
    [("1.0.0rc1 1.0", "1.0"), ("1.9 2.0.0-beta.1", "1.9"), ("2.0a1 2.0rc1 main", "2.0rc1")],
)
def test_a_release_is_preferred_to_a_pre_release(versions, best):
    names = [f"a@{version}" for version in versions.split()]
    assert highest_of_each(names) == [highest_match("a", names)] == [f"a@{best}"]


def test_under_a_budget_passages_compete_and_a_repeat_is_dropped():
    def hit(name, score, *blocks):
        text = "\n\n".join([name, *blocks])
        return api.Hit(
            sourceUrl=name,
            status="",
            scrapedAt="",
            chunkId=name,
            corpus="c",
            score=score,
            text=text,
        )

    near, far, other = (" ".join(f"{letter}{n}" for n in range(50)) for letter in "nfo")
    hits = Hits([hit("A", 0.6, far, near), hit("Copy", 0.59, f"{near} too"), hit("B", 0.55, other)])
    hits.nearness["c", "A"] = [0.1, 0.6]
    assert [found.text for found in fitted(hits, "?", 120)] == [
        f"A\n\n…\n\n{near}",
        f"B\n\n{other}",
    ]


def test_a_typo_in_a_name_finds_its_definition_and_is_told(search):
    hits = search("Session.exeucte")
    assert names_of(hits)[0] == "method" and hits.notices == [
        "Searched also for 'Session.execute'."
    ]


@pytest.mark.parametrize("query", ["TTL", "->>"])
def test_a_budget_keeps_a_short_word_or_a_symbol_and_a_quoted_fence(tmp_path, query):
    code = "".join(f"> step({n})\n" for n in range(60))
    write_corpus(tmp_path / "c", {"p": f"{LONG}\n\n> ```\n{code}> set {query} 1\n> ```"})
    (hit,) = api.search(query, mode="keyword", budget=60, output_dir=tmp_path)
    assert query in hit.text and hit.text.count("```") in (2, 4)


def test_a_score_is_the_same_beside_other_corpora_and_tells_a_weak_match(search):
    assert search("trimmed wicks")[0].score == search("trimmed wicks", "main")[0].score
    good, weak = search("work_mem"), search("work_queue")
    assert not good.notices and "Nothing matches well" in weak.notices[0]
    assert 1 >= good[0].score > 2 * weak[0].score > 0


@given(
    st.text()
    | st.lists(
        st.sampled_from(['"', "*", "NEAR(", " OR ", "body:", "^", "-", "\0", "_", "join"])
    ).map("".join)
)
def test_any_query_text_is_safe(search, query):
    assert search(f"season {query} \udce9", top_k=10**20)


def test_an_index_that_has_followed_changes_equals_a_new_one(tmp_path):
    write_corpus(tmp_path / "old", TEXTS)
    api.index(vectors=False, output_dir=tmp_path)
    changed = TEXTS | {"auth": "Sign in with scissors.", "new": "Wicks burn."}
    del changed["method"]
    for name in ("old", "new"):
        write_corpus(tmp_path / name, changed)
    for query in ("wicks scissors", "Session.execute", "authentcation"):
        old, new = (
            api.search(query, name, mode="keyword", output_dir=tmp_path) for name in ("old", "new")
        )
        assert [(hit.text, hit.score) for hit in old] == [(hit.text, hit.score) for hit in new]
    assert b"authentication" not in (tmp_path / "old/index.sqlite").read_bytes()


def test_text_has_no_link_targets_but_in_code(tmp_path):
    code = "`[a](https://b.org/)`\n\n```\n[c](https://d.org/)\n```"
    write_corpus(tmp_path / "c", {"p": f"## Wicks\n\nSee [the `[0]` one](/x) and {code}"})
    (hit,) = api.search("wicks", mode="keyword", output_dir=tmp_path)
    assert hit.text == f"T > Wicks\n\nSee the `[0]` one and {code}" and "/x" in hit.markdownChunk


@pytest.mark.parametrize("budget", [1, 30, 100, 400, 5000])
def test_a_budget_holds_and_keeps_the_passages_that_match(tmp_path, budget):
    code = "```\n" + "\n".join(f"step({n})" for n in range(150)) + "\nrotate(key)\n```"
    texts = {f"p{n}": f"{LONG}\n\n{LONG}\n\nRotate the key {n} times." for n in range(4)}
    write_corpus(tmp_path / "c", texts | {"code": code})
    hits = api.search("rotate key", mode="keyword", budget=budget, output_dir=tmp_path)
    assert hits and sum(estimate_tokens(hit.text) for hit in hits) <= budget
    assert budget == 1 or all("rotate" in hit.text.lower() for hit in hits[:3])
    assert all(hit.text.count("```") % 2 == 0 for hit in hits)
    assert budget < 5000 or (len(hits) == 5 and "…" not in str([hit.text for hit in hits]))
