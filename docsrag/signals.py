"""The Scrapy signals by which the pipelines tell a spider what they have learnt of a page."""

# With `page`, which has no text until its scripts have run. A handler may be asynchronous. It
# gives the page another body, or an outcome.
empty_shell_found = object()

# With `page`, once it is converted and every earlier page is committed. A handler follows
# `page.relations`, and may change the page's outcome.
page_read = object()
