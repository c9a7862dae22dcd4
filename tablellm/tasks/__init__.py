"""Jobs on tables other than answering a question."""
