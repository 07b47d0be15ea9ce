"""From files and tables to the numbers that the network sees.

`files` reads a file into a table. `prepare.prepare` turns a table into a `design.Design`, and is
the place to start reading. `rebuild` builds the same candidates from a later table.
"""
