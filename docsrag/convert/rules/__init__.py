"""The rules that turn any theme's markup into plain semantic HTML, known by shape alone."""

from collections.abc import Callable

from docsrag.convert import dom, furniture
from docsrag.convert.content import Content
from docsrag.convert.rules import (
    callouts,
    code,
    code_boxes,
    code_frames,
    code_tables,
    footnotes,
    headings,
    inline,
    links,
    lists,
    maths,
    outline,
    tables,
    tabs,
    text_manuals,
    unseen,
)
from docsrag.convert.rules.api_objects import anchored_items, anchored_lines, signatures, terms

Rule = Callable[[Content], None]


def apply_platform(content: Content) -> None:
    platform = content.platform
    if platform.prepare:
        platform.prepare(content.root)
    furniture = dom.select(content.root, platform.furniture)
    content.remove_all(furniture, f"furniture of {platform.name}", is_certain=True)


RULES: tuple[Rule, ...] = (
    apply_platform,
    # What scripts and drawings hold is read before they go.
    headings.restore_tags,
    maths.write_tex,
    unseen.name_ticks,
    unseen.read_drawings,
    unseen.drop_machinery,
    # Links that are furniture go while they can still be told from the code around them.
    furniture.remove_links,
    unseen.show_values,
    # Content that looks like furniture (hidden panels, buttons that are labels) is claimed.
    maths.read_delimiters,
    inline.write_readings,
    inline.mark_struck,
    signatures.from_platform,
    code_boxes.find_blocks,
    code.remove_decorations,
    text_manuals.rewrite,
    code.flatten,
    tabs.label_panels,
    tabs.label_choices,
    code_frames.unwrap,
    lists.mark_tasks,
    footnotes.from_attributes,
    footnotes.write_marks,
    callouts.quote_callouts,
    callouts.open_folds,
    headings.keep_anchors,
    headings.mark_badges,
    unseen.open_popups,
    # The rest of the furniture goes.
    unseen.drop_hidden,
    furniture.remove_others,
    # What is left is put into the few forms that Markdown has.
    signatures.from_headings,
    code_tables.fence_tables,
    signatures.from_lines,
    inline.mark_literals,
    inline.separate_words,
    anchored_items.from_tables,
    tables.from_grids,
    tables.split_at_headings,
    tables.unwrap_unfit,
    terms.join_continuations,
    anchored_lines.make_sections,
    terms.make_sections,
    outline.unwrap_headed_lists,
    outline.unwrap_single_items,
    lists.from_roles,
    lists.nest_fields,
    lists.from_definitions,
    links.unwrap_cards,
    headings.merge_repeated_title,
    outline.assign_levels,
    links.drop_permalinks,
    links.drop_pixels,
    links.make_absolute,
    lists.adopt_strays,
    headings.lift_blocks,
)
