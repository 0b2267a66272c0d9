"""A language model's summary of an assessment, and the fact check that it must pass."""
