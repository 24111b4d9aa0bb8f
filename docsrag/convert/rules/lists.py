"""Task lists, steps and definitions, all as ordinary lists."""

import re
from itertools import groupby

from docsrag.convert import dom
from docsrag.convert.content import Content
from docsrag.convert.roles import roles_of

_MARKER = "an item's bullet or number"
_BULLET = re.compile(r"[•◦▪·]|\d{1,3}\.?")


def mark_tasks(content: Content) -> None:
    for box in (*content.find("role=checkbox"), *content.tags("input")):
        item = next(box.iterancestors("li"), None)
        is_box = box.get("type", "").lower() == "checkbox" or box.get("role") == "checkbox"
        if item is None or not is_box or item.get("data-task"):
            continue
        # Menus and filters have checkboxes too, which scripts and labels refer to.
        working = box.get("disabled") is None and (box.get("id") or box.get("name"))
        if working and not re.search("task|todo|check", item.get("class", "")):
            continue
        done = box.get("checked") is not None or box.get("aria-checked") == "true"
        item.set("data-task", "[x] " if done else "[ ] ")
    for item in content.root.iterfind(".//li[@data-task]"):
        bare = (item.text or "").strip() or not dom.has(item, "p")
        holder = item if bare else next(item.iter("p"))
        if dom.text(holder) and not dom.text(item).startswith(dom.text(holder)):
            holder = item
        dom.prepend(holder, dom.make("verbatim", item.get("data-task", "")))


def from_roles(content: Content) -> None:
    for holder in content.find("role=list"):
        if any(item.get("role") == "listitem" for item in holder) and holder.tag != "ol":
            holder.tag = "ol" if "steps" in roles_of(holder) else "ul"
            for item in holder:
                item.tag = "li" if item.get("role") == "listitem" else item.tag
    markers = (m for m in content.find("marker") if _BULLET.fullmatch(dom.text(m)))
    content.remove_all(markers, _MARKER)
    for title in (*content.find("caption"), *content.tags("legend")):
        if title.tag not in dom.HEADINGS and not dom.inside(title, "a", "strong"):
            dom.make_label(title)


def from_definitions(content: Content) -> None:
    """A term and what defines it are one list item."""
    for first in content.tags("dt"):
        if first.tag != "dt":
            continue
        holder = dom.make("ul")
        run = [first]
        for sibling in first.itersiblings():
            if sibling.tag not in ("dt", "dd"):
                break
            run.append(sibling)
        first.addprevious(holder)
        for tag, group in groupby(run, key=lambda part: part.tag):
            parts = list(group)
            if tag == "dt":
                holder.append(dom.make("li", "", *map(dom.label, parts)))
            else:
                holder[-1].extend(parts)


def nest_fields(content: Content) -> None:
    """A schema's fields that hold fields of their own, as lists in lists."""
    fields = [field for field in content.find("field") if field.tag in ("div", "li")]
    around = dom.with_ancestors(field.getparent() for field in fields)
    if around.isdisjoint(fields):
        return
    for field in fields:
        if next(field.iterancestors()).tag not in ("ul", "ol"):
            previous = field.getprevious()
            if previous is None or previous.tag != "ul" or (previous.tail or "").strip():
                field.addprevious(previous := dom.make("ul"))
            dom.drop(field)
            previous.append(field)
        field.tag = "li"


def adopt_strays(content: Content) -> None:
    """What stands in a list but in no item belongs to the item before it."""
    for stray in content.tags("li"):
        if next(stray.iterancestors("ul", "ol", "menu", "li"), stray).tag == "li":
            stray.tag = "div"  # the item is in no list
    for holder in content.tags("ul", "ol", "menu"):
        if (holder.text or "").strip():
            text, holder.text = holder.text, None
            holder.insert(0, dom.make("li", text or ""))
        if not dom.has(holder, "li") or all(child.tag == "div" for child in holder):
            # The list's items are other elements, such as the fields of a schema.
            for child in holder.iterchildren("div", "details"):
                child.tag = "li"
        item = None
        for child in list(holder):
            only_nests = len(child) == 1 and child[0].tag == holder.tag
            if item is not None and only_nests and not dom.has_own_text(child):
                item.append(child[0])
                dom.drop(child)
            elif child.tag == "li" or (child.tag not in ("ul", "ol") and dom.has(child, "li")):
                item = child
            elif item is None:
                child.addprevious(item := dom.make("li"))
                item.append(child)
            else:
                item.append(child)
            if (item.tail or "").strip():
                item.append(dom.make("span", f" {item.tail}"))
                item.tail = None
