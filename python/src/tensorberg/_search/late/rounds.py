"""The rounds of a search by sketches.

1. Scan the sketches, and keep a shortlist of the rows with the least bounds for each query.
2. Fetch the best few, and the rows that have no sketch. Their k-th true distance is the query's radius.
3. Fetch every other row whose bound is within the radius. If the shortlist may lack one, scan the sketches again.

No true neighbour is farther than the radius. So one is lost only if its own bound is above its true distance, which
has a probability of at most 1 - recall. Every row that is fetched is compared with all the queries.
"""

from contextlib import closing

from tensorberg._format.distances import Matrix, as_sparse
from tensorberg._format.sketch_layout import SketchLayout
from tensorberg._format.tensor_type import tensor_type_of
from tensorberg._read.files.fetcher import request_cost
from tensorberg._search.late.bounds import bound_for, has_bounds
from tensorberg._search.late.column import SketchColumn
from tensorberg._search.late.screens import Shortlist
from tensorberg._search.nearest import NearestSearch
from tensorberg._search.row_set import RowSet
from tensorberg._search.table import TableBlocks

#: The rows for each neighbour that round 2 fetches, that both rounds are expected to, and that a shortlist holds.
_FIRST_FETCHED, _ALL_FETCHED, _LISTED = 4, 8, 64
_ENTRY_BYTES = 16
#: In bytes of a scan of the vectors: reading a byte of sketches, and screening it for one more query.
_SKETCH_COST, _SCREEN_COST = 1.5, 0.4


def search_by_sketches(data: TableBlocks, queries: Matrix, nearest: NearestSearch, metric: str, recall: float) -> bool:
    """Gives `nearest` the rows that it needs. Returns False, having read none, if an exact search is the better way."""
    tensor, k, (count, dim) = tensor_type_of(data.column), nearest.k, queries.shape
    if recall == 1 or tensor is None or not has_bounds(tensor, metric):
        return False
    column = SketchColumn(data, SketchLayout.of(tensor))
    if not _is_cheaper(data, column, count, k):
        return False

    def compare(rows: RowSet) -> None:
        with closing(data.blocks_of(rows, dim)) as blocks:
            for block in blocks:
                nearest.add(block)

    vectors, first, rest = as_sparse(queries), RowSet(data.rows), RowSet(data.rows)
    length = max(_FIRST_FETCHED * k, min(_LISTED * k, data.memory // _ENTRY_BYTES // count))
    shortlists = [Shortlist(bound_for(tensor, vectors[n : n + 1], metric, 1 - recall), length) for n in range(count)]
    with closing(column.blocks(first)) as blocks:
        for block in blocks:
            for shortlist in shortlists:
                shortlist.add(block)

    for shortlist in shortlists:
        first.add(shortlist.positions[: _FIRST_FETCHED * k])
    compare(first)

    incomplete = []
    for shortlist, radius in zip(shortlists, nearest.limits.tolist(), strict=True):
        rest.add(shortlist.within(radius))
        if radius > shortlist.limit:
            incomplete.append((shortlist.bound, radius))
    if incomplete:
        with closing(column.blocks(rest)) as blocks:
            for block in blocks:
                for bound, radius in incomplete:
                    rest.add(block.within(bound, radius)[0])
    rest.remove_all(first)
    compare(rest)
    return True


def _is_cheaper(data: TableBlocks, column: SketchColumn, queries: int, k: int) -> bool:
    """Compares the two ways on the row groups that have sketches. Both read the others in full."""
    sketched = [number for number, size in enumerate(column.stored_bytes) if size]
    if not sketched:
        return False
    screening = sum(column.stored_bytes) * (_SKETCH_COST + queries * _SCREEN_COST)
    fetching = queries * _ALL_FETCHED * k * request_cost(data.file(sketched[0]))
    return screening + fetching < sum(data.vector_bytes[number] for number in sketched)
