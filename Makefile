# Environments live under .envs/, and are rebuilt when what they are made from changes.
PYTHON ?= python3
# mamba and conda often exist only as shell functions, which leave their path in these variables.
CONDA ?= $(shell command -v micromamba || command -v mamba || command -v conda || echo "$${MAMBA_EXE:-$$CONDA_EXE}")
VENV := .envs/venv
QGIS := .envs/qgis
IN_QGIS := GEOTOPO_ENV=$(QGIS) scripts/in_qgis
VERSION := $(shell sed -n 's/^version=//p' metadata.txt)

.PHONY: demo test env zip bench

demo: $(VENV)/.library
	$(VENV)/bin/geotopo demo --out demo-output

define checks
	$(1) ruff check
	$(1) ruff format --check
	$(1) mypy geotopo_core plugin scripts
	$(1) lint-imports
	OPENBLAS_NUM_THREADS=1 $(1) pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(PYTEST_ARGS)
endef

define no_conda
	@echo "LEFT OUT: the plugin's tests. They need QGIS from conda-forge, and there is no micromamba, mamba" >&2
	@echo "or conda here. Install one of them, then run 'make test' again." >&2
endef

ifneq ($(CONDA),)
test: env
	$(call checks,$(IN_QGIS))
else ifneq ($(CI),)
test:
	$(no_conda)
	@exit 1
else
test: $(VENV)/.tests
	$(call checks,PATH="$$PWD/$(VENV)/bin:$$PATH")
	$(no_conda)
endif

env: $(QGIS)/.tests

zip: $(VENV)/.pb_tool
	rm -rf build/zip
	mkdir -p build/zip dist
	echo y | $(VENV)/bin/pb_tool zip --no-docs --plugin_path build/zip >build/zip.log || { cat build/zip.log; exit 1; }
	mv geotopo.zip dist/geotopo-$(VERSION).zip

bench: $(QGIS)/.bench
	$(IN_QGIS) python -m benchmarks $(BENCH_ARGS)

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "GeoTopo needs Python 3.11 or newer. Name one: make PYTHON=python3.12 ...")'
	$(PYTHON) -m venv $(VENV) || { rm -rf $(VENV); exit 1; }

$(VENV)/.library: $(VENV)/pyvenv.cfg pyproject.toml
	$(VENV)/bin/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.tests: $(VENV)/pyvenv.cfg pyproject.toml
	$(VENV)/bin/python -m pip install --quiet --editable '.[cpu,dask,test]'
	touch $@

$(VENV)/.pb_tool: $(VENV)/pyvenv.cfg
	$(VENV)/bin/python -m pip install --quiet 'pb_tool>=3.5'
	touch $@

$(QGIS)/.created: environment.yml
	@test -n "$(CONDA)" || { echo "QGIS comes from conda-forge: install micromamba, mamba or conda." >&2; exit 1; }
	rm -rf $(QGIS)
	"$(CONDA)" env create --quiet --yes --prefix "$$PWD/$(QGIS)" --file environment.yml
	touch $@

$(QGIS)/.tests: $(QGIS)/.created pyproject.toml
	$(IN_QGIS) python -m pip install --quiet --editable '.[cpu,dask,test]' 'pytest-qgis>=4'
	touch $@

$(QGIS)/.bench: $(QGIS)/.tests
	$(IN_QGIS) python -m pip install --quiet --editable '.[bench]'
	touch $@
