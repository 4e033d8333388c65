"""What the package raises and warns."""


class MdlError(ValueError):
    """Input that cannot be worked on. The message names the cause."""


class OptionError(MdlError):
    """An option is unknown, out of range, or in conflict with another."""


class GeometryError(MdlError):
    """A feature is not a usable geometry."""


class Cancelled(Exception):
    """The progress callback returned False."""


class BudgetWarning(UserWarning):
    """Nodes and topology need more vertices than `keep` allows."""
