"""Model files back into models."""

from typing import TYPE_CHECKING, Any

from ..files.atomic import PathLike
from ..files.model_file import PHOTO_LOCATOR, STREET_TYPES, damaged, read_model
from ..street_types.model import StreetModel

if TYPE_CHECKING:
    from ..locator.estimator import PhotoLocator


def load(path: PathLike) -> Any:
    """The street model or photo locator in a .geotopo file."""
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
            return StreetModel.from_stored(meta, arrays)
        from ..locator.estimator import PhotoLocator

        return PhotoLocator.from_stored(meta, arrays)
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise damaged(path, error) from error
