"""How a router picks branches: by rules, by meaning or by a model."""
