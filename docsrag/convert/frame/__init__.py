"""A site's frame: the blocks that stand in the same place around the content on most pages."""
