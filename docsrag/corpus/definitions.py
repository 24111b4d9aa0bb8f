"""What a corpus remembers of how it is made."""

from typing import Any

from docsrag.corpus import recovery
from docsrag.corpus.database import StateLocation
from docsrag.corpus.state import Corpus
from docsrag.options.file_arguments import model_for


def stored_definition(location: StateLocation, name: str) -> dict[str, Any]:
    """Its arguments; nothing if there is no such corpus."""
    if name not in location.names():
        return {}
    with location.connect(name, write=False) as connection:
        corpus = Corpus.at(connection, location, name)
        if not corpus.has_lost_state(location):
            return corpus.definition()
    options = recovery.last_options(location.output_dir / name)
    model = model_for(options)
    names = (*model.defining, *model.remembered, *["include"] * bool(options.get("redefine")))
    return {name: options[name] for name in names if name in options}


def spider_of(location: StateLocation, name: str) -> str:
    """The spider that refreshes a corpus."""
    return model_for(stored_definition(location, name)).spider
