"""docsrag beside its peers, on loopback. See docs/benchmarks.md."""
