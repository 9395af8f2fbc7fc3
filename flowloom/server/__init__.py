"""The web server around the page and the API: where it listens, and whom it lets in."""
