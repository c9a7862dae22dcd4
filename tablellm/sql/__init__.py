"""Extract, repair, translate and explain SQL."""
