"""A pytest plugin that lets Qt start without a display, where it would abort the run in silence.

pytest-qgis starts Qt before any conftest.py is read, so pyproject.toml loads this earlier, with -p.
"""

import os

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
