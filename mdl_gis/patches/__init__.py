"""What is too small for the map: patches that merge or go, in rasters and in polygons alike."""
