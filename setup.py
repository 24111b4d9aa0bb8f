"""scrapyd-deploy and shub build the project through this file."""

from setuptools import setup

setup()
