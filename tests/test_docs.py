"""The manual's commands run, its links lead somewhere, and its tables say what the code does."""

import asyncio
import json
import re
import shlex
import subprocess
import tomllib
from dataclasses import fields

import pytest
from mcp import Client, StdioServerParameters
from pydantic import TypeAdapter
from typer.main import get_command
from typer.testing import CliRunner

from docsrag import settings
from docsrag.cli import app
from docsrag.convert.platforms import PLATFORMS, slugs
from docsrag.core.errors import Code
from docsrag.items import Row
from docsrag.options.apify import ApifyInput
from docsrag.options.arguments import REMEMBERED, Arguments
from docsrag.options.config import Config
from docsrag.options.file_arguments import FolderArguments, PackageArguments
from docsrag.options.project import read_project
from tests.crawling import BIN, ROOT
from tests.processes import Forked
from tests.servers import free_port, page

MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TUTORIAL = ROOT / "docs/tutorial.md"


def table(name, heading):
    """The cells of the first table under a heading, by the first of each row."""
    text = (ROOT / "docs" / name).read_text().partition(f"# {heading}\n")[2]
    lines = re.search(r"(?m)(^\|.*\n)+", text)[0].splitlines()[2:]
    rows = ([cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines)
    return {row[0]: row[1:] for row in rows}


def blocks(path, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", path.read_text())


@pytest.mark.parametrize(
    ("heading", "model"),
    [("Arguments", Arguments), ("Settings", Config), ("Apify's input", ApifyInput)],
)
def test_the_reference_has_every_option_with_its_default(heading, model):
    described = table("reference.md", heading)
    options = {field.alias or name: field for name, field in model.model_fields.items()}
    assert list(described) == list(options)
    for name, field in options.items():
        if default := described[name][0]:
            assert TypeAdapter(field.annotation).validate_python(default) == field.default, name
        else:
            assert field.default_factory or field.default in ("", None, [], {}), name


def test_the_other_tables():
    of_files = (FolderArguments.model_fields | PackageArguments.model_fields).keys()
    assert (
        table("reference.md", "Folders and repositories").keys()
        == of_files - Arguments.model_fields.keys()
    )
    arguments = table("reference.md", "Arguments")
    assert tuple(name for name, cells in arguments.items() if cells[1]) == REMEMBERED
    assert table("reference.md", "Commands").keys() == get_command(app).commands.keys()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert table("reference.md", "Extras").keys() == project["optional-dependencies"].keys()
    for name, (default,) in table("reference.md", "Scrapy's settings").items():
        assert str(getattr(settings, name)).lower() == default
    assert list(table("errors.md", "Error codes")) == [code.name for code in Code]
    assert list(table("output.md", "The row")) == [field.name for field in fields(Row)]
    assert all(f"`{name}`" in (ROOT / "docs/conversion.md").read_text() for name in PLATFORMS)


@pytest.mark.parametrize("name", get_command(app).commands)
def test_each_commands_help_has_examples_with_its_own_options(name):
    shown = CliRunner().invoke(app, [name, "--help"]).output
    examples = re.findall(rf"(?m)^ +docsrag {name}\b.*", shown)
    options = re.findall(r" (--?[a-zA-Z][\w-]*)", " ".join(examples))
    assert examples and all(option in shown.partition("Options:")[2] for option in options)


def test_the_project_files_are_valid(tmp_path):
    examples = [text for path in MANUAL for text in blocks(path, "toml")]
    for text in examples:
        (tmp_path / "docsrag.toml").write_text(text)
        assert read_project(tmp_path / "docsrag.toml")
    assert examples


@pytest.mark.parametrize("path", MANUAL, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", path.read_text())
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = path.parent / file if file else path
        assert target.exists(), file
        if anchor:
            assert anchor in map(slugs.github, re.findall(r"(?m)^#+ (.*)", target.read_text()))


WITH_EXAMPLES = [path for path in MANUAL if blocks(path, "(?:sh|python)") and path != TUTORIAL]


@pytest.mark.parametrize("path", WITH_EXAMPLES, ids=lambda path: path.name)
def test_the_commands_and_snippets_run(path, serve, crawl, models, tmp_path):
    """Those in `console` blocks need a service or a download, and have tests of their own."""
    setup = page(
        "Setup",
        "<h2 id=windows>Windows</h2><p>To install on Windows, run it.</p>"
        + f"<p>Use sk-{'a' * 24}.</p>",
    )
    site = serve({"/": page("Home", None, "/setup"), "/setup": setup})
    (tmp_path / "page.html").write_text("<h1>Setup</h1><p>Run it.</p>")
    env = crawl.environment(SCRAPY_SETTINGS_MODULE="docsrag.settings")
    if path.name == "README.md":
        del env["DOCSRAG_WORKERS"]
    else:
        assert crawl(site.origin, name="example").code == 0
    for block in blocks(path, "sh"):
        script = block.replace("https://docs.example.org", site.origin)
        # The environment is made already.
        script = re.sub(r"(?m)^(pip install|\. \.venv).*\n", "", script)
        make = f"make -f {ROOT}/Makefile -o .venv/core crawl BIN={BIN}"
        run_block(script.replace("make crawl", make), tmp_path, env)
    for snippet in blocks(path, "python"):
        snippet = snippet.replace("https://docs.example.org", site.origin)
        bash(f"python -c {shlex.quote(snippet)}", tmp_path, env)
    if path.name == "extending.md":
        assert "Use [key]." in (crawl.output / "scrubbed/pages/setup.md").read_text()


def run_block(script, folder, env):
    """Where it has only the product's commands, they are forked, which is far quicker."""
    lines = script.splitlines()
    if not all(line.startswith(("docsrag ", "scrapy ")) for line in lines):
        bash(script, folder, env)
        return
    for line in lines:
        done = Forked(shlex.split(line, comments=True), folder, env).finished(timeout=90)
        assert done.returncode == 0, done.stderr


def bash(script, folder, env):
    env = env | {"PATH": f"{BIN}:{env['PATH']}"}
    done = subprocess.run(["bash", "-ec", script], cwd=folder, env=env, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


def test_the_tutorial_prints_what_it_shows_and_ends_in_a_working_editor(crawl, models, tmp_path):
    text = TUTORIAL.read_text().replace("8123", str(free_port()))
    env = crawl.environment(HOME=str(tmp_path))
    del env["DOCSRAG_OUTPUT_DIR"], env["DOCSRAG_WORKERS"]
    script = "".join(re.findall(r"(?ms)^```sh\n(.*?)^```$", text))
    printed = bash(f"trap 'kill $! 2> /dev/null || true' EXIT\n{script}", ROOT, env)
    printed = re.sub(r"complete in [\d.]+ s", "complete in 0.4 s", printed)
    shown = [block for _, block in re.findall(r"(?ms)^(`{3,})text\n(.*?)^\1$", text)]
    assert shown and all(block in printed for block in shown), printed

    editor = json.loads((tmp_path / "docsrag-tutorial/.mcp.json").read_text())["mcpServers"]["docs"]

    async def ask():
        async with Client(StdioServerParameters(**editor, env=env)) as client:
            return await client.call_tool("search", {"query": "retries"})

    assert "five times" in asyncio.run(ask()).content[0].text
