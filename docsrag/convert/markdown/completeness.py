"""Whether a Markdown twin, or an entry of llms-full.txt, can stand for its page."""

import re

from docsrag.convert.markdown.front_matter import split_front_matter
from docsrag.convert.markdown.notes_to_models import without_preamble
from docsrag.core.syntax import CODE_SPAN, FenceTracker

_UNRESOLVED = re.compile(
    r"""^[ \t]*(?: <!--\s*@include | \{%-?\s*(?:include|openapi|swagger) | --8<-- | <<<[ ]
                 | \{\{[\#<%]\ ?include
                 | <(?:Snippet|Include|Partial|Render|APIPage|OpenAPI)\b[^>]*/>
                 | <(?:Auto)?(?:Type|Props)Table\b | :::\ \w+\.\w
                 | \{/\*\ This\ file\ was\ generated )""",
    re.X | re.M,
)
_ENDPOINT = re.compile(r"(\S+ )?(get|post|put|patch|delete|head|options|webhook) /\S*", re.I)
_SPANS = re.compile(CODE_SPAN)


def is_stub(markdown: str) -> bool:
    """The copy has no body, names text that it lacks, or stops where its text should begin."""
    fences = FenceTracker()
    lines = split_front_matter(without_preamble(markdown))[1].strip().split("\n")
    body = [line.strip() for line in lines[lines[0].startswith("# ") :] if line.strip()]
    prose = [line for line in lines if not fences.is_code(line)]
    if not body or _UNRESOLVED.search(_SPANS.sub("", "\n".join(prose))):
        return True
    if body[-1].endswith((":", "：")) and body[-1] != ":::" and not fences.fence:
        return True
    has_details = fences.count or any(line.startswith(("#", "<", "|")) for line in body)
    return bool(_ENDPOINT.fullmatch(body[0])) and not has_details
