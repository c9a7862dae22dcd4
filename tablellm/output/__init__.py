"""Results as files, charts and HTML. In every one of them a cell's text stays text."""
