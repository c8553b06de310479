"""Model files back into models."""

from typing import TYPE_CHECKING, Any

from ..files.atomic import PathLike
from ..files.model_file import PHOTO_LOCATOR, STREET_TYPES, damaged, read_model
from ..street_types.method import method_named
from ..street_types.model import StreetModel

if TYPE_CHECKING:
    from ..locator.estimator import PhotoLocator


def load(path: PathLike) -> "StreetModel | PhotoLocator":
    """The street model or photo locator in a .geotopo file, saved by this release or an earlier one.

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
    return _load(path, None)


def load_street_model(model: StreetModel | PathLike) -> StreetModel:
    return model if isinstance(model, StreetModel) else _load(model, STREET_TYPES)


def load_locator(locator: "PhotoLocator | PathLike") -> "PhotoLocator":
    from ..locator.estimator import PhotoLocator

    return locator if isinstance(locator, PhotoLocator) else _load(locator, PHOTO_LOCATOR)


def _load(path: PathLike, wanted: str | None) -> Any:
    kind, meta, arrays = read_model(path, wanted)
    try:
        if kind == STREET_TYPES:
            model = StreetModel.from_stored(meta, arrays)
            return method_named(model.method).upgraded(model)
        from ..locator.estimator import PhotoLocator

        return PhotoLocator.from_stored(meta, arrays)
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise damaged(path, error) from error
