"""Draws from a model: the adaptive Metropolis kernel, its PyMC step, and starting points."""
