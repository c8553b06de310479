"""Open a saved model of either kind."""

from typing import TYPE_CHECKING

from .io.atomic import PathLike
from .io.model_file import STREET_TYPES, checking_contents, read_model
from .street_types.fitting import restore_street_model
from .street_types.model import StreetModel

if TYPE_CHECKING:
    from .locator.estimator import PhotoLocator


def load(path: PathLike) -> "StreetModel | PhotoLocator":
    """Open the street model or photo locator in a .geotopo file of this release or an earlier one.

    Parameters
    ----------
    path : the file.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> gt.discover(TOWN, n_types=4).model.save("helsinki.geotopo")
    >>> len(gt.load("helsinki.geotopo").names)
    4
    """
    kind, meta, arrays = read_model(path, None)
    with checking_contents(path):
        if kind == STREET_TYPES:
            return restore_street_model(meta, arrays)
        from .locator.estimator import PhotoLocator

        return PhotoLocator.from_stored(meta, arrays)
