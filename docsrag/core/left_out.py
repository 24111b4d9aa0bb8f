"""The addresses that a run found and took no rows from, each with its reason."""

from collections import Counter

from docsrag.core.urls import page_key

_MOST_FOR_A_REASON = 100_000


class LeftOut:
    def __init__(self) -> None:
        self._found: dict[str, tuple[str, str]] = {}  # by page key: the URL, and the reason
        self._counts: Counter[str] = Counter()

    def add(self, url: str, reason: str) -> None:
        key = page_key(url)
        self.take_back(key)
        if self._counts[reason] < _MOST_FOR_A_REASON:
            self._found[key] = url, reason
            self._counts[reason] += 1

    def take_back(self, key: str) -> None:
        """Another source has brought the page in after all."""
        if found := self._found.pop(key, None):
            self._counts[found[1]] -= 1

    def counts(self) -> dict[str, int]:
        return dict(+self._counts)

    def urls(self) -> dict[str, list[str]]:
        """By reason, and sorted."""
        by_reason: dict[str, list[str]] = {reason: [] for reason in self.counts()}
        for url, reason in sorted(self._found.values()):
            by_reason[reason].append(url)
        return by_reason
