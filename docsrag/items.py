"""The row: one chunk, or one page's error."""

from dataclasses import dataclass, field


@dataclass(kw_only=True)
class Row:
    sourceUrl: str
    status: str
    pageTitle: str = ""
    sectionBreadcrumb: str = ""
    chunkIndex: int = 0
    totalChunksInPage: int = 0
    estimatedTokens: int = 0
    programmingLanguages: list[str] = field(default_factory=list)
    hasCodeBlock: bool = False
    sha256Hash: str = ""
    markdownChunk: str = ""
    scrapedAt: str
    errorMessage: str = ""
    chunkId: str = ""
    anchorUrl: str = ""
    sectionPath: str = ""
    language: str = ""
    docsVersion: str = ""
    conversionVersion: str = ""
    extractionStrategy: str = ""
    validationPassed: bool = False
    flags: list[str] = field(default_factory=list)
