"""The names in a corpus's folder that both the crawl and search need."""

CHUNKS_FILE = "chunks.jsonl"
INDEX_FILE = "index.sqlite"
VECTORS_FOLDER = "vectors"
