"""Measurements of speed, size and accuracy. docs/performance.md has the figures."""
