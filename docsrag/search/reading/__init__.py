"""The text that a hit or an address leads to, within a budget."""
