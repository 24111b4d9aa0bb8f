"""The item pipelines. A page passes them all; its rows then pass them too, on the way to feeds."""
