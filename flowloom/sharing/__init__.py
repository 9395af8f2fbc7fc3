"""Lets others use a flow: visitors by a link, and programs by a key."""
