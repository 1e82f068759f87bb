"""Training on arrays. Like the models, it runs on a host without rasterio or shapely."""
