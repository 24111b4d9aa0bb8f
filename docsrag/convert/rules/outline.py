"""How sections nest: what holds a heading outranks the heading's own level."""

from dataclasses import dataclass, field

from docsrag.convert import anchors, dom
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.roles import roles_of
from docsrag.convert.rules.api_objects.objects import OBJECT
from docsrag.convert.rules.api_objects.signatures import SIGNATURE

_DEEPEST = 6


@dataclass
class _Owner:
    """An element that a heading opens, and the headings in it that are still open."""

    heading: Element | None
    level: int
    # For each, the level that the page gave it, and the level that it now has.
    open: list[tuple[int, int]] = field(default_factory=list)

    @property
    def current(self) -> int:
        return self.open[-1][1] if self.open else self.level


def unwrap_headed_lists(content: Content) -> None:
    """A list whose items each open with an anchored heading only lays sections out."""
    if content.authored:
        return
    for heading in content.tags(*dom.HEADINGS):
        items = list(heading.iterancestors("li"))
        if not items or not heading.get("id") or items[0] not in anchors.opened_by(heading):
            continue
        lists = [next(item.iterancestors()) for item in items]
        if any(holder.tag == "ol" for holder in lists) and not _is_object(heading):
            continue  # steps keep their numbers
        if dom.inside(heading, "td", "blockquote"):
            continue
        for holder in lists:
            for part in (holder, *holder.iterchildren("li")):
                part.tag = "div"


def unwrap_single_items(content: Content) -> None:
    """A list of one item that holds only boxes, terms and code is layout too."""
    for holder in () if content.authored else content.tags("ul"):
        if len(holder) != 1 or dom.has_own_text(holder[0]) or not dom.has(holder, "pre"):
            continue
        if all(part.tag in ("div", "dl", "pre", "hr") for part in holder[0]):
            holder.tag = holder[0].tag = "div"


def _is_object(heading: Element) -> bool:
    following = heading.getnext()
    if following is not None and following.get(SIGNATURE):
        return True
    return _is_signature(heading) or bool(next(heading.iterancestors()).get(OBJECT))


def assign_levels(content: Content) -> None:
    """Each object one level below what it follows, and each heading below the one that holds it."""
    page = _Owner(None, 0)
    owners: dict[Element, _Owner] = {}
    for heading in content.tags(*dom.HEADINGS):
        parent = next(heading.iterancestors())
        holders = (owners[outer] for outer in heading.iterancestors() if outer in owners)
        owner = next((owner for owner in holders if _is_under(owner, heading)), page)
        if parent.get(OBJECT) and parent[0] is heading:
            level = max(owner.current, 1) + 1
            owners[parent] = _Owner(None, level)
        else:
            given = int(str(heading.tag)[1])
            while owner.open and owner.open[-1][0] >= given:
                owner.open.pop()
            level = max(given, owner.current + 1)
            # Sections that are written as `h1` stand under the title too.
            owner.open.append((0 if heading is content.title else given, level))
            if not content.authored and (wrapper := _wrapper(content, heading)) is not None:
                owners[wrapper] = _Owner(heading, level)
        heading.set("data-level", str(level))
    for heading in content.tags(*dom.HEADINGS):
        level = int(heading.attrib.pop("data-level"))
        heading.tag = f"h{min(level, _DEEPEST)}"


def _is_under(owner: _Owner, heading: Element) -> bool:
    """A heading that is like the one that opens the element, or beside it, is its equal."""
    opening = owner.heading
    if opening is None or str(heading.tag) > str(opening.tag):
        return True
    if (heading.tag, heading.get("class")) == (opening.tag, opening.get("class")):
        return False
    return heading.getparent() is not opening.getparent()


def _is_signature(heading: Element) -> bool:
    return bool(roles_of(heading) & {"code", "signature"})


def _wrapper(content: Content, heading: Element) -> Element | None:
    """The element that holds the heading's section: a signature's, or one of a run of its like."""
    if heading is content.title:
        return None
    for outer in anchors.opened_by(heading):
        if next((h for h in outer.iter(*dom.HEADINGS) if h is not heading), None) is None:
            continue
        beside = (outer.getprevious(), outer.getnext())
        if any(other is not None and _opens_alike(other, outer, heading) for other in beside):
            return outer
        return outer if _is_signature(heading) and outer.tag in ("section", "article") else None
    return None


def _opens_alike(other: Element, wrapper: Element, heading: Element) -> bool:
    if (other.tag, other.get("class")) != (wrapper.tag, wrapper.get("class")):
        return False
    opening = dom.first(other, *dom.HEADINGS)
    return (
        opening is not None and opening.tag == heading.tag and other in anchors.opened_by(opening)
    )
