"""Everything that runs outside QGIS: imagery, models, detection and training."""
