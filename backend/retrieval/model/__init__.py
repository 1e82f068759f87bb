"""Gabor-CA-ResNet and its split transform: 8-bit RGB pictures in, vectors to compare out.

A picture's 2048 pooled values are its *features*; the 64 that they are transformed to, at unit
length, are its *vector*. Only `jobs` and `folders` know of imagery files.
"""
