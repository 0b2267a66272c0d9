"""Shipped models and their manifests."""
