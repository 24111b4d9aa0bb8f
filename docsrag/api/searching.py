"""Searching corpora, and answering from what is found."""

import logging
import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from docsrag.api.places import Folder, Names, as_list, open_library
from docsrag.search import ranking
from docsrag.search.library import EVERYTHING, Visibility
from docsrag.search.query import ANSWER_BUDGET, Hits, Query
from docsrag.search.where import Conditions, Where

if TYPE_CHECKING:
    from docsrag.search.answers import Answer

logger = logging.getLogger(__name__)


def search(
    query: str,
    corpora: Names = None,
    *,
    version: str = "",
    top_k: int = 5,
    mode: str = "hybrid",
    url_prefix: str = "",
    where: Conditions = (),
    rerank: bool = False,
    budget: int | None = None,
    store: str | None = None,
    output_dir: Folder = None,
    read_only: bool = False,
    scope: Visibility = EVERYTHING,
) -> Hits:
    """The chunks that best match a query, in the corpora named or else in all.

    `mode` is `hybrid`, `keyword` or `dense`. Where a corpus has no vectors yet, its best matches
    by keywords are embedded on demand. `url_prefix` keeps to the pages whose URL or path begins so.
    `where` keeps to those whose metadata fits each `KEY=VALUE` or `KEY!=VALUE`. `budget` fits the
    `text` of all the hits into so many tokens. With `read_only`, a corpus's keyword index is not
    written even if it is missing or behind. `scope` is all that a server's client may see.
    """
    library = open_library(output_dir, store, read_only)
    chosen = library.choose(as_list(corpora), version, scope, everything=True)
    checked = library.checked_filter(Where.of(where), chosen, scope)
    asked = Query(query, top_k, mode, url_prefix, rerank, budget, checked)
    return ranking.search(chosen, asked, lambda: library.every_version(scope))


def ask(
    question: str,
    corpora: Names = None,
    *,
    model: str | None = None,
    on_text: Callable[[str], object] | None = None,
    top_k: int = 8,
    mode: str = "hybrid",
    url_prefix: str = "",
    where: Conditions = (),
    rerank: bool = False,
    budget: int = ANSWER_BUDGET,
    store: str | None = None,
    output_dir: Folder = None,
) -> "Answer":
    """A chat model's answer from what `search` finds: its `text`, and the `sources` that it cites.

    `model` defaults to `DOCSRAG_CHAT_MODEL`. `on_text` gets each piece of the text as it comes.
    """
    from docsrag.search.answers import Answer
    from docsrag.search.chat import Chat

    chat = Chat(os.environ.get("DOCSRAG_CHAT_MODEL", "") if model is None else model)
    hits = search(
        question,
        corpora,
        top_k=top_k,
        mode=mode,
        url_prefix=url_prefix,
        where=where,
        rerank=rerank,
        budget=budget,
        store=store,
        output_dir=output_dir,
    )
    for notice in hits.notices:
        logger.warning("%s", notice)
    answer = Answer(chat, question, hits)
    for piece in answer:
        if on_text:
            on_text(piece)
    return answer
