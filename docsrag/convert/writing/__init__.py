"""Plain semantic HTML to sections of Markdown."""
