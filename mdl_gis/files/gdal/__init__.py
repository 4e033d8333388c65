"""The GDAL that pyogrio ships, called through its stable C API. No other folder uses ctypes.

pyogrio's own functions drop the widths of numeric fields, field domains and the M or curve in a layer's type, and
refuse a layer of mixed 3-D geometry. The C API has all that, and `GDALVectorTranslate`, which is ogr2ogr itself.
GDAL is loaded by the first call, so routes that edit a document never load it.
"""
