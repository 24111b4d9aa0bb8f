"""The progress bar."""

import sys

from rich import progress
from rich.console import Console


def progress_bar(*, counts: bool = True) -> progress.Progress:
    """The bar shows on a terminal only. Each task has a `note`."""
    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn() if counts else progress.TaskProgressColumn(),
        progress.TextColumn("{task.fields[note]}", markup=False),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        speed_estimate_period=300,
        disable=not sys.stderr.isatty(),
    )
