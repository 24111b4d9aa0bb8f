"""What is learnt of a site's frame. Words are kept as checksums, and so say nothing private."""

from dataclasses import dataclass
from typing import NamedTuple


class Place(NamedTuple):
    at_end: bool  # it comes after the content
    path: tuple[str, ...]  # from the body: each tag, with the classes and id that most pages have
    rank: int  # among its siblings of the same kind, counted from that end


FEWEST_PAGES = 3


@dataclass(frozen=True)
class Block:
    place: Place
    words: frozenset[int]  # those that it has on most pages
    is_pager: bool  # a few links, whose labels vary
    numbers_vary: bool
    pages: int  # of the sample, that have it
    example: str  # for the report


@dataclass(frozen=True)
class Frame:
    pages: int  # in the sample
    names: frozenset[str]  # the classes and ids that most pages have
    blocks: tuple[Block, ...]
    title_start: str  # how most pages' `<title>` begins and ends: the site's name
    title_end: str
    repeated: frozenset[int]  # the sentences that several pages have

    def adds_to(self, others: tuple["Frame", ...]) -> bool:
        """Whether it would remove anything that the others leave."""
        known = [block for other in others for block in other.blocks]
        titles = {(other.title_start, other.title_end) for other in others}
        return (self.title_start, self.title_end) not in titles or not all(
            any(block.place == old.place and block.words <= old.words for old in known)
            for block in self.blocks
        )
