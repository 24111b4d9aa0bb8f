"""The item pipelines, by which a page becomes its rows."""
