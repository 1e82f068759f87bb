"""The parts of the Similar tab."""
