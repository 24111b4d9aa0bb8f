"""What can be decided of a page only once the other pages of the run are known."""
