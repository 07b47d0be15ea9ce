"""The network: its arithmetic, its PyMC model, its error model and its effects."""
