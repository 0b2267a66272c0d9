"""A blinded reader study of auto-capture and of the model's explanations.

`routes.router` serves it under /reader-study, and `studies.forget_examination` is for deletions.
"""
