"""The two ways in which a job stops early."""


class GeoTopoError(ValueError):
    """A problem that the user can mend. Its message names the input, the cause and the cure."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the job."""
