"""The chat page behind a published link. It is plain HTML, so a visitor never has a session of the editor."""
