"""Scoring a detector against labels, the way the MS-DenseNet paper does."""
