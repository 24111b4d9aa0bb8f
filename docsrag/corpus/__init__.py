"""The state database, and the files written from it."""
