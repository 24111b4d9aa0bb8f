"""The stock phrases of themes, and of pages that are not the page that was asked for."""

import re

_FLAGS = re.I | re.X

# Each is matched against the whole of a short block.
FURNITURE = re.compile(
    r"""\W*(
        (edit|improve|view|suggest\ (an?\ )?(edit|change)s?(\ to)?)(\ (this|the))?
            (\ (page|doc|document|article|source|page\ source))?(\ (on|in)\ (github|gitlab))?
      | (report|raise|open|create)\ an?\ (issue|problem)(\ with\ this\ page)?
      | (view\ |show\ )?source(\ code)?(?=\W*$)(?<!:) | generated\ (on|at)\ .{5,80}\ by\b.{0,60}
      | (on|in)\ this\ (page|article) | table\ of\ contents | skip\ to\ (main\ )?(content|navigation)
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
    r"\W*(cop(y|ied)( (code|page|link|to clipboard))?|toggle .{0,30}|ask ai|expand description)?\W*",
    re.I,
)
PAGER = re.compile(r"^\W*(Prev|Previous|Next|Older|Newer)(?![a-z]| steps)|^[←«‹]|[→»›]$")

# Each is matched against the whole of a title, or of a short page's first line.
NOT_FOUND = re.compile(
    r"""\W*((oops|sorry|uh\ oh)\W*)?((error\W*)?404(\W*error)?\W*)?(
        ((this|that|the)\ )?(page|document|file|article|content)?\W*(was\ |is\ )?not\ found(\W*404)?
      | ((this|that|the)\ )?(requested\ )?page\ (you.{0,30}\ )?
            (could\ ?n.?t|could\ not|can\ ?n?.?t|does\ ?n.?t|does\ not)\ (be\ found|exist)
      | we\ (could\ ?n.?t|can.?t)\ find\ (that|this|the)\ page.*
      | seite\ nicht\ gefunden | page\ (non\ trouvée|introuvable) | página\ no\ encontrada
      | 页面未找到 | 找不到页面 | 页面不存在 | ページが見つかりません | (?<=404)
    )\W*""",
    _FLAGS,
)
LOGIN = re.compile(
    r"""\W*((please|you\ (must|need\ to))\ )?(
        (sign|log)\W?(in|on)(\ (to|with|required)\b.{0,60})? | welcome\ back
      | (authentication|authorization|password|login)\ required | password\ protected
      | access\ restricted | restricted\ access | anmelden | connexion | 登录 | ログイン
    )\W*""",
    _FLAGS,
)
CHALLENGE = re.compile(
    r"""\W*(
        just\ a\ moment | attention\ required | one\ more\ step | are\ you\ (a\ )?(human|robot)
      | checking\ (your\ browser|if\ the\ site\ connection).* | pardon\ our\ interruption
      | (please\ )?verify(ing)?\ (that\ )?you\ are\ (a\ )?human.* | (vercel\ )?security\ checkpoint
      | making\ sure\ you.re\ not\ a\ bot | ddos-guard | client\ challenge | human\ verification
      | enable\ javascript\ and\ cookies\ to\ continue
    )\W*""",
    _FLAGS,
)
PLACEHOLDER = re.compile(
    r"""\W*(loading.{0,30} | please\ wait | redirecting.{0,80}
      | .{0,80}(enable|requires?|needs?|turn\ on|without)\ javascript.{0,100}
      | .{0,40}javascript\ (is\ )?(required|disabled|must\ be\ enabled).{0,100})?\W*""",
    _FLAGS,
)
