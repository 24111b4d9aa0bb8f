from importlib.metadata import version

from typer.testing import CliRunner

from docsrag.cli import app


def test_the_command_prints_the_installed_version():
    result = CliRunner().invoke(app, ["--version"])
    assert (result.exit_code, result.output) == (0, f"docsrag {version('docsrag')}\n")
