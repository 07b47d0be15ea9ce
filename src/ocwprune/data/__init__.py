"""From files and tables to the numbers that the network sees."""
