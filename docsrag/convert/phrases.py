"""The stock phrases of themes. Each is matched against a short block, on one line."""

import re

_FLAGS = re.I | re.X

_DATE = r"(?=.{0,40}?(\d{4}|\d[./-]\d|\bago\b|yesterday|today))"
# No author writes one of these as a whole paragraph.
FURNITURE = re.compile(
    rf"""\W*+(
        (edit|improve|view|suggest\ (an?\ )?(edit|change)s?(\ to)?)(\ (this|the))?
            (\ (page|doc|document|article|source|page\ source))?(\ (on|in)\ (github|gitlab))?
      | (report|raise|open|create)\ an?\ (issue|problem)(\ with\ this\ page)?
      | generated\ (on|at)\ {_DATE}.{{5,80}}\ by\b.{{0,60}}
      | (on|in)\ this\ (page|article) | table\ of\ contents | loading\ ?(\.\.\.|…)
      | skip\ to\ (main|content|navigation|search).{{0,12}}
      | (was|is)\ this\ (page\ |article\ |doc\ )?(helpful|useful)\b.{{0,80}}
      | did\ (you\ find\ (what|this)|this\ (page|article|answer)).{{0,80}}\?.{{0,40}}
      | thanks?(\ you)?\ for\ (your|the)\ feedback.{{0,80}}
      | ((this\ )?page\ (was\ )?)?last\ (updated?|modified|edited|changed|reviewed)\b
            (?!.*\ (is|are|can|cannot|must|should|will)\ )
            ((\ on)?\W*$ | \ by\ .{{1,40}} | \W*+(on\ |at\ )?{_DATE}[^;]{{1,130}}(?<![a-z]\.))
      | copy\ (page|link|as\ markdown|markdown) | (view|open)\ (as|in)\ (markdown|chatgpt|claude)
      | (back|scroll|go|return)\ to\ (the\ )?(top|index|(table\ of\ )?contents) | home
      | print\ this\ page
      | share(\ this(\ (page|post|article))?|\ on\ \w+)? | \d+\ min(ute)?s?\ read
      | accept\ (all|cookies|all\ cookies)
      | (previous|next)\ page
      | retrieved\ from\ \W?https?://\S+
    )\W*+""",
    _FLAGS,
)

# An author may write these too, so they count only with the shape or the place of furniture.
COOKIE_NOTICE = re.compile(r"\W*+(we|this\ (web)?site)\ uses?\ cookies", _FLAGS)
CONSENT = re.compile(r"\W*+(i\ )?(accept|agree|allow|got\ it|ok|decline|reject)\b.{0,20}", _FLAGS)
COPYRIGHT = re.compile(
    r"""(\W{0,9}©|.{0,40}copyright\ (©|\(c\)|\d{4})).{0,160} | .{0,80}all\ rights\ reserved\W*+
      | except\ (where|as)\ otherwise\ noted\b.*""",
    _FLAGS,
)
CREDIT = re.compile(
    r"""\W*+((this\ )?(site|page|document|documentation)\ (was\ |is\ )?(automatically\ )?)?
        (powered|generated|built|made|created|produced|converted)\ (on\ .{5,40}\ )?
        (by|with|using)\b[^;]{1,120}""",
    _FLAGS,
)

CONTROL = re.compile(
    r"""\W*+(cop(y|ied)(\ (code|page|link|to\ clipboard))? | (\w+\ )?copied\ to\ clipboard
      | toggle\ .* | click\ to\ toggle\ source | ask\ ai
      | (show|hide|expand|collapse)(\ (all|more|less|description))?)?\W*+""",
    _FLAGS,
)
LINK_CONTROL = re.compile(
    r"""[\[(↑▲▶\ ]*+(((view|show|browse)\ )?(source(\ code)?|src) | (view|show)\ on\ git(hub|lab)
      | edit(\ source)?
      | (run|try)(\ (it|this|code|this\ code|example))?
      | ((back|go)\ to\ )?top | (back|return)\ to\ (the\ )?(main\ )?(contents|index))[\]↗»\ ]*+""",
    _FLAGS,
)
# The headings of an API object's parts.
SIGNATURE_PART = re.compile(
    r"""((path|query|header|type|template)\ )?(parameters?|arguments?) | returns? | return\ \w+
      | throws | raises | re(quest|sponse)s?(\ (body|samples?|schema)\b.*)? | declaration""",
    _FLAGS,
)
OTHER_PART = re.compile(r"examples?|errors|exceptions|see also|notes?|types|remarks", re.I)
CAPTION = re.compile(
    r"""\W*+((table\ of\ )?contents? | (on|in)\ this\ (page|article) | index | navigation
      | (main\ )?menu | (previous|next)\ topic)\W*+""",
    _FLAGS,
)
# The whole label of a pager's link. A method may be called `next`, so that word needs more.
PAGING = re.compile(
    r"""(←|«|‹|<<|<-)\ ?\w.{0,80} | .{0,80}\w\ (»|›|>>) | <\ ?prev(ious)? | next\ ?(→|»|›|[>-]?>)
      | \[?(previous|next)\ (page|chapter|section|topic)\]?""",
    _FLAGS,
)
PAGER = re.compile(r"^\W*+(Prev|Previous|Next|Older|Newer)(?![a-z]| steps)|^[←«‹]|[→»›]$")
_LONGEST_PHRASE = 400


def is_stock(sentence: str) -> bool:
    """Whether themes write such a sentence. Only a rule that also sees its place removes one."""
    if len(sentence) > _LONGEST_PHRASE:
        return False
    is_small_print = "©" in sentence or COPYRIGHT.match(sentence) or CREDIT.match(sentence)
    return bool(is_small_print or FURNITURE.fullmatch(sentence) or COOKIE_NOTICE.match(sentence))
