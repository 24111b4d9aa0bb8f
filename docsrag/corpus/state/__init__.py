"""The database from which all else of a corpus is written."""
