"""The chat beside the canvas."""
