"""The two ways in which a job stops early, and messages that name an option."""


class Option(str):
    """The name of an option, as part of a message. QGIS shows the dialog's label in its place."""


class Message(str):
    """A text that remembers its `parts`, so that each `Option` among them can be found."""

    parts: list[str]

    def __new__(cls, *parts: str) -> "Message":
        message = super().__new__(cls, "".join(parts))
        message.parts = [inner for part in parts for inner in getattr(part, "parts", [part])]
        return message


class GeoTopoError(ValueError):
    """A problem that the user can mend. Its message names the input, the cause and the cure.

    The message may come in parts, as in `GeoTopoError(Option("n_types"), " must be 2 or more.")`.

    Examples
    --------
    >>> try:
    ...     gt.read_layer("streets.gpkg")
    ... except gt.GeoTopoError as error:
    ...     print(error)
    The file 'streets.gpkg' does not exist. Check the path.
    """

    def __init__(self, *parts: str) -> None:
        super().__init__(Message(*parts))


class Cancelled(Exception):
    """Raise it in a `Progress` to stop the job. No output is then written or changed.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> def stop(fraction):
    ...     raise gt.Cancelled
    >>> try:
    ...     gt.streets_from_osm(TOWN, progress=gt.Progress(stop))
    ... except gt.Cancelled:
    ...     print("stopped")
    stopped
    """
