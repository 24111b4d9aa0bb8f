"""The little that the Scrapy components of one run share."""
