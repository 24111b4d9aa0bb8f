"""The spiders that read files: those in a folder, and those in a git repository."""
