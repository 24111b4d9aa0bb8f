"""The rules that turn any theme's markup into plain semantic HTML, known by shape alone."""

from collections.abc import Callable

from docsrag.convert.content import Content
from docsrag.convert.rules import (
    api,
    callouts,
    code,
    code_frames,
    columns,
    controls,
    edges,
    footnotes,
    furniture,
    headings,
    links,
    lists,
    maths,
    pagers,
    tables,
    tabs,
    unseen,
)

Rule = Callable[[Content], None]

# Content that looks like furniture (hidden panels, buttons that are labels) is claimed first.
RULES: tuple[Rule, ...] = (
    headings.restore_tags,
    maths.write_tex,
    unseen.name_ticks,
    unseen.read_drawings,
    unseen.drop_machinery,
    pagers.drop_pagers,
    pagers.drop_language_switchers,
    controls.drop_link_controls,
    maths.read_delimiters,
    code.find_blocks,
    code.flatten,
    tabs.label_panels,
    code_frames.unwrap,
    lists.mark_tasks,
    footnotes.from_attributes,
    footnotes.write_marks,
    callouts.quote_callouts,
    callouts.open_folds,
    headings.keep_anchors,
    headings.mark_badges,
    unseen.open_popups,
    unseen.drop_hidden,
    controls.drop_buttons,
    furniture.drop_navigation,
    edges.drop_above_title,
    edges.trim_ends,
    columns.drop_frame,
    api.make_sections,
    tables.from_grids,
    tables.unwrap_unfit,
    lists.from_roles,
    lists.from_definitions,
    links.unwrap_cards,
    links.make_absolute,
    lists.adopt_strays,
    headings.lift_blocks,
)
