"""Damage valid files of every format that Gravida reads, and judge what it makes of them."""
