"""Optional dependencies."""

import importlib.util


def require(module: str, *, extra: str) -> None:
    """Raises an ImportError that names the extra unless `module` is installed."""
    if importlib.util.find_spec(module) is None:
        raise ImportError(
            f"This part of Tensorberg needs {module}, which is not installed. "
            f"Install Tensorberg with its '{extra}' extra: tensorberg[{extra}]",
            name=module,
        )
