"""Classified rasters to polygons."""
