"""Score tests that propose inputs for a round. They stay only if its HDIs exclude 0."""
