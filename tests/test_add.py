"""`docsrag add`, and the output folder that a project file names."""

import json
import sys

import pytest

from docsrag.core.errors import UsageProblem
from docsrag.core.extras import install_command
from docsrag.packages.dependencies import direct_dependencies
from docsrag.search.library import Visibility
from docsrag.server.tools import Tools
from tests.crawling import write_files
from tests.installed import Forge, install, install_from_npm
from tests.projects import git
from tests.servers import page


@pytest.fixture
def app(crawl, tmp_path):
    crawl.variables["DOCSRAG_OUTPUT_DIR"] = ""
    Forge(tmp_path / "forge", crawl).release(
        "github.com/a/kiln", "v1.0", {"docs/heat.md": "# Heat\n\n## Limit\n\nIt is 300 degrees."}
    )
    install(tmp_path, "kiln", "1.0", {"kiln.py": "def fire(): ..."}, "https://github.com/a/kiln")
    for name in ("kiln", "@acme/timer"):
        install_from_npm(tmp_path, name, "2.0.0", {"README.md": f"# {name}\n\nFrom npm."})
    return tmp_path


def test_from_the_dependencies_to_a_search(crawl, app):
    manifests = {
        "requirements.txt": "Kiln>=1\nabsent\n",
        "package.json": '{"dependencies": {"kiln": "2"}, "devDependencies": {"@acme/timer": "2"}}',
    }
    git(write_files(app, manifests), "init")
    done = crawl.docsrag("add")
    assert done.returncode == 0 and "absent is not installed in" in done.stdout
    assert "kiln: version 1.0, with 1 page from docs in github.com/a/kiln at v1.0" in done.stdout
    assert f"mcp --output-dir {app}/.docsrag\n" in done.stdout and "docsrag index" in done.stdout
    assert [corpus["name"] for corpus in crawl.json("list")] == ["acme-timer", "kiln", "npm-kiln"]
    assert ".docsrag/" not in git(app, "status", "--short") and not (app / "output").exists()
    url = crawl.json("search", "--all", "degrees")["hits"][0]["anchorUrl"]
    assert crawl.docsrag("read", url).stdout == "## Limit\n\nIt is 300 degrees.\n"
    assert url.partition("#")[0] in crawl.docsrag("outline", "kiln").stdout
    assert crawl.docsrag("outline", url.partition("#")[0]).stdout.endswith("#limit\n")
    tools = Tools(Visibility(), "", app / ".docsrag")
    assert [corpus["version"] for corpus in tools.corpora()] == ["2.0.0", "1.0", "2.0.0"]
    assert tools.search("degrees", "kiln", "1", mode="keyword")[0].anchorUrl == url
    with pytest.raises(UsageProblem, match=r"choose from kiln@1\.0"):
        tools.search("degrees", "kiln", "2", mode="keyword")
    written = (app / "docsrag.toml").read_bytes()
    again = crawl.json("add")["results"]
    assert (app / "docsrag.toml").read_bytes() == written
    assert [result["counts"]["converted"] for result in again] == [0, 0, 0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_named_sources_join_a_file_that_keeps_its_comments(crawl, app, serve, encoding):
    site = serve({"/": page("Home")})
    earlier = '# Ours.\r\n[corpora.kiln]  # the wiki\r\npath = "missing"'.encode(encoding)
    write_files(app, {"docsrag.toml": earlier, "notes/a.md": "# A\n\nText."})
    sources = ["pypi:kiln", site.origin, "./notes", "git+https://github.com/a/kiln"]
    results = crawl.json("add", *sources)["results"]
    assert [r["name"] for r in results] == [
        "pypi-kiln",
        site.host.replace(".", "-").replace(":", "-"),
        "notes",
        "github-com-a-kiln",
    ]
    written = (app / "docsrag.toml").read_bytes()
    assert written.startswith(earlier) and '\r\npath = "notes"\r\n' in written.decode(encoding)
    assert (app / "output/notes").exists()


@pytest.mark.parametrize(
    ("source", "status"),
    [("httpx", 2), ("pypi:kiln==1", 2), ("./none", 2), ("git+https://a:b@c.test/d", 2), ("npm:absent", 1), ("npm:bare", 1)],
)  # fmt: skip
def test_a_bad_source_gets_one_sentence_and_writes_nothing(crawl, app, source, status):
    install_from_npm(app, "bare", "1.0.0", {"cli.js": ""})
    done = crawl.docsrag("add", source)
    assert done.returncode == status and (done.stdout + done.stderr).count("\n") == 1
    assert not (app / "docsrag.toml").exists()


def test_a_source_that_gives_nothing_is_not_kept(crawl, app):
    mistyped = f"git+{(app / 'nowhere').as_uri()}"
    assert crawl.docsrag("add", mistyped).returncode == 1
    assert not (app / "docsrag.toml").exists()
    write_files(app, {"notes/a.md": "# A\n\nText."})
    done = crawl.docsrag("add", mistyped, "./notes")
    assert done.returncode == 1 and "Cannot fetch" in done.stdout
    assert "nowhere" not in (app / "docsrag.toml").read_text()
    assert [result["name"] for result in crawl.json("sync", "--no-vectors")] == ["notes"]


def test_a_corpus_that_the_file_does_not_name_is_not_replaced(crawl, app):
    write_files(app, {"docsrag.toml": "", "kiln/a.md": "# A\n\nOurs."})
    crawl.json("crawl", "./kiln")
    assert [result["name"] for result in crawl.json("add", "pypi:kiln")["results"]] == ["pypi-kiln"]


@pytest.mark.parametrize("output", ["../x", "/tmp", "link/x", ".", ".git/x", 1])
def test_a_project_file_cannot_send_the_output_elsewhere(crawl, app, output):
    (app / "link").symlink_to(app.parent)
    write_files(
        app, {"docsrag.toml": f'output = {json.dumps(output)}\n[corpora.a]\npackage = "pypi:kiln"'}
    )
    for command in ("sync", "list"):
        done = crawl.docsrag(command)
        assert done.returncode == 2 and "output should name a folder within" in done.stderr
    assert crawl.docsrag("sync", "--no-vectors", "--output-dir", "own").returncode == 0


def test_which_dependencies_are_direct(tmp_path):
    files = {
        "pyproject.toml": '[project]\nname = "app"\ndependencies = ["A_b[x]>=1; python_version>\'3\'", "c @ https://x.test/c.zip"]\n[project.optional-dependencies]\nall = ["app[x]"]\n[dependency-groups]\ndev = ["d", {include-group = "x"}]\n[tool.poetry.dependencies]\npython = "3"\ne = "1"',
        "requirements.txt": "\ufeff# f\r\n-i https://x.test/\r\n-r more.txt\r\ng==1 \\\r\n  --hash=x\r\n    # via -r requirements.in\r\nindirect==1\r\n    # via g\r\n-e git+https://x.test/h#egg=h\r\n./local\r\n\r\nI\t# why",
        "more.txt": "j\n-r requirements.txt".encode("utf-16"),
        "package.json": '\ufeff{"dependencies": {"k": "1"}, "devDependencies": {"@types/k": "1", "@types/node": "1"}}',
    }  # fmt: skip
    python = [f"pypi:{name}" for name in ["a-b", "c", "d", "e", "g", "h", "i", "j"]]
    assert direct_dependencies(write_files(tmp_path, files)) == [
        *python,
        "npm:k",
        "npm:@types/node",
    ]


@pytest.mark.parametrize(
    ("mark", "command"),
    [("pipx_metadata.json", "pipx inject docsrag"), ("uv-receipt.toml", f'uv pip install --python "{sys.executable}"')],
)  # fmt: skip
def test_the_advice_for_an_extra_fits_the_installer(tmp_path, monkeypatch, mark, command):
    monkeypatch.setattr(sys, "prefix", str(write_files(tmp_path, {mark: ""})))
    assert install_command("mcp") == f'run: {command} "mcp>=2.4"'
