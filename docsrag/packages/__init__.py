"""The packages that a project has installed: their docs and their API. None is imported or run."""
