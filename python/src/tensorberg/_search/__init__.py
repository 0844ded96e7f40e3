"""Nearest-neighbour search with no JVM: `tensorberg.search`, and the core of a session's NEAREST joins.

`nearest.NearestSearch` holds the queries, and takes the data one `block.Block` at a time through four steps:

    describe   `scorers` turns the block into a form that gives a cheap lower bound for each pair's distance
    pair       `nearest` keeps the pairs whose bound is within the query's k-th distance so far
    fetch      the block gives the vectors of those pairs
    verify     their true distances go to `neighbours.Neighbours`

`table` streams a table's blocks and then reads the other columns of the winners, and `api` checks the arguments. Below
recall 1, `late` chooses by their stored sketches the few rows that become blocks.

This package may depend on `_format`, `_read` and `_write`.
"""
