"""The two ways in which a job stops early."""


class GeoTopoError(ValueError):
    """A problem that the user can mend. Its message names the input, the cause and the cure.

    Examples
    --------
    >>> try:
    ...     gt.read_layer("streets.gpkg")
    ... except gt.GeoTopoError as error:
    ...     print(error)
    The file 'streets.gpkg' does not exist. Check the path.
    """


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
