"""An installed package as a source: its docs at its version, its README and its API."""

import json
import shutil

import pytest

from docsrag import api
from docsrag.packages import api_pages
from docsrag.packages.forges import repository_in, tag_of
from docsrag.packages.installed import find_installed
from tests.crawling import replayed, write_files
from tests.git_host import GitHost
from tests.installed import SITE_PACKAGES, Forge, install, install_from_npm

REPOSITORY = "github.com/acme/kiln"
MODULES = {
    "kiln/__init__.py": 'raise SystemExit\nfrom kiln._oven import Oven, fire\nfrom other import Tray as Tray\n',
    "kiln/_oven.py": 'class _Base:\n    def open(self):\n        """Opens the door."""\n\nclass Oven(_Base):\n    """Holds heat."""\n    size: int\n    def _hidden(self):\n        """Private."""\n\ndef fire(pot: str) -> None:\n    """Fires a pot."""\n',
    "kiln/glaze.py": 'from kiln import Oven\n\ndef mix(a, b=2):\n    """Mixes for an :class:`Oven`.\n\n    :param a: The first.\n    """\n',
    "kiln/tests/test_a.py": 'def test_a():\n    """Checks."""',
}  # fmt: skip
DOCS = {
    "docs/en/mkdocs.yml": "site_name: Kiln",
    "docs/en/docs/heat.md": "# Heat\n\nThe limit is 300 degrees.",
    "docs/en/docs/api.md": "# API\n\n::: kiln.fire",
    "docs/de/mkdocs.yml": "site_name: Kiln",
    "docs/de/docs/heat.md": "# Hitze\n\nDie Grenze.",
    "examples/docs/x.md": "# Example\n\nNot the docs.",
} | MODULES


@pytest.fixture
def forge(tmp_path, crawl):
    return Forge(tmp_path / "forge", crawl)


@pytest.fixture
def kiln(crawl, tmp_path):
    def crawl_version(version="1.0", repository=f"https://{REPOSITORY}", **arguments):
        install(tmp_path, "kiln", version, MODULES, repository, "# Kiln\n\nRead me first.")
        return crawl(spider="package", package="pypi:Kiln", installed_in=tmp_path, **arguments)

    return crawl_version


def text_of(result):
    return "\n\n".join(row["markdownChunk"].partition("\n\n")[2] for row in result.chunks)


def test_the_docs_of_the_installed_version_and_the_api_that_they_lack(crawl, forge, kiln):
    forge.release(REPOSITORY, "v1.0.0", DOCS)
    forge.release(REPOSITORY, "v2.0.0", {"docs/en/docs/heat.md": "# Heat\n\nIt is 900."})
    result, text = (result := kiln()), text_of(result)
    assert [path.rpartition("/")[2] for path in result.stored] == [
        "api.md",
        "heat.md",
        "METADATA",
        "__init__.py",
        "glaze.py",
    ]
    assert "/acme/kiln/blob/v1.0.0/docs/en/docs/heat.md" in result.stored and "300 degrees" in text
    assert {row["docsVersion"] for row in result.chunks} == {"1.0"}
    assert text.count("Fires a pot.") == text.count("Holds heat.") == 1
    assert "class Oven\n    size: int\n```" in text and "### kiln.Oven.open" in text
    assert "mix(a, b=2)\n```\n\nMixes for an `Oven`." in text and "`other.Tray`" in text
    assert "Private" not in text and "Checks" not in text
    shutil.rmtree(forge.folder / REPOSITORY)
    assert crawl.json("refresh", "site")["status"] == "complete"
    assert not crawl(spider="reprocess").changes


def test_an_upgrade_needs_no_allow_shrink_and_embeds_only_what_changed(crawl, forge, kiln, models):
    pages = {
        f"docs/en/docs/{n}.md": f"# P{n}\n\nPage {n}, beside [heat](heat.md)." for n in range(20)
    }
    forge.release(REPOSITORY, "1.0", DOCS | pages)
    gone = dict.fromkeys(list(pages)[2:])
    forge.release(REPOSITORY, "1.1", gone | {"docs/en/docs/heat.md": "# Heat\n\nIt is 900."})
    kiln()
    crawl.json("index")
    result = kiln("1.1")
    assert result.code == 0 and len(result.stored) == 7 and result.chunks == replayed(result)
    assert {row["docsVersion"] for row in result.chunks} == {"1.1"}
    assert result.run["counts"].get("embedded", 0) + crawl.json("index")["embedded"] == 1


