"""A real Scrapyd on loopback, with the project deployed to it."""

import shutil
import subprocess
from contextlib import suppress
from urllib.request import urlopen

from docsrag.cli.scrapyd import Node
from docsrag.core.errors import ServiceProblem
from tests.crawling import BIN, ROOT, wait_until
from tests.servers import free_port

PROJECT_FILES = ("docsrag", "scrapy.cfg", "setup.py", "pyproject.toml", "README.md", "LICENSE")


def copy_of_project(folder):
    folder.mkdir(parents=True)
    for name in PROJECT_FILES:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    return folder


class Scrapyd(Node):
    def __init__(self, folder, env, max_proc=2, programs=BIN):
        port = free_port()
        super().__init__(f"http://127.0.0.1:{port}")
        self.folder, self.source = (
            folder,
            copy_of_project(folder.with_name(f"{folder.name}-source")),
        )
        folder.mkdir()
        options = f"http_port={port}\nitems_dir=items\npoll_interval=0.1\nmax_proc={max_proc}\n"
        (folder / "scrapyd.conf").write_text(f"[scrapyd]\n{options}")
        env = {name: value for name, value in env.items() if name != "DOCSRAG_OUTPUT_DIR"}
        self.process = subprocess.Popen(
            [programs / "scrapyd"], cwd=folder, env=env, stdout=subprocess.DEVNULL
        )
        wait_until(self._answers)
        (self.source / "scrapy.cfg").write_text(
            (ROOT / "scrapy.cfg").read_text() + f"url = {self.url}\n"
        )
        subprocess.run(
            [programs / "scrapyd-deploy"], cwd=self.source, env=env, check=True, capture_output=True
        )

    def _answers(self):
        with suppress(ServiceProblem):
            return self.call("daemonstatus", [])

    def schedule(self, **arguments):
        fields = {
            "project": "docsrag",
            "spider": "docs",
            "setting": "DOCSRAG_WORKERS=1",
        } | arguments
        return self.call("schedule", list(fields.items()), post=True)["jobid"]

    def job(self, id, state):
        return next((job for job in self.call("listjobs", [])[state] if job["id"] == id), None)

    def finished(self, id):
        """The job's items and its log, from where Scrapyd serves them."""
        wait_until(lambda: self.job(id, "finished"))
        job = self.job(id, "finished")
        return [urlopen(self.url + job[name]).read().decode() for name in ("items_url", "log_url")]

    def stop(self):
        self.process.terminate()
        self.process.wait()
