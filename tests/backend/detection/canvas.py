import numpy as np


class ArrayCanvas:
    """A scene in memory that counts how often each pixel is read."""

    def __init__(self, pixels):
        self.pixels = pixels
        self.height, self.width = pixels.shape[:2]
        self.reads = np.zeros(pixels.shape[:2], np.uint8)

    def read(self, col, row, out):
        window = np.s_[row : row + out.shape[0], col : col + out.shape[1]]
        out[:] = self.pixels[window]
        self.reads[window] += 1
