"""Is this a standard plane, why, and what does it measure?"""
