"""Search by words: the index, and how a text and a query become its terms."""
