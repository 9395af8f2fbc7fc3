"""The HTTP API, the OpenAI protocol and the MCP endpoint, on the page's port."""
