"""What `<title>` and the page's address say, and how well a text agrees with them."""

import re
from collections.abc import Iterator
from urllib.parse import unquote, urlsplit

Words = frozenset[str]

SEPARATOR = re.compile(r"( (?:[|·•–—»«/\\<>~-]|--|::) |: | ?[｜：] ?| \((?=[^()]*\)$))")
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")
_NUMBER = re.compile(r"^(?:Chapter |Part |Section )?[A-Z]?[\d.]++:? (?=\S)")
_MAX_TITLE = 300
_AGREES = 0.75


def words_of(text: str) -> Words:
    """Without a chapter's number, which a heading may have where `<title>` has none."""
    return frozenset(_WORD.findall(_NUMBER.sub("", text[: 2 * _MAX_TITLE]).lower()))


def letters_of(text: str) -> str:
    return "".join(_WORD.findall(text[: 2 * _MAX_TITLE].lower()))


class Declared:
    """`<title>` is usually the page's title and the site's name, in either order."""

    def __init__(self, title: str, url: str) -> None:
        self.title = title[:_MAX_TITLE]
        self._pieces = SEPARATOR.split(self.title)  # the separators are every other one
        self.parts = {part: words_of(part) for part in self._parts()}
        path = unquote(urlsplit(url).path)[-_MAX_TITLE:]
        file_name = re.sub(r"(/index)?(\.\w{2,5})?/?$", "", path).rpartition("/")[2]
        self._address = words_of(file_name)

    def _parts(self) -> Iterator[str]:
        """Each piece, all that comes before or after a separator, and the whole."""
        yield from self._pieces[::2]
        for separator in range(1, len(self._pieces), 2):
            yield "".join(self._pieces[:separator])
            yield "".join(self._pieces[separator + 1 :])
        yield self.title

    def part_like(self, text: str) -> str:
        """The part that has much the same words, or the same letters with other separators."""
        words = words_of(text)

        def agreement(part: str) -> float:
            return 2 * len(words & self.parts[part]) / max(len(words) + len(self.parts[part]), 1)

        if agreement(closest := max(self.parts, key=agreement)) >= _AGREES:
            return closest
        letters = letters_of(text)
        return next((part for part in self.parts if letters_of(part) == letters), "")

    def part_within(self, words: Words) -> str:
        """The part that the words say and add to, as `Class ArrayList<E>` does to `ArrayList`."""
        return next((part for part, own in self.parts.items() if own and own <= words), "")

    def part_around(self, words: Words) -> str:
        """The part that the words are most of, as `lamp.h` is of `lamp.h Source File`."""
        for part, own in self.parts.items():
            if words == own or (words < own and len(words) > 1 and 2 * len(words) >= len(own)):
                return part
        return ""

    def is_part(self, text: str) -> bool:
        return words_of(text) in self.parts.values()

    def is_in_address(self, words: Words) -> bool:
        return bool(self._address) and (self._address <= words or words <= self._address)

    def without_site_name(self, site_names: set[str]) -> str:
        """`site_names` are the parts that the page shows in its banner or its menus."""
        pieces = self._pieces
        if len(pieces) == 1 or pieces[-2].endswith("("):
            return self.title
        for name, rest in ((pieces[-1], "".join(pieces[:-2])), (pieces[0], "".join(pieces[2:]))):
            if self._address and self._address <= words_of(name):
                continue
            if name in site_names or (self._address and self._address == words_of(rest)):
                return rest
        return self.title
