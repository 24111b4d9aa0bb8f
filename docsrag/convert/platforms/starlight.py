from docsrag.convert.platforms.base import Platform

STARLIGHT = Platform(
    "starlight",
    generators=("Starlight",),
    content=("main h1#_top, main .hero .tagline, main .sl-markdown-content",),
    furniture="a.sl-anchor-link",
)
