"""Wrong pages: not-found pages, login walls, bot challenges and empty shells."""

import re

from docsrag.convert import dom
from docsrag.convert.dom import Element
from docsrag.convert.sentences import is_sentence
from docsrag.core.document import Document
from docsrag.core.errors import BOT_CHALLENGE, EMPTY_SHELL, LOGIN_WALL, NOT_FOUND_PAGE
from docsrag.core.syntax import HEADING_LINE, LINK_TARGET

_FLAGS = re.I | re.X
# Each is matched against the whole of a title, or of a short page's first line.
_NOT_FOUND = re.compile(
    r"""\W*+((oops|sorry|uh\ oh)\W*+)?((error\W*+)?404(\W*+error)?\W*+)?(
        ((this|that|the)\ )?(page|document|file|article|content)?\W*+
            (was\ |is\ )?not\ found(\W*404)?
      | ((this|that|the)\ )?(requested\ )?page\ (you.{0,30}\ )?
            (could\ ?n.?t|could\ not|can\ ?n?.?t|does\ ?n.?t|does\ not)\ (be\ found|exist)
      | we\ (could\ ?n.?t|can.?t)\ find\ (that|this|the)\ page.*
      | seite\ nicht\ gefunden | page\ (non\ trouvée|introuvable) | página\ no\ encontrada
      | 页面未找到 | 找不到页面 | 页面不存在 | ページが見つかりません | (?<=404) | (?<=404\W)
    )\W*""",
    _FLAGS,
)
_LOGIN = re.compile(
    r"""\W*((please|you\ (must|need\ to))\ )?(
        (sign|log)\W?(in|on)(\ (to|with|required)\b.{0,60})? | welcome\ back
      | (authentication|authorization|password|login)\ required | password\ protected
      | access\ restricted | restricted\ access | anmelden | connexion | 登录 | ログイン
    )\W*""",
    _FLAGS,
)
_CHALLENGE = re.compile(
    r"""\W*(
        just\ a\ moment | attention\ required | one\ more\ step | are\ you\ (a\ )?(human|robot)
      | checking\ (your\ browser|if\ the\ site\ connection).* | pardon\ our\ interruption
      | (please\ )?verify(ing)?\ (that\ )?you\ are\ (a\ )?human.* | (vercel\ )?security\ checkpoint
      | making\ sure\ you.re\ not\ a\ bot | ddos-guard | client\ challenge | human\ verification
      | enable\ javascript\ and\ cookies\ to\ continue
    )\W*""",
    _FLAGS,
)
_PLACEHOLDER = re.compile(
    r"""\W*(loading.{0,30} | please\ wait | redirecting.{0,80}
      | .{0,80}(enable|requires?|needs?|turn\ on|without)\ javascript(\W*$
            |\ (to|enabled|in|and)\b.*)
      | .{0,40}javascript\ (is\ )?(required|disabled|must\ be\ enabled).{0,100})?\W*""",
    _FLAGS,
)
_CHALLENGE_MARKS = re.compile("challenge-platform|cf[-_]chl|captcha|turnstile|anubis", re.I)
_SENDS_AWAY = re.compile(r"(sign|log)\W?in to (continue|view|access|read|see)", re.I)
_MOUNT_POINT = re.compile(r"""id=["']?(app|root|__next|__nuxt)\b[^<>]*+>\s*+</""")
# What such a page says of itself, and what it adds. Any other sentence is an author's advice.
_NOT_FOUND_HERE = re.compile(
    r"""\bsorry\b | \b(you.{1,8}|were)\ looking\ for\b | \bnothing\ here\b | \bmay\ have\ mistyped\b
      | ^\W*+(this|that|the)\ (requested\ )?(page|url|document|resource)\b.{0,60}?
            (n.?t|not|no\ longer)\ (be\ )?(found|exist|available)
      | ^\W*+page\ not\ found""",
    _FLAGS,
)
_WAY_BACK = re.compile(
    r"\b(home ?page|(go|head|return) (back|home)|back to|search (bar|box))", re.I
)
_ASKS_TO_LOG_IN = re.compile(
    r"""^\W*+((please|you\ (must|need\ to|have\ to))\ )?(sign|log)\W?in\b[^,;]{0,80}$
      | ^\W*+(please\ )?enter\ (your|the)\b[^,;]{0,60}$
      | \b(by\ (signing|logging|continuing|clicking)|have\ an\ account|forgot
          |password.protected|session\ (has\ )?expired|requires?\ (a\ )?(login|authentication))""",
    _FLAGS,
)
_EXPLANATION = re.compile(
    r"`|\b(API|return(s|ed)|status code|endpoint|response|means|because)\b", re.I
)
# A wrong page has little to say; a page about errors or logins has more, or has code or sections.
_LONGEST_NAME = 200
_MOST_WORDS = 70
_FEW_WORDS = 25


def has_login_form(body: Element) -> bool:
    """Whether the page itself asks for a password or an address, and not its banner or a dialog."""
    kinds = ("password", "email")
    fields = (field for field in body.iter("input") if field.get("type", "").lower() in kinds)
    around = ("nav", "header", "aside", "dialog", "footer")
    return any(not dom.inside(field, *around) for field in fields)


def recognise(document: Document, title: str, html: str, *, has_login_form: bool) -> str:
    """The reason code of a wrong page, or nothing."""
    markdown = document.markdown
    if len(markdown) > 4000 or "```" in markdown or len(document.sections) > 3:
        return ""
    text = LINK_TARGET.sub("", markdown)
    if len(text.split()) > _MOST_WORDS:
        return ""
    lines = [line for line in text.split("\n") if line.strip()]
    body = [line for line in lines if not HEADING_LINE.fullmatch(line)]
    names = [name for name in (re.split(r" [|·•–—-] ", title)[0], *lines[:2]) if name]
    names = [name for name in names if len(name) < _LONGEST_NAME]
    terse = len(text.split()) <= _FEW_WORDS
    if any(map(_CHALLENGE.fullmatch, names)) and (terse or _CHALLENGE_MARKS.search(html)):
        return BOT_CHALLENGE
    said = [part for line in body for part in re.split(r"(?<=[.!?]) ", line) if is_sentence(part)]
    named_login = any(map(_LOGIN.fullmatch, names))
    advises = any(not _ASKS_TO_LOG_IN.search(sentence) for sentence in said)
    if has_login_form and (named_login or not body) and (terse or not advises):
        return LOGIN_WALL
    if named_login and terse and _SENDS_AWAY.search(text) and not advises:
        return LOGIN_WALL
    if any(map(_NOT_FOUND.fullmatch, names)) and not _EXPLANATION.search(" ".join(body)):
        english = any(re.search("found|exist|find", name, re.I) for name in names)
        about_itself = any(map(_NOT_FOUND_HERE.search, body[:2]))
        if about_itself or all(map(_WAY_BACK.search, said)) or (terse and not english):
            return NOT_FOUND_PAGE
    only_title = lines and not body and not _MOUNT_POINT.search(html)
    waiting = (
        all(len(line) < 2 * _LONGEST_NAME and _PLACEHOLDER.fullmatch(line) for line in body)
        and "<script" in html.lower()
    )
    return EMPTY_SHELL if waiting and not only_title else ""
