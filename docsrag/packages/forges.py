"""From what a package's metadata says to its repository, and to the tag of its version."""

import re
from collections.abc import Iterable

# Metadata is a stranger's word, so it may name no other host.
HOSTS = ("github.com", "gitlab.com", "codeberg.org", "bitbucket.org")

_ADDRESS = re.compile(
    r"(?:git\+)?(?:(?:https?|git|ssh)://)?(?:git@)?(?:www\.)?([\w.]+)(?:/|:(?!\d+/))([\w./~+-]+)(?:[#?].*)?"
)
_SHORTHAND = re.compile(r"(?:(github|gitlab|bitbucket):)?(\w[\w-]*/[\w.-]+)(?:#.*)?")
_NO_OWNER = ("sponsors", "orgs", "users")
# What follows a repository's own path in the address of one of its pages.
_PAGE = re.compile(r"/(?:-|tree|blob|src|issues|releases|wiki|pulls)(?:/|$)")
_FOLDER = re.compile(r"/(?:tree|src(?:/branch)?)/[^/]+/([\w./@-]+)")
_PLAIN_TAG = re.compile(r"(?:(?:r|rel|releases?|ver|version)[._/-]?)?v?\.?(\d.*)", re.I)
_SHORT_STAGES = {"alpha": "a", "beta": "b", "c": "rc"}


def repository_in(address: str) -> tuple[str, str]:
    """The https address of a repository on a known host, and any folder in it that is named."""
    address = address.strip()
    if short := _SHORTHAND.fullmatch(address):
        host = next(host for host in HOSTS if host.startswith(short[1] or "github"))
        address = f"{host}/{short[2]}"
    found = _ADDRESS.fullmatch(address)
    if not found or (host := found[1].lower()) not in HOSTS:
        return "", ""
    owner, _, rest = found[2].strip("/").partition("/")
    # Only GitLab has groups within groups.
    name = _PAGE.split(rest)[0] if host == "gitlab.com" else rest.partition("/")[0]
    steps = [owner, *name.removesuffix(".git").split("/")]
    if owner in _NO_OWNER or not all(step.strip(".") for step in steps):
        return "", ""
    folder = _FOLDER.search(rest)
    return f"https://{host}/{'/'.join(steps)}", folder[1].strip("/") if folder else ""


def tag_of(package: str, version: str, tags: Iterable[str]) -> str:
    """As in `1.2.0`, `v1.2`, `rel_1_2_0` or `name@1.2.0`; nothing if there is no such tag."""
    names = {"[-_./]".join(re.findall(r"[a-z\d]+", part)) for part in _spellings(package)}
    named = re.compile(rf"(?:packages/|@)?(?:{'|'.join(names)})(?:[-_/@]|==)v?(\d.*)", re.I)
    tags = list(tags)
    own = {tag: found[1] for tag in tags if (found := named.fullmatch(tag))}
    plain = {tag: found[1] for tag in tags if (found := _PLAIN_TAG.fullmatch(tag))}
    wanted = _parts(version)
    # Once a package has tags with its own name, the plain ones may be of another in its monorepo.
    is_apart = any(_parts(other)[0][:1] == wanted[0][:1] for other in own.values())
    versions = own if is_apart else plain
    matches = [tag for tag, other in versions.items() if _parts(other) == wanted]
    return max(matches, key=lambda tag: tag.endswith(version), default="")


def _spellings(package: str) -> set[str]:
    """With and without npm's scope."""
    return {package.lower(), package.lower().rpartition("/")[2]}


def _parts(version: str) -> tuple[list[int], list[str]]:
    """The numbers of the release, without the zeros at their end, and what follows them."""
    release, rest = re.split(
        r"(?<=\d)(?![._-]?\d)|^(?!\d)", version.lower().partition("+")[0], maxsplit=1
    )
    numbers = [int(number) for number in re.findall(r"\d+", release)]
    while numbers[1:] and not numbers[-1]:
        numbers.pop()
    return numbers, [_SHORT_STAGES.get(part, part) for part in re.findall(r"\d+|[a-z]+", rest)]


def is_release_tag(tag: str) -> bool:
    return bool(re.search(r"\d[._]\d", tag))
