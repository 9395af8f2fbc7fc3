"""Tools that users add. Each is saved as a JSON definition that names its secrets and holds none."""
