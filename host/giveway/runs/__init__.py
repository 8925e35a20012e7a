"""Starting, summarising, recording and resuming a run."""
