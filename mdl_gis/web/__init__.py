"""Maps for the web: TopoJSON, a size to fit, and the zooms of vector tiles."""
