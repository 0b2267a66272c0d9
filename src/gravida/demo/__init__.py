"""A simulated scan of known size, for trying Gravida without a patient."""
