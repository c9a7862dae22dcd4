"""Decide what a column of text holds. Each rule sees a sample, and returns SQL that converts the whole column."""
