import json

import pytest

from docsrag.core.errors import UsageProblem
from docsrag.options.config import Config
from docsrag.options.reading import read_arguments
from tests.servers import page


def arguments(**given):
    return read_arguments(given)[0]


@pytest.mark.parametrize(
    ("typed", "urls"),
    [
        ("a.org/x, b.org\nhttp://c.org,", ["https://a.org/x", "https://b.org", "http://c.org"]),
        ("https://a.org/x,y?z=1,2,https://b.org", ["https://a.org/x,y?z=1,2", "https://b.org"]),
        ("a.org/x,y.html,b.org:8443/d", ["https://a.org/x,y.html", "https://b.org:8443/d"]),
        ("localhost:8000", ["https://localhost:8000"]),
    ],
)
def test_urls(typed, urls):
    assert arguments(urls=typed).urls == urls


@pytest.mark.parametrize(
    "typed", ["gem:rails@7.1.3", "rails@7.1.3", "npm:@types/node", "a.org, jo:s3cret@b.org/x"]
)
def test_a_login_without_a_scheme_is_refused(typed):
    with pytest.raises(UsageProblem, match="needs a scheme") as refusal:
        arguments(urls=typed)
    assert "s3cret" not in str(refusal.value)


def test_nothing_is_asked_of_a_host_behind_such_a_login(serve, crawl):
    site = serve({"/": page("Home")})
    assert crawl.docsrag("crawl", f"gem:rails@{site.host}").returncode == 2
    assert not site.connections and not crawl.output.exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_url_file_as_people_save_it(tmp_path, encoding):
    path = tmp_path / "urls.txt"
    path.write_bytes('# ours\r\n\r\n a.org/x#y  # note\r\n"https://b.org/",,\r\n'.encode(encoding))
    assert arguments(urls_file=str(path)).urls == ["https://a.org/x#y", "https://b.org/"]


def test_apify_input_has_its_own_defaults_and_arguments_win():
    given = json.dumps({"docsUrls": ["a.org/Docs/index.html"], "maxTokensPerChunk": 300})
    read = arguments(input=given)
    assert (read.mode, read.max_pages, read.max_tokens, read.default_name()) == (
        "single",
        2,
        300,
        "a-org-docs",
    )
    assert arguments(input=given, max_pages="7").max_pages == 7


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"max_page": "1"}, ["'max_page'", "did you mean 'max_pages'"]),
        ({"mode": "sitmap"}, ["'mode'", "did you mean 'sitemap'"]),
        ({"redact": "email,fone"}, ["'redact'", "did you mean 'phone'"]),
        ({"platform": "docusarus"}, ["'platform'", "did you mean 'docusaurus'"]),
        ({"max_tokens": "99"}, ["'max_tokens'", "100"]),
        ({"max_tokens": "100", "overlap_tokens": "100"}, ["overlap_tokens must be below"]),
        ({"urls": "file:///etc/passwd"}, ["'urls'", "not an http"]),
        ({"urls": "http://[bad"}, ["'urls'"]),
        ({"urls": ""}, ["Give a start URL"]),
        ({"name": "../up"}, ["'name'"]),
        ({"content_css": "div[["}, ["'content_css'", "not a CSS selector"]),
        ({"urls_file": "/no/such/file"}, ["urls_file", "No such file"]),
        ({"input": "{oops"}, ["input", "not JSON"]),
        ({"input": '{"docsUrl": []}'}, ["did you mean 'docsUrls'"]),
        ({"input": '{"timeoutSecs": 1}'}, ["'timeoutSecs'"]),
    ],
)
def test_a_bad_argument_is_one_sentence_that_names_it(given, words):
    with pytest.raises(UsageProblem) as problem:
        arguments(**{"urls": "a.org"} | given)
    assert all(word in str(problem.value) for word in words) and "\n" not in str(problem.value)


def test_a_setting_wins_over_the_environment_and_secrets_are_not_repeated(monkeypatch):
    monkeypatch.setenv("DOCSRAG_WORKERS", "3")
    assert (Config.read({}).workers, Config.read({"DOCSRAG_WORKERS": "1"}).workers) == (3, 1)
    for name in ("DOCSRAG_HEADERS", "DOCSRAG_PROXIES"):
        with pytest.raises(UsageProblem, match=name) as problem:
            Config.read({name: "socks://user:hunter2@host"})
        assert "hunter2" not in str(problem.value)


@pytest.mark.parametrize("options", [{"mod": "auto"}, {"DOCSRAG_WORKERS": "many"}])
def test_a_bad_argument_stops_the_run_before_any_request(serve, crawl, options):
    site = serve({"/": page("Home")})
    result = crawl(site.origin, **options)
    assert result.code == 2 and result.output.count("\n") == 1
    assert not site.hits and not crawl.output.exists()
