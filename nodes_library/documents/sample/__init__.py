"""The collection that ships with Flowloom: the sample shop's handbook, in English and Chinese."""

from pathlib import Path

NAME = "Sample shop"
FOLDER = Path(__file__).parent
