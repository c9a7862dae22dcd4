"""Run one guarded query."""
