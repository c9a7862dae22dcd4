"""Turn files and frames into typed tables."""
