"""The label format that corrections write and training reads."""
