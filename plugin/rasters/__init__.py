"""Turns QGIS's raster layers into sources that the backend can read."""
