"""From results to answers: counts, change between dates, and the report.

- A look is one raster as it was searched: its footprint, date, model and threshold.
- A survey is the looks of one date together, with each aircraft once.
- Places are on a `Plane`, which is the same for all inputs, whatever their CRSs.
"""
