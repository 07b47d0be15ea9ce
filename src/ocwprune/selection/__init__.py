"""One controller that rebuilds the model each round, and one small rule per method."""
