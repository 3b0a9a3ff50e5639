"""Fuzz targets. Each module has `target(data)`, which raises on a fault, and `seeds()`."""
