"""The label format that training reads."""
