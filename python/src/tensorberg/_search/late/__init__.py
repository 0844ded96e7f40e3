"""Search below recall 1, which scans the stored sketches and then reads only the vectors that may be neighbours.

`rounds.search_by_sketches` is the entry point. `column` streams the sketches, `bounds` turns each into a distance that
its row is very likely not nearer than, and `screens` keeps the rows with the least bounds.
"""
