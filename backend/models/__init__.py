"""The networks. They take arrays, and import neither rasterio nor shapely."""
