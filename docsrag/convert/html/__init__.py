"""An HTML page: its tree, what it declares, and where its title and its content are."""
