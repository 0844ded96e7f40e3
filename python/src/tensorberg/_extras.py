"""Optional dependencies."""

import importlib.util


def require(module: str, *, extra: str) -> None:
    """Raises an ImportError that names the extra unless `module` is installed."""
    try:
        found = importlib.util.find_spec(module) is not None
    except ModuleNotFoundError:
        found = False
    if not found:
        raise ImportError(
            f"This part of Tensorberg needs {module}, which is not installed. "
            f"Install Tensorberg with its '{extra}' extra: tensorberg[{extra}]",
            name=module,
        )
