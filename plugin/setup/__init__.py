"""The backend's Python environment: where it is, and how the Set up button builds it."""
