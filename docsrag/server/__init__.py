"""Servers that give other programs the API."""
