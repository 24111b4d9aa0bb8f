from docsrag.convert.platforms.base import Platform

SPHINX = Platform(
    "sphinx",
    generators=("Sphinx", "Docutils"),
    marks=("_static/documentation_options.js", "_static/doctools.js", "wy-body-for-nav"),
    content=(
        "[itemprop=articleBody]",
        "div.body[role=main], article[role=main], article.bd-article",
    ),
    furniture="a.headerlink",
)
