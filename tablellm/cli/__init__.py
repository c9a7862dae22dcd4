"""The `tablellm` command."""
