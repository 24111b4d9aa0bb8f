"""What is known of each program that builds a site from a project's files."""

from dataclasses import dataclass

from docsrag.core.addresses import PAGE_ENDING

_README = (rf"(?i)(^|/)readme{PAGE_ENDING}", r"\1index.md")
_NAMED_AS_ITS_FOLDER = (rf"(?i)(^|/)([^/]+)/\2{PAGE_ENDING}", r"\1\2/index.md")
# A date or a version, such as `2021-11-` or `1.2`, is no prefix.
NUMBER_PREFIX = (r"(^|/)(?!\d+[-_.]\d)\d+\s*[-_.]+\s*(?=[^-_.\s/][^/]*[./])", r"\1")


@dataclass(frozen=True)
class Generator:
    name: str
    # Where its configuration may be, from the project's folder.
    files: tuple[str, ...]
    # What a file of that name must have to be its configuration.
    mark: str = ""
    # The folder of the pages, and the setting that names another.
    content: str = ""
    content_setting: str = ""
    # What ends a page's address: by default, and with `clean_urls`.
    endings: tuple[str, str] = (".html", "")
    # A setting, the value of it that changes the ending, and that ending.
    ending_setting: tuple[str, str, str] = ("", "", "")
    # Regular expressions and their replacements, which turn a file's path into its address.
    rewrites: tuple[tuple[str, str], ...] = ()
    # The fields of front matter that give a whole address, and that give its last part.
    address_fields: tuple[str, ...] = ()
    name_fields: tuple[str, ...] = ()
    # A regular expression for the paths of files that are only parts of pages, and the settings
    # that have globs for more files that it does not build.
    partials: str = "(?!)"
    exclude_settings: tuple[str, ...] = ()
    language_setting: str = ""
    # The kinds of include that it resolves even within a code block.
    includes: tuple[str, ...] = ()


GENERATORS = (
    Generator(
        "mkdocs",
        files=("mkdocs.yml", "mkdocs.yaml"),
        content="docs",
        content_setting="docs_dir",
        endings=("/", "/"),
        ending_setting=("use_directory_urls", "false", ".html"),
        rewrites=(_README,),
        partials="^templates/",
        exclude_settings=("exclude_docs",),
        language_setting="theme.language",
        includes=("snippet", "exclamation", "variants", "template"),
    ),
    Generator(
        "sphinx",
        files=("conf.py",),
        mark=r"(?m)^(extensions|project|html_theme|master_doc|root_doc)\b.*=|sphinx",
        endings=(".html", "/"),
        partials="^_(templates|static|build)/",
        exclude_settings=("exclude_patterns",),
        language_setting="language",
    ),
    Generator(
        "docusaurus",
        files=tuple(f"docusaurus.config.{end}" for end in ("js", "ts", "mjs", "cjs")),
        content="docs",
        content_setting="docs.path",
        endings=("", ""),
        ending_setting=("trailingSlash", "true", "/"),
        rewrites=(_README, _NAMED_AS_ITS_FOLDER, NUMBER_PREFIX),
        address_fields=("slug",),
        name_fields=("id",),
        partials="(^|/)_",
        language_setting="defaultLocale",
    ),
    Generator(
        "vitepress",
        files=tuple(
            f".vitepress/{name}.{end}"
            for name in ("config", "config/index")
            for end in ("js", "ts", "mjs", "mts")
        ),
        content_setting="srcDir",
        ending_setting=("cleanUrls", "true", ""),
        exclude_settings=("srcExclude",),
        includes=("comment",),
    ),
    Generator(
        "starlight",
        files=("astro.config.mjs", "astro.config.ts", "astro.config.js"),
        mark="starlight",
        content="src/content/docs",
        endings=("/", "/"),
        address_fields=("slug",),
        partials="(^|/)_",
        language_setting="defaultLocale",
    ),
    Generator(
        "mdbook",
        files=("book.toml",),
        content="src",
        content_setting="book.src",
        rewrites=(_README,),
        language_setting="book.language",
        includes=("book",),
    ),
    Generator(
        "hugo",
        files=tuple(
            f"{folder}{name}.{end}"
            for folder in ("", "config/_default/")
            for name in ("hugo", "config")
            for end in ("toml", "yaml", "yml")
        ),
        mark=r"(?im)^baseURL *[=:]",
        content="content",
        content_setting="contentDir",
        endings=("/", "/"),
        ending_setting=("uglyURLs", "true", ".html"),
        address_fields=("url",),
        name_fields=("slug",),
        language_setting="defaultContentLanguage",
    ),
    Generator(
        "jekyll",
        files=("_config.yml", "_config.yaml"),
        mark=r"(?m)^(title|theme|remote_theme|markdown|permalink|collections|baseurl):",
        content_setting="source",
        ending_setting=("permalink", "pretty", "/"),
        exclude_settings=("exclude",),
        partials="^_(includes|layouts|site|data|sass)/",
        language_setting="lang",
        includes=("template",),
    ),
)
