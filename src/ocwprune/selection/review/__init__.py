"""A second opinion on each pruning, from networks refitted without the input in question."""
