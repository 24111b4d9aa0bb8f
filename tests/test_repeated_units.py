"""No text may hang a reader. These guard against hangs, and say nothing of speed."""

import signal
from contextlib import contextmanager

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.repeating import READERS, repeated

# Work that grows with the square of these sizes is over the limit; the right amount takes a blink.
SIZES = {"markdown": 6_000, "html": 6_000}
SIZE = 50_000
HANG_SECONDS = 5


@contextmanager
def hang_guard():
    """It counts the process's own CPU, which a busy machine does not stretch."""

    def give_up(*_):
        pytest.fail("it hangs")

    before = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


@pytest.mark.parametrize("name", READERS)
@settings(max_examples=40, phases=[Phase.generate])
@given(data=st.data())
def test_a_repeated_unit_ends(name, data):
    read, units = READERS[name]
    start, unit, end = (
        data.draw(st.lists(st.sampled_from(units), min_size=least, max_size=2).map("".join))
        for least in (0, 1, 0)
    )
    with hang_guard():
        read(repeated(start, unit, end, SIZES.get(name, SIZE)))


@pytest.mark.parametrize(
    ("name", "start", "unit", "end"),
    [
        ("sniffing", "", "<!-- a -->\n", "# Title"),
        ("llms pages", "# A\nSource: /a\n\nText.\n", " ", "x"),
        ("llms pages", "", " ```a\nurl: /a\n", ""),
        ("llms links", "- ", " ", "x"),
        ("sitemap", "<link ", "a", ">"),
        ("docsify app", "", "<script>", ""),
        ("markdown", "!!! ", " ", "!"),
        ("markdown", "", "{% a ", ""),
        ("markdown", "x", "`", ""),
        ("chunking", "", "(**", ""),
        ("html", "<h1>", "-", "x</h1>"),
        ("html", '<html lang="aa', "_a1", '!"><p>Text.'),
    ],
)
def test_a_unit_that_once_took_quadratic_time_or_worse_ends(name, start, unit, end):
    with hang_guard():
        READERS[name][0](repeated(start, unit, end, 3 * SIZE))
