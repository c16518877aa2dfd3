"""The shipped checks, as TOML files and as pytest tests."""
