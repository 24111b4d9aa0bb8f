from docsrag.convert.platforms.base import Platform

DOCUSAURUS = Platform(
    "docusaurus",
    generators=("Docusaurus",),
    marks=('id="__docusaurus"',),
    content=("article .theme-doc-markdown",),
    furniture=".theme-doc-toc-mobile, .theme-doc-version-badge, .theme-doc-footer",
)
