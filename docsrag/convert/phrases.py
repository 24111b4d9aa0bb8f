"""The stock phrases of themes."""

import re

_FLAGS = re.I | re.X

# Each is matched against the whole of a short block.
FURNITURE = re.compile(
    r"""\W*(
        (edit|improve|view|suggest\ (an?\ )?(edit|change)s?(\ to)?)(\ (this|the))?
            (\ (page|doc|document|article|source|page\ source))?(\ (on|in)\ (github|gitlab))?
      | (report|raise|open|create)\ an?\ (issue|problem)(\ with\ this\ page)?
      | generated\ (on|at)\ .{5,80}\ by\b.{0,60}
      | (on|in)\ this\ (page|article) | table\ of\ contents | skip\ to\ (main\ )?\w+
      | (was|is)\ this\ (page\ |article\ |doc\ )?(helpful|useful).{0,80}
      | did\ (you\ find|this\ (page|article|answer)).{0,80}\?.{0,40}
      | thanks?(\ you)?\ for\ (your|the)\ feedback.{0,80}
      | (page\ )?last\ (updated?|modified|edited|changed|reviewed)
            (\ on|\ at|\ by|\s*:|\ (?=.*\d)|$).{0,120}
      | copy\ (page|link|as\ markdown|markdown) | (view|open)\ (as|in)\ (markdown|chatgpt|claude)
      | (back|scroll|go|return)\ to\ (the\ )?top | print\ this\ page
      | (powered|generated)\ (by|with|using)\ .{1,60}
      | (built|made|created)\ (with|using)\ (\W+\ )?
            (sphinx|mkdocs|material|hugo|jekyll|docusaurus|gitbook|doxygen).{0,120}
      | (©|copyright\ (©|\(c\)|\d{4})).{0,160} | .{0,80}all\ rights\ reserved
      | share(\ this(\ (page|post|article))?|\ on\ \w+)? | \d+\ min(ute)?s?\ read
      | (we|this\ (web)?site)\ uses?\ cookies.{0,200} | accept\ (all|cookies|all\ cookies)
      | (previous|next)\ page
    )\W*""",
    _FLAGS,
)
CONTROL = re.compile(
    r"\W*(cop(y|ied)( (code|page|link|to clipboard))?|toggle .*|ask ai|expand description)?\W*",
    re.I,
)
ARROWED = re.compile(r"[←«‹] ?(Prev|Previous|Older|Newer)\b|(Next|Older|Newer) ?[→»›]")
PAGER = re.compile(r"^\W*(Prev|Previous|Next|Older|Newer)(?![a-z]| steps)|^[←«‹]|[→»›]$")
