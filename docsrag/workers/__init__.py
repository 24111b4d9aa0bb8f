"""The processes that convert pages, and the jobs that they do."""
