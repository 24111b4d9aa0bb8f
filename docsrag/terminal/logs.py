"""A log without chunk bodies, secrets, control characters or Scrapy's start-up talk."""

import logging
import re
from typing import Any

from scrapy.logformatter import LogFormatter, LogFormatterResult
from scrapy.settings import BaseSettings

from docsrag.terminal import printable

_CREDENTIALS = re.compile(r"(?<=://)[^\s/@]+@")


class QuietLogFormatter(LogFormatter):
    def scraped(self, *_: Any, **__: Any) -> None:  # type: ignore[override]
        return None

    def dropped(self, *_: Any, **__: Any) -> None:  # type: ignore[override]
        return None

    def item_error(self, item: Any, exception: BaseException, *_: Any) -> LogFormatterResult:
        url = getattr(item, "sourceUrl", None) or getattr(item, "url", "")
        return {"level": logging.ERROR, "msg": "Error processing %(url)s", "args": {"url": url}}


def tidy_logging(settings: BaseSettings) -> None:
    make_record = logging.getLogRecordFactory()

    def make_plain_record(*arguments: Any, **options: Any) -> logging.LogRecord:
        record = make_record(*arguments, **options)
        record.msg, record.args = _CREDENTIALS.sub("", printable(record.getMessage())), None
        if record.exc_info and isinstance(record.exc_info[1], OSError):
            record.msg, record.exc_info = f"{record.msg}: {record.exc_info[1]}", None
        return record

    logging.setLogRecordFactory(make_plain_record)
    for name in ("asyncio", "filelock", "markdown_it"):
        logging.getLogger(name).setLevel(logging.WARNING)
    # Scrapy's own INFO lines are hidden, unless there is a log file or the user chose the level.
    chosen = settings.getpriority("LOG_LEVEL") != settings.getpriority("BOT_NAME")
    is_quiet = not settings["LOG_FILE"] and not chosen
    logging.getLogger("scrapy").setLevel(logging.WARNING if is_quiet else settings["LOG_LEVEL"])
