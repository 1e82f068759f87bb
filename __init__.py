"""PlaneSight: find aircraft in overhead imagery.

This folder is both the QGIS plugin and the Python package `planesight`.
"""
