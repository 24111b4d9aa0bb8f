"""The frames that a corpus keeps of its sites."""

from pydantic import TypeAdapter

from docsrag.convert.frame.model import Frame
from docsrag.corpus.state import Corpus

FRAMES = "frames"  # a fact of the corpus: for each origin its frames, the newest first
_SINCE = "pages converted since the frames were learnt"  # a fact of the corpus: their keys
_MOST_FRAMES = 3  # the older ones are for pages that still have an older theme
_JSON = TypeAdapter(dict[str, tuple[Frame, ...]])


class StoredFrames:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self.by_site = _JSON.validate_python(corpus.fact(FRAMES) or {})
        # Any of these may have got a new theme before most pages did.
        self.converted_since = set(corpus.fact(_SINCE) or ())

    def save_converted_since(self) -> None:
        self._corpus.put_fact(_SINCE, sorted(self.converted_since))

    def add(self, site: str, frame: Frame) -> None:
        """Unless the site's frames remove all that it does."""
        known = self.by_site.get(site, ())
        is_better_informed = bool(known) and frame.pages >= 2 * known[0].pages
        if frame.adds_to(known) or is_better_informed:
            self.by_site[site] = (frame, *known)[:_MOST_FRAMES]
            self._corpus.put_fact(FRAMES, _JSON.dump_python(self.by_site, mode="json"))
