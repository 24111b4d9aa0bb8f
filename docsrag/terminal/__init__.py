"""What a person sees. A site's text is shown as text, whatever it holds."""

import io
import os
import re
import sys
from pathlib import Path
from typing import TextIO

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _CONTROLS.sub("\ufffd", text)


def make_output_safe() -> None:
    """Standard output may be in an encoding that lacks a site's letters, or may be closed."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:
            setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")


def show(text: str, stream: TextIO) -> None:
    """Print, for a reader who may have gone, as `head` does."""
    try:
        print(text, file=stream, flush=True)
    except OSError:
        # Or Python would try again as it exits, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
