"""A spider for each kind of source. Each makes `Page`s, and leaves the rest to the pipelines."""
