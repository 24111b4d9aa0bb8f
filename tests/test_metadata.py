"""A page's metadata, and the filters on it, which must fail closed."""

import asyncio
import json
import shutil

import pytest
from mcp import Client

from docsrag import api
from tests.crawling import Crawls, write_files
from tests.projects import read_project
from tests.servers import page
from tests.test_server import serving

BASE = "https://d.test/"


def note(front_matter, text="The discount is small."):
    return f"---\n{front_matter}\n---\n\n# Prices\n\n{text}"


def row_of(text, content_type="text/markdown", **options):
    return api.chunk(api.convert(text, BASE, content_type=content_type, **options))[0]


@pytest.mark.parametrize(
    ("text", "content_type", "expected"),
    [
        (note("Tags: [a, 1]\nday: 2024-01-02\nog: {a: {b: x}}\nby:\n- name: Jo"), "text/markdown", {"tags": ["a", "1"], "day": "2024-01-02", "og.a.b": "x", "by.name": "Jo"}),
        (note("for: a\nFor: b\nbase: &b {k: v}\n<<: *b"), "text/markdown", {"for": ["a", "b"], "base.k": "v", "k": "v"}),
        ("\ufeff+++\r\nfor = ['a']\r\nopen = true\r\n+++\r\nText.", "text/markdown", {"for": ["a"], "open": "true"}),
        (":for: a\n   b\n\nT\n=\n\n.. meta::\n   :keywords: k\n\nText.", "text/x-rst", {"for": "a b", "keywords": "k"}),
        (page("T", head='<meta name=description content="D."><meta name=keywords content="a, b">'), "text/html", {"description": "D.", "keywords": ["a", "b"]}),
    ],
)  # fmt: skip
def test_what_is_metadata(text, content_type, expected):
    row = row_of(text, content_type)
    assert (row.metadata, row.flags) == (expected, [])


BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(30)
)


@pytest.mark.parametrize(
    "text",
    [
        note("title: a: b\nfor: [unclosed"),
        note(f"big: {'x' * 5000}\nfor: us"),
        note("".join(f"k{n}: v\n" for n in range(300))),
        note('{"for": "us"}'),
        note(BOMB),
        "---\nfor: us\n\n# Never closed\n\nText.",
        "+++\nfor = us\n+++\nText.",
    ],
    ids=range(7),
)
def test_front_matter_that_is_unreadable_or_cut_is_flagged(text):
    assert row_of(text).flags == ["metadata_incomplete"]


def test_redact_applies_to_it():
    row = row_of(note("owners: [jo@a.example]"), redact="email")
    assert row.metadata == {"owners": ["[email redacted]"]}


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    crawl = Crawls(folder := tmp_path_factory.mktemp("team"), [])
    files = {
        "0-secret.md": note("audience: Internal\nmargin: high", "The discount is huge: zanzibar, by grant_rebate.").replace("Prices", "Hush"),
        "listed.md": note("audience: [partners, internal]", "The discount is fair."),
        "typed.md": note("audience: partners, internal", "The discount is typed."),
        "broken.md": note("audience: [public", "The discount is unknown."),
        "public.md": note("audience: public\ndescription: Rebates for schools"),
        "same.md": note("audience: partners"),
        "payments-failover.md": "# Plain\n\nNo discount here.",
    }  # fmt: skip
    crawl(path=write_files(folder / "docs", files), base_url=BASE)
    return crawl


def found(team, query, *where, **options):
    hits = api.search(
        query, where=where, mode="keyword", top_k=9, output_dir=team.output, **options
    )
    return sorted(
        hit.sourceUrl.removeprefix(BASE).removesuffix(".md") for hit in hits
    ), hits.notices


def test_filters(team):
    assert found(team, "discount", "AUDIENCE=internal")[0] == ["0-secret", "listed"]
    assert found(team, "discount", "audience!=INTERNAL")[0] == [
        "payments-failover",
        "public",
        "same",
    ]
    assert found(team, "discount", "audience=partners", "audience!=internal")[0] == ["same"]
    assert len(found(team, "discount")[0]) == 7
    for wrong in ("audiense!=internal", "audience", "audience!="):
        with pytest.raises(api.UsageProblem):
            found(team, "discount", wrong)


