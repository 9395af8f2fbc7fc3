"""Looking into stored runs, and running them again from any step."""
