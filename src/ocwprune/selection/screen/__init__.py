"""Score tests that propose inputs for a round. Its HDIs decide which of them stay."""
