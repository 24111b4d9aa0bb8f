"""What to tell of a search beside its hits. An agent takes each notice for a fact."""

from contextlib import suppress

from docsrag.core.errors import StorageProblem
from docsrag.core.versions import library_of
from docsrag.search.indexed import IndexedCorpus
from docsrag.search.keywords.phrases import Phrases
from docsrag.search.where import Where

_MOST_NAMES = 3


def about_unknown_names(
    names: list[str], searched: list[IndexedCorpus], visible: list[IndexedCorpus], where: Where
) -> str:
    """`names` are those of the query that the searched corpora lack."""
    names, others = names[:_MOST_NAMES], [corpus for corpus in visible if corpus not in searched]
    libraries = {library_of(corpus.name) for corpus in searched}
    versions = [corpus for corpus in others if library_of(corpus.name) in libraries]
    elsewhere = []
    for corpus in versions:
        with suppress(StorageProblem), corpus.keywords(where) as index:
            if held := [name for name in names if index.count_of(Phrases.of_name(name))]:
                elsewhere.append(f"{corpus.name} has {', '.join(held)}.")
    place = ", ".join(corpus.name for corpus in searched) if not searched[3:] else "those searched"
    pages = (
        "No page"
        + (f" of {place}" if elsewhere or others != versions else "")
        + (" within the filter" if where else "")
    )
    not_searched = (
        [f"Not searched: {', '.join(corpus.name for corpus in versions)}."] if versions else []
    )
    return " ".join([f"{pages} has {', '.join(names)}.", *not_searched, *elsewhere])
