"""PyIceberg's planning of files, made safe for NULL and NaN partition values."""

from collections.abc import Callable
from functools import cached_property

from pyiceberg.expressions.visitors import ResidualEvaluator, UnpartitionedResidualEvaluator
from pyiceberg.manifest import DataFile
from pyiceberg.table import DataScan, ManifestGroupPlanner


class _Planner(ManifestGroupPlanner):
    """PyIceberg's residuals compare such values by Python's rules, or raise. Those files keep the whole filter."""

    def _build_residual_evaluator(self, spec_id: int) -> Callable[[DataFile], ResidualEvaluator]:
        usual = super()._build_residual_evaluator(spec_id)
        whole = UnpartitionedResidualEvaluator(self.table_metadata.schema(), self.row_filter)

        def choose(file: DataFile) -> ResidualEvaluator:
            values = [file.partition[i] for i in range(len(file.partition))]
            return usual(file) if all(value is not None and value == value for value in values) else whole

        return choose


class FileScan(DataScan):
    @cached_property
    def _manifest_planner(self) -> ManifestGroupPlanner:
        return _Planner(self.table_metadata, self.io, self.row_filter, self.case_sensitive, self.options)
