"""How old is the fetus, and is it the expected size?"""
