"""Geometries in and out: WKB, flat paths and Shapely."""
