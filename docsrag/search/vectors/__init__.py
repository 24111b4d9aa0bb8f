"""Search by meaning: the models, their vectors, and keeping a store in step."""
