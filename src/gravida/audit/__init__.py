"""Scan quality across a department, and the statistics of reader studies."""
