"""Whether the Markdown has all that the page had."""
