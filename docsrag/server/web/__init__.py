"""The pages that people use. They are made on the server, and have no script."""
