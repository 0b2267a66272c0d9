"""Files to calibrated frames."""
