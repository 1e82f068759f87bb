"""The one raster reader: any imagery in, display-ready RGB at a known ground scale out.

Points are (N, 2) arrays of x and y, in one of three spaces:

- map: the raster's CRS. Without georeferencing, x = column and y = -row, where QGIS draws it.
- native pixels: the file's own columns and rows, from the corner of its first pixel.
- working pixels: the grid that a model sees, with square ground pixels, never mirrored.
"""
