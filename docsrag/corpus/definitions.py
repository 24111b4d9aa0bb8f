"""What a corpus remembers of how it is made."""

from collections.abc import Iterable, Mapping
from typing import Any

from docsrag.core.errors import UsageProblem
from docsrag.corpus import recovery
from docsrag.corpus.state.corpus import Corpus
from docsrag.corpus.state.database import StateLocation
from docsrag.options.file_arguments import model_for


def stored_definition(location: StateLocation, name: str) -> dict[str, Any]:
    """A corpus's arguments; nothing if there is no such corpus."""
    if name not in location.names():
        return {}
    with location.connect(name, write=False) as connection:
        corpus = Corpus.at(connection, location, name)
        if not corpus.has_lost_state(location):
            return corpus.definition()
    options = recovery.last_options(location.output_dir / name)
    model = model_for(options)
    names = [*model.defining, *model.remembered, "pipelines"]
    if options.get("redefine"):
        names.append("include")
    return {name: options[name] for name in names if name in options}


def check_pipelines(name: str, definition: Mapping[str, Any], pipelines: Iterable[str]) -> None:
    """A user's pipeline may take secrets out of the pages, so no later run goes without it."""
    if missing := sorted(set(definition.get("pipelines", ())) - set(pipelines)):
        raise UsageProblem(
            f"The pages of {name} have passed {', '.join(missing)}, which this run lacks. Give "
            "that in ITEM_PIPELINES, or to do without it, crawl once with redefine=true."
        )


def spider_of(location: StateLocation, name: str) -> str:
    """The spider that refreshes a corpus."""
    return model_for(stored_definition(location, name)).spider
