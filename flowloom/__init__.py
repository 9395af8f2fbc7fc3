"""The Flowloom application: use cases, runner, page, API and command line."""
