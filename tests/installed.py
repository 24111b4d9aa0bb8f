"""Made-up packages in a project's environment, and their repositories on a made-up forge."""

import json
import shutil

from tests.crawling import write_files
from tests.projects import commit, git

SITE_PACKAGES = ".venv/lib/python3.12/site-packages"


def install(project, name, version, modules, repository="", readme=""):
    """As pip would, in the place of any other version."""
    for old in (project / SITE_PACKAGES).glob(f"{name}-*"):
        shutil.rmtree(old)
    fields = f"Name: {name}\nVersion: {version}\nSummary: About {name}.\nDescription-Content-Type: text/markdown\n"
    fields += f"Project-URL: Source, {repository}\n" * bool(repository)
    info = {"METADATA": f"{fields}\n{readme}", "RECORD": "".join(f"{path},,\n" for path in modules)}
    write_files(project / SITE_PACKAGES / f"{name}-{version}.dist-info", info)
    write_files(project / SITE_PACKAGES, modules)


def install_from_npm(project, name, version, files, **manifest):
    described = json.dumps({"name": name, "version": version} | manifest)
    return write_files(project / "node_modules" / name, files | {"package.json": described})


class Forge:
    """Every https address that git is given leads to a local folder, so no packet leaves."""

    def __init__(self, folder, crawl):
        self.folder = folder
        rules = f'[url "{folder.as_uri()}/"]\ninsteadOf = https://\n'
        write_files(folder, {"gitconfig": rules})
        crawl.variables["GIT_CONFIG_GLOBAL"] = str(folder / "gitconfig")

    def release(self, repository, tag, files):
        commit(self.folder / repository, files)
        if tag:
            git(self.folder / repository, "tag", tag)
