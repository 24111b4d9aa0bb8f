"""The hash by which one page under two URLs is known for the same."""

import re
from hashlib import sha256

from docsrag.core.bodies import Body
from docsrag.core.document import Document
from docsrag.core.urls import origin

_PATH = rb"""(?:https?://[^/\s"']++)?(/[^\s"'()#>]*+)"""
_ABSOLUTE_LINKS = re.compile(rb"""href=["']?""" + _PATH), re.compile(rb"\]\(" + _PATH)
_DOWNLOAD = re.compile(r"\.(?!(x?html?|php|aspx?|mdx?|png|jpe?g|gif|svg|webp)$)\w{1,8}$", re.I)


def content_hash(document: Document, bodies: list[Body]) -> str:
    """A copy in another folder resolves its relative links to pages differently, and is the same.

    Pages whose links are written differently, or lead to different downloads, are not.
    """
    absolute = {
        path for body in bodies for link in _ABSOLUTE_LINKS for path in link.findall(body.data)
    }

    def placeless(link: re.Match[str]) -> str:
        path = link[1]
        is_fixed = path.encode() in absolute or _DOWNLOAD.search(path)
        return "](" + (path if is_fixed else path.rstrip("/").rpartition("/")[2])

    text = document.markdown.replace(f"]({document.url}#", "](#")
    text = re.sub(rf"\]\({re.escape(origin(document.url))}(/[^\s()#]*)", placeless, text)
    return sha256(text.encode()).hexdigest()
