"""What the workstation keeps: one SQLite database and the files beside it."""
