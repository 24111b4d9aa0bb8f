"""A project's files, read as its generator would read them. Nothing of a project is ever run."""
