"""The sample shop: made-up products and orders for the gallery's agents to work on."""
