"""The Tests view: a flow's table of test messages, and the results of running it."""
