# QGIS and the compiled libraries. `make env` adds the rest from pyproject.toml.
name: geotopo
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - qgis=3.44
  - sqlite>=3.50  # the solver otherwise picks one that qgis.core cannot load
  - numpy>=1.24.2
  - scipy>=1.10
  - numba>=0.59
  - shapely>=2
  - pyproj>=3.4
  - pyarrow>=20
  - pyogrio>=0.12
  - geopandas>=1
  - scikit-learn>=1.3
  - pillow>=11
  - matplotlib-base>=3.6
  - distributed
  - geckodriver  # for the report in Firefox
  - zip  # for pb_tool
  - pip
