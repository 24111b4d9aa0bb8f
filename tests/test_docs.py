"""The manual's commands run, its links lead somewhere, and its tables say what the code does."""

import re
import shlex
import subprocess
import sys
import tomllib
from dataclasses import fields

import pytest
from pydantic import TypeAdapter
from typer.main import get_command
from typer.testing import CliRunner

from docsrag import settings
from docsrag.cli import app
from docsrag.convert.platforms import PLATFORMS
from docsrag.convert.platforms.base import github_slug
from docsrag.core.errors import Code
from docsrag.items import Row
from docsrag.options.apify import ApifyInput
from docsrag.options.arguments import REMEMBERED, Arguments
from docsrag.options.config import Config
from docsrag.options.file_arguments import FolderArguments, GitArguments
from docsrag.options.project import read_project
from tests.crawling import BIN, ROOT
from tests.servers import page

MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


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
    of_files = (FolderArguments.model_fields | GitArguments.model_fields).keys()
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
            assert anchor in map(github_slug, re.findall(r"(?m)^#+ (.*)", target.read_text()))


@pytest.mark.parametrize(
    "path", [path for path in MANUAL if blocks(path, "(?:sh|python)")], ids=lambda path: path.name
)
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
    env["PATH"] = f"{BIN}:{env['PATH']}"
    if path.name != "README.md":
        assert crawl(site.origin, name="example").code == 0
    script = "".join(blocks(path, "sh")).replace("https://docs.example.org", site.origin)
    # The environment is made already, and these are the tests.
    script = re.sub(r"(?m)^(pip install|make test|\. \.venv).*", "", script)
    script = script.replace("make crawl", f"make -f {ROOT}/Makefile -o .venv/core crawl BIN={BIN}")
    for snippet in blocks(path, "python"):
        snippet = snippet.replace("https://docs.example.org", site.origin)
        script += f"{sys.executable} -c {shlex.quote(snippet)}\n"
    done = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=env, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    if path.name == "extending.md":
        assert "Use [key]." in (crawl.output / "scrubbed/pages/setup.md").read_text()
