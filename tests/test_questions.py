"""The ranking as a whole: each question's section must be the first hit."""

import json

import pytest

from tests.crawling import write_files
from tests.questions import IN_THE_ASKERS_WORDS, IN_THE_MANUALS_WORDS, PAGES

BASE = "https://lantern.test/"


@pytest.fixture
def first_hits(crawl, tmp_path):
    files = {f"{name}.md": f"# {name.title()}\n{text}" for name, text in PAGES.items()}
    crawl(path=write_files(tmp_path / "manual", files), base_url=BASE, clean_urls=True)

    def first_hits(questions, *options):
        done = crawl.docsrag("search", "-", "--json", *options, input="\n".join(questions))
        replies = map(json.loads, done.stdout.splitlines())
        return {
            question: reply["hits"][0]["anchorUrl"].removeprefix(BASE)
            for question, reply in zip(questions, replies, strict=True)
        }

    return first_hits


def test_keywords_find_what_is_asked_in_the_manuals_words(first_hits):
    assert first_hits(IN_THE_MANUALS_WORDS, "--mode", "keyword") == IN_THE_MANUALS_WORDS


@pytest.mark.service
def test_the_default_model_finds_what_is_asked_in_other_words_too(real_models, crawl, first_hits):
    crawl.json("index")
    questions = IN_THE_MANUALS_WORDS | IN_THE_ASKERS_WORDS
    assert first_hits(questions) == questions
