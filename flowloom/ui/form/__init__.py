"""Settings forms, drawn from the pydantic class that declares the settings."""
