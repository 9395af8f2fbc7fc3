"""The Share dialog: links, the API and its keys, and what visitors wait for."""
