"""What a user can set: the spiders' arguments and the DOCSRAG_ settings."""
