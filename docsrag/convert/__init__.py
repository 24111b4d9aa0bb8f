"""HTML or Markdown in, one Document out."""

# Raise it whenever the same input gives other Markdown or chunks: corpora then convert again.
CONVERSION_VERSION = "5"
