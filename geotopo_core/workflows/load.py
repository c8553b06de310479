"""Model files back into models."""

from os import PathLike
from pathlib import Path
from typing import Any

from ..errors import GeoTopoError
from ..files.model_file import read_model
from ..street_types.model import KIND, StreetModel


def load(path: str | PathLike[str]) -> Any:
    """The street model or photo locator in a .geotopo file."""
    kind, meta, arrays = read_model(path)
    try:
        if kind == KIND:
            return StreetModel.from_stored(meta, arrays)
        from ..locator.estimator import PhotoLocator

        return PhotoLocator.from_stored(meta, arrays)
    except (KeyError, TypeError, ValueError) as error:
        raise GeoTopoError(f"The model '{Path(path).name}' is damaged ({error}). Save it again.") from error


def load_street_model(model: StreetModel | str | PathLike[str]) -> StreetModel:
    loaded = model if isinstance(model, StreetModel) else load(model)
    if not isinstance(loaded, StreetModel):
        raise GeoTopoError(f"'{model}' is a photo locator. Choose a model of street types.")
    return loaded
