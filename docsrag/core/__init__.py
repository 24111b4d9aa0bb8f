"""The plain types and functions that every other package uses."""