def test_a_quiet_sync_tells_of_docs_that_an_upgrade_has_lost(crawl, forge, tmp_path):
    forge.release(REPOSITORY, "v1.0", DOCS)
    project = write_files(tmp_path, {"docsrag.toml": '[corpora.kiln]\npackage = "pypi:kiln"'})
    printed = []
    for version in ("1.0", "2.0", "2.0"):
        install(tmp_path, "kiln", version, MODULES, f"https://{REPOSITORY}", "# Kiln\n\nRead me.")
        done = crawl.docsrag("sync", "--quiet", "--no-vectors", f"--project={project}")
        assert done.returncode == 0
        printed.append(done.stdout)
    assert printed[0] == printed[2] == "" and "has no tag of version 2.0" in printed[1]


def test_an_llms_full_file_among_a_packages_docs_gives_its_pages(forge, kiln):
    entries = (f"# {name}\nSource: https://k.test/{name}\n\nAll about {name}.\n" for name in "ab")
    forge.release(REPOSITORY, "v1.0", DOCS | {"docs/en/docs/llms-full.txt": "\n".join(entries)})
    result = kiln()
    assert {"https://k.test/a", "https://k.test/b"} < {row["sourceUrl"] for row in result.chunks}
    assert "Read me first." in text_of(result)


def test_a_failed_fetch_is_a_failure_only_once_there_are_docs(crawl, forge, kiln, tmp_path):
    first = kiln()
    assert first.code == 0 and "No docs yet" in first.output and "Fires a pot." in text_of(first)
    forge.release(REPOSITORY, "v1.0", DOCS)
    before = crawl(spider="package").chunks
    assert any("300 degrees" in row["markdownChunk"] for row in before)
    (forge.folder / REPOSITORY).rename(tmp_path / "away")
    result = kiln("2.0")
    assert (result.code, result.chunks) == (1, before)
    assert "site is behind" in crawl.json("search", "limit degrees")["notices"][0]
    assert crawl(spider="reprocess").chunks[0]["docsVersion"] == "1.0"


@pytest.mark.parametrize(
    ("version", "repository", "said"),
    [
        ("1.1", f"https://{REPOSITORY}", "has no tag of version 1.1"),
        ("1.0", "https://evil.test/acme/kiln", "names no repository"),
        ("0.1", f"https://{REPOSITORY}", "has no folder of docs"),
    ],
)
def test_another_versions_docs_are_never_passed_off(forge, kiln, version, repository, said):
    forge.release(REPOSITORY, "v0.1", MODULES)
    for place in (REPOSITORY, "evil.test/acme/kiln"):
        forge.release(place, "v1.0", DOCS)
    result = kiln(version, repository)
    assert result.code == 0 and said in result.output
    assert "Read me first" in text_of(result) and "300 degrees" not in text_of(result)


def test_a_repository_that_the_user_names_is_followed(forge, kiln):
    forge.release("git.test/site", "", {"src/content/a.md": "# A\n\nOld."})
    named = {"repo": "https://git.test/site", "folder": "src/content"}
    assert "Old." in text_of(result := kiln(**named)) and "main branch" in result.output
    forge.release("git.test/site", "", {"src/content/a.md": "# A\n\nNew."})
    assert "New." in text_of(kiln())


def test_a_repository_from_metadata_is_never_given_a_login(crawl, kiln, tmp_path):
    host = GitHost(tmp_path)
    host.login, asked = "me:hunter2", f"touch {tmp_path}/asked"
    rules = f'[url "{host.origin}/"]\ninsteadOf = https://\n[credential]\nhelper = "!{asked} #"\n'
    write_files(tmp_path, {"gitconfig": rules, "ask": f"#!/bin/sh\n{asked}"})
    (tmp_path / "ask").chmod(0o755)
    crawl.variables |= {
        "GIT_CONFIG_GLOBAL": str(tmp_path / "gitconfig"),
        "GIT_ASKPASS": str(tmp_path / "ask"),
        "GIT_SSL_CAINFO": str(host.authority_file),
    }
    result = kiln()
    host.stop()
    assert result.code == 0 and host.connections and not (tmp_path / "asked").exists()


def test_in_a_monorepo_each_package_has_its_own_tag_and_docs(crawl, forge, tmp_path):
    files = {
        f"packages/{name}/{path}": text
        for name in ("alarm", "timer")
        for path, text in {"package.json": "{}", "docs/use.md": f"# Use\n\nThe {name}."}.items()
    }
    forge.release("gitlab.com/acme/js/all", "@acme/timer@1.0.0", files)
    forge.release("gitlab.com/acme/js/all", "v1.0.0", {"packages/timer/docs/use.md": "Later."})
    install_from_npm(
        tmp_path, "@acme/timer", "1.0.0", {}, repository="git@gitlab.com:acme/js/all.git"
    )
    result = crawl(spider="package", package="npm:@acme/timer", installed_in=tmp_path)
    assert (
        text_of(result) == "# Use\n\nThe timer." and "install @types/acme__timer" in result.output
    )