def test_a_files_name_and_its_description_are_searched(team):
    assert found(team, "payments-failover")[0] == ["payments-failover"]
    assert found(team, "schools")[0] == ["public"]


def test_notices_and_hints_obey_the_filter(team):
    assert "zanzibar" in found(team, "zanzibat")[1][0]
    assert found(team, "zanzibat", "audience!=internal") == ([], [])
    assert (
        found(team, "grant_rebate", "audience!=internal")[1][-1]
        == "No page within the filter has grant_rebate."
    )


def test_with_every_store_it_applies_before_ranking(crawl, tmp_path, models, store_url):
    files = {f"{n}.md": note("audience: internal", f"Discount {n}.") for n in range(120)}
    crawl(
        path=write_files(tmp_path / "docs", files | {"ours.md": note("audience: public", "Other.")})
    )
    crawl.json("index", "--store", store_url)
    shutil.rmtree(crawl.folder)
    words = ["discount", "--mode", "dense", "--store", store_url, "--where", "audience!=internal"]
    assert [path.rpartition("/")[2] for path in crawl.search(*words)] == ["ours.md"]


def test_a_servers_filter_holds_for_all_that_it_gives(team):
    secret = f"{BASE}0-secret.md"

    async def by_mcp(url):
        async with Client(url) as client:
            calls = {
                "list_corpora": {},
                "search": {"query": "discount", "where": "audience=internal"},
                "read": {"url": secret},
                "outline": {},
            }
            return [str((await client.call_tool(*call)).content) for call in calls.items()]

    with serving(team, "--where", "audience!=internal") as web:
        paths = [
            "/",
            "/?q=discount",
            "/api/corpora",
            "/api/search?q=discount",
            "/api/outline",
            "/api/search?q=a&where=margim%3Dx",
        ]
        replies = [web.get(path).text for path in paths] + asyncio.run(
            by_mcp(f"{web.base_url}/mcp")
        )
        assert "public.md" in replies[3] and json.loads(replies[2])["corpora"][0]["pages"] == 3
        assert not any(
            word in "".join(replies) for word in ("0-secret", "Hush", "zanzibar", "'margin")
        )
        for path in ("/read?url=", "/api/read?url=", "/api/outline?url="):
            assert web.get(path + secret).status_code == 404
        for path in ("report.html", "pages/0-secret.md"):
            assert web.get(f"/reports/site/{path}").status_code == 404
    assert team.docsrag("mcp", "--where", "audiense!=internal").returncode == 2


@pytest.mark.parametrize(
    ("pipeline", "expected"), [("Untouched", {}), ("Vetting", {"audience": "internal"})]
)
def test_with_a_users_pipeline_it_is_kept_only_if_that_asks(crawl, tmp_path, pipeline, expected):
    folder = write_files(tmp_path / "docs", {"a.md": note("audience: internal\nkey: sk-1")})
    (row,) = crawl(
        path=folder, ITEM_PIPELINES=json.dumps({f"tests.components.{pipeline}": 250})
    ).chunks
    assert (row["metadata"], row["flags"]) == (
        expected,
        [] if expected else ["metadata_incomplete"],
    )


def test_fields_are_read_however_a_file_opens_with_them(crawl):
    yaml, title = "---\naudience: internal\n---\n", "Plan\n====\n\n"
    files = {
        "a.md": f"<!-- lint -->\n{yaml}# Plan\n\n",
        "b.md": "Title: Plan\naudience: internal\n\n# Plan\n\n",
        "c.md": '{\n  "audience": "internal"\n}\n\n# Plan\n\n',
        "d.html": f"{yaml}<h1>Plan</h1><p>",
        "e.rst": f"{yaml}\n{title}",
        "f.rst": f".. SPDX-License-Identifier: MIT\n\n:audience: internal\n\n{title}",
    }
    pages = {f"docs/{name}": f"{text}The plan in {name}." for name, text in files.items()}
    rows = read_project(
        crawl, pages | {"docs/conf.py": 'project = "K"\nrst_prolog = "Draft."'}
    ).chunks
    assert len({row["sourceUrl"] for row in rows}) == len(files)
    assert {row["metadata"].get("audience") for row in rows} == {"internal"}
