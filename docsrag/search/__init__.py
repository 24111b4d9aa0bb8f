"""From chunks to answers: keywords, vectors, their fusion, and what builds on it."""