def api_of(project, package, described=()):
    pages = api_pages.of_package(find_installed(package, project), described)
    documents = (api.convert(b.data, b.url, content_type=b.content_type) for b in pages.bodies)
    return "\n\n".join(document.markdown for document in documents), pages.notes


def test_typescripts_exports_are_followed_through_the_package(tmp_path):
    options = "".join(f"  /** About option {n}. */\n  option{n}?: number;\n" for n in range(40))
    files = {
        "dist/index.d.mts": "export * from './a.js'\nimport * as units from './units.js'\nimport { b } from './b'\nexport { b as stop, units }\nexport { Plugin } from 'other'\nexport * from './index.mjs'\ndeclare function hidden(): void",
        "dist/a.d.ts": f"/**\n * Starts a {{@link Timer}}.\n * @example\n * start(<b/>)\n */\nexport declare function start(): void;\nexport declare function start(ms: number): void;\nexport interface Options {{\n{options}  plain: 1;\n}}\nexport declare function told(): void",
        "dist/b/index.d.ts": "/** Stops. */\ndeclare const b: () => void\nexport { b }",
        "dist/units.d.ts": "export type Second = number",
        "dist/cli.d.ts": "export default class Cli { run(): void }",
    }  # fmt: skip
    exports = {".": {"import": "./dist/index.mjs"}, "./cli": {"types": "./dist/cli.d.ts"}}
    install_from_npm(tmp_path, "timer", "1.0.0", files, exports=exports)
    text, notes = api_of(tmp_path, "npm:timer", described=["told"])
    assert (
        "function start(): void;\nfunction start(ms: number): void;\n```\n\nStarts a `Timer`."
        in text
    )
    assert (
        "```typescript\nstart(<b/>)\n```" in text and "interface Options {\n  plain: 1;\n}" in text
    )
    assert (
        "### Options.option39\n\n```typescript\noption39?: number\n```\n\nAbout option 39." in text
    )
    assert all(
        part in text
        for part in ("## stop", "## units.Second", "`Plugin of other`", "# `timer/cli`\n\n## Cli")
    )
    assert "hidden" not in text and "told" not in text and not notes


@pytest.mark.parametrize(
    "index",
    [
        "/** Rings. */\nexport default function (ms: number): void;",
        "import ring = require('./ring');\nexport = ring;",
    ],
)
def test_a_modules_one_export(tmp_path, index):
    ring = "/** Rings. */\ndeclare function ring(ms: number): void;\nexport = ring;"
    install_from_npm(tmp_path, "bell", "1.0.0", {"index.d.ts": index, "ring.d.ts": ring})
    assert "(ms: number): void;\n```\n\nRings." in api_of(tmp_path, "npm:bell")[0]


def test_a_docstring_in_markdown_beside_one_in_rst(tmp_path):
    source = 'def a():\n    """Use:\n\n    ```python\n    a(*args)\n    ```\n    """\ndef b():\n    """See :func:`a`."""'
    install(tmp_path, "kiln", "1.0", {"kiln/__init__.py": source})
    text = api_of(tmp_path, "pypi:kiln")[0]
    assert "Use:\n\n```python\na(*args)\n```" in text and "See `a()`." in text


def test_a_tag_that_is_pushed_after_the_release_is_found(forge, kiln):
    forge.release(REPOSITORY, "v0.1", MODULES)
    assert "has no tag" in kiln().output
    forge.release(REPOSITORY, "v1.0", DOCS)
    assert "300 degrees" in text_of(kiln())


def test_a_sync_only_asks_for_a_missing_tag_until_it_is_pushed(crawl, forge, tmp_path):
    def reads_the_package():
        crawl.json("sync", "--no-vectors")
        run = max(crawl.output.glob("site/runs/*/run.json"))
        return not json.loads(run.read_text()).get("source_unchanged")

    forge.release(REPOSITORY, "v0.1", MODULES)
    install(tmp_path, "kiln", "1.0", MODULES, f"https://{REPOSITORY}")
    write_files(tmp_path, {"docsrag.toml": '[corpora.site]\npackage = "pypi:kiln"'})
    assert [reads_the_package() for _ in range(3)] == [True, False, False]
    forge.release(REPOSITORY, "v1.0", DOCS)
    assert [reads_the_package() for _ in range(2)] == [True, False]
    assert "300 degrees" in text_of(crawl.look())


def test_types_from_another_package(tmp_path):
    install_from_npm(tmp_path, "view", "3.0.0", {"index.js": ""})
    types = "export = V;\nexport as namespace V;\ndeclare namespace V {\n  /** Keeps state. */\n  function useIt(): void;\n}"
    parts = {"@types/view-core": "1", "@types/node": "1"}
    install_from_npm(tmp_path, "@types/view", "3.0.1", {"index.d.ts": types}, dependencies=parts)
    for part in parts:
        install_from_npm(tmp_path, part, "1.0.0", {"index.d.ts": f"export type {part[-4:]} = 1"})
    text = api_of(tmp_path / "app", "npm:view")[0]
    assert "## useIt\n\n```typescript\nfunction useIt(): void;\n```\n\nKeeps state." in text
    assert "type core" in text and "type node" not in text


