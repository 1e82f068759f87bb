"""Finding similar scenes: the gallery, its search, and the model that describes a tile."""
