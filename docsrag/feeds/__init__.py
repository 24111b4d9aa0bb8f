"""What a feed needs beyond Scrapy's own: formats, and limits on rows."""