def test_no_path_that_a_package_names_leads_out_of_it(tmp_path):
    secrets = {"s.d.ts": "export const hunter2: 1", "s.py": '"""hunter2"""', "s.md": "hunter2"}
    write_files(tmp_path, secrets)
    index = "/// <reference path='../../s.d.ts' />\nexport * from '../../s'\nexport * from './link'\nexport const own: 1"
    exports = {"./a": "../../s.d.ts", "./b": str(tmp_path / "s.d.ts")}
    folder = install_from_npm(
        tmp_path, "evil", "1.0.0", {"index.d.ts": index}, types="../../s.d.ts", exports=exports
    )
    (folder / "link.d.ts").symlink_to(tmp_path / "s.d.ts")
    (folder / "README.md").symlink_to(tmp_path / "s.md")
    write_files(tmp_path / SITE_PACKAGES, {"neighbour.py": 'def f():\n    """hunter2"""'})
    install(
        tmp_path,
        "evil",
        "1.0",
        {
            "evil/__init__.py": "from neighbour import f\ndef own(): ...",
            "../../../../s.py": '"""hunter2"""',
            "evil/link.py": "",
        },
    )
    (tmp_path / SITE_PACKAGES / "evil/link.py").unlink()
    (tmp_path / SITE_PACKAGES / "evil/link.py").symlink_to(tmp_path / "s.py")
    for package in ("npm:evil", "pypi:evil"):
        text = api_of(tmp_path, package)[0]
        assert "own" in text and "hunter2" not in text
        assert not find_installed(package, tmp_path).readme


def test_a_giant_is_cut_and_says_so(tmp_path):
    modules = {f"big/inner/m{n}.py": f"def f{n}(): ..." for n in range(api_pages.MOST_MODULES)}
    install(tmp_path, "big", "1.0", modules | {"big/top.py": "def top(): ..."})
    text, (note,) = api_of(tmp_path, "pypi:big")
    assert "big.top.top" in text and "It has 301 modules" in note


def test_the_projects_environment_comes_before_the_active_one(tmp_path, monkeypatch):
    install(tmp_path / "other", "kiln", "2.0", {})
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "other/.venv"))
    assert find_installed("pypi:kiln", tmp_path).version == "2.0"
    install(tmp_path, "kiln", "1.0", {})
    assert find_installed("pypi:kiln", tmp_path).version == "1.0"


@pytest.mark.parametrize(
    ("package", "version", "tags", "expected"),
    [
        ("a", "0.115.6", "0.115.60 0.115.6", "0.115.6"),
        ("a", "2.0.36", "rel_2_0_3 rel_2_0_36", "rel_2_0_36"),
        ("a", "2.0.0rc1", "v2.0.0 v2.0.0-rc.1", "v2.0.0-rc.1"),
        ("a", "2.0.0", "v2.0.0b1 release/2.0", "release/2.0"),
        ("a", "2024.2.2+cpu", "2024.02.02", "2024.02.02"),
        ("a-core", "1.2.0", "a==1.2.0 v1.2.0 a_core==1.2.0", "a_core==1.2.0"),
        ("@s/a", "1.2.0", "v1.2.0 a@1.1.0", ""),
        ("a", "3.0.0", "v3.0.0 a-1.0", "v3.0.0"),
        ("a", "1.2.0", "b@1.2.0 create-a@1.2.0 v1.2.1 v1.2.0.post1", ""),
    ],
)
def test_the_tag_of_a_version(package, version, tags, expected):
    assert tag_of(package, version, tags.split()) == expected


@pytest.mark.parametrize(
    "address",
    ["a/b", "github:a/b#main", "git+https://github.com/a/b.git", "git://github.com/a/b", "git+ssh://git@github.com/a/b.git", "git@github.com:a/b.git", "http://www.GitHub.com/a/b/issues", "https://github.com/a/b#readme"],
)  # fmt: skip
def test_however_a_repository_is_spelled(address):
    assert repository_in(address) == ("https://github.com/a/b", "")


@pytest.mark.parametrize(
    "address",
    ["https://github.com.evil.test/a/b", "https://github.com@evil.test/a/b", "https://u:p@github.com/a/b", "https://github.com:8/a/b", "https://github.com/../b", "https://github.com/sponsors/a", "file:///a/b", "ext::sh -c id", "../a"],
)  # fmt: skip
def test_metadata_names_no_other_place(address):
    assert repository_in(address) == ("", "")
