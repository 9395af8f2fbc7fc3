"""People's files: reading their text, passing them between steps, and searching collections of them."""
