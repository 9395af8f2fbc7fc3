"""Starts, watches, stops and resumes runs. A run belongs to the process, not to a page or request."""
