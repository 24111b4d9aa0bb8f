"""A corpus's folder: its rows, its pages, its runs and its report."""
