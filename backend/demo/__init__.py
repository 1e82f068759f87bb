"""The demo: detect aircraft on a synthetic airfield, or on the user's raster, and show them."""
