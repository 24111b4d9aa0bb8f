"""After a run, the indexes in the corpus's own folder follow it, if it has any."""

from pathlib import Path

from docsrag.search.indexed import IndexedCorpus


def keep_indexes_current(folder: Path, removed: list[str]) -> dict[str, int]:
    """Gives the run's counts of vectors. A store elsewhere and a hosted model are left alone."""
    indexed = IndexedCorpus(folder.parent, folder.name, "")
    indexed.mend_keywords()
    indexed.catch_up()
    if not indexed.has_own_vectors or indexed.is_noted_as_in_step():
        return {}
    from docsrag.search.indexing import index_vectors
    from docsrag.search.vectors.embedders import is_hosted

    manifest = indexed.manifest()
    if not manifest or is_hosted(manifest.model):
        return {}
    return index_vectors(indexed, removed, "", lambda total: int, rebuild=False).totals()
