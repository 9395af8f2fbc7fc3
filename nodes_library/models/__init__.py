"""Access to chat models behind any OpenAI-compatible endpoint."""
