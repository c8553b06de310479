# Environments live under .envs/, and are rebuilt when what they are made from changes.
PYTHON ?= python3
# mamba and conda often exist only as shell functions, which leave their path in these variables.
CONDA ?= $(shell command -v micromamba || command -v mamba || command -v conda || echo "$${MAMBA_EXE:-$$CONDA_EXE}")
VENV := .envs/venv
QGIS := .envs/qgis
WINDOWS := .envs/windows
OLDEST := .envs/oldest
DEBIAN := .envs/debian
IN_QGIS := GEOTOPO_ENV=$(QGIS) scripts/in_qgis
VERSION := $(shell sed -n 's/^version=//p' metadata.txt)
# uv can install for another system, and at the lower bounds.
UV := $(VENV)/bin/uv --quiet --system-certs
IN_DEBIAN := GEOTOPO_ENV=$(DEBIAN) GEOTOPO_LIBRARIES="$$PWD/$(DEBIAN)/libraries" GEOTOPO_PROFILE="$$PWD/$(DEBIAN)/profile"
# Paths, open files and encodings, and then the sample town from end to end.
QUICK_ON_WINDOWS := tests/io/test_atomic.py tests/photos/test_layers.py tests/test_cli.py

.PHONY: demo test test-windows test-windows-quick test-oldest test-debian env zip bench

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

test-windows: $(WINDOWS)/.tests
	scripts/in_wine -m pytest $(PYTEST_ARGS)

test-windows-quick: $(WINDOWS)/.tests
	scripts/in_wine -m pytest $(QUICK_ON_WINDOWS) $(PYTEST_ARGS)

test-oldest: $(OLDEST)/.tests
	OPENBLAS_NUM_THREADS=1 $(OLDEST)/bin/python -m pytest $(PYTEST_ARGS)

test-debian: $(DEBIAN)/.tests
	$(IN_DEBIAN) QT_QPA_PLATFORM=offscreen scripts/in_qgis python -m pytest tests/plugin $(PYTEST_ARGS)

env: $(QGIS)/.tests

# The plugin repository refuses a zip in which bandit or detect-secrets finds anything, and waives no B105.
# With git in reach, pb_tool would add the commit's hash, which looks like a secret.
zip: $(VENV)/.zip
	rm -rf build/zip
	mkdir -p build/zip dist
	echo y | GIT_DIR=none $(VENV)/bin/pb_tool zip --no-docs --plugin_path build/zip >build/zip.log || { cat build/zip.log; exit 1; }
	mv geotopo.zip build/zip/
	$(VENV)/bin/python -m zipfile --extract build/zip/geotopo.zip build/zip/unpacked
	$(VENV)/bin/bandit --quiet --recursive build/zip/unpacked
	$(VENV)/bin/bandit --quiet --recursive --ignore-nosec --tests B105 build/zip/unpacked
	cd build/zip/unpacked && find . -type f -exec ../../../$(VENV)/bin/detect-secrets-hook --no-verify {} +
	mv build/zip/geotopo.zip dist/geotopo-$(VERSION).zip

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

$(VENV)/.zip: $(VENV)/pyvenv.cfg
	$(VENV)/bin/python -m pip install --quiet bandit detect-secrets 'pb_tool>=3.5'
	touch $@

$(VENV)/.uv: $(VENV)/pyvenv.cfg
	$(VENV)/bin/python -m pip install --quiet 'uv>=0.14'
	touch $@

# Python 3.12 is what QGIS for Windows has. Its module _wmi does not work under Wine.
$(WINDOWS)/.created:
	@command -v wine >/dev/null && test -n "$(CONDA)" || { echo "This needs Wine, and micromamba, mamba or conda." >&2; exit 1; }
	rm -rf $(WINDOWS)
	CONDA_SUBDIR=win-64 CONDA_OVERRIDE_WIN=10 "$(CONDA)" create --quiet --yes --prefix "$$PWD/$(WINDOWS)/python" \
		--override-channels --channel conda-forge python=3.12
	rm -rf $(WINDOWS)/python/lib $(WINDOWS)/python/DLLs/_wmi.pyd
	touch $@

# Later builds of safetensors need bcryptprimitives.dll, which Wine 8 lacks. Dask hangs on Wine's clock.
$(WINDOWS)/.tests: $(WINDOWS)/.created $(VENV)/.uv pyproject.toml
	$(UV) pip install --python $(VENV) --python-platform windows --python-version 3.12 --only-binary :all: \
		--target $(WINDOWS)/python/Lib/site-packages --requirements pyproject.toml --extra cpu --extra test \
		safetensors==0.4.3
	touch $@

$(OLDEST)/.tests: $(VENV)/.uv pyproject.toml
	$(UV) venv --clear --python 3.11 $(OLDEST)
	$(UV) pip compile --python $(OLDEST) --resolution lowest-direct --only-binary :all: --extra cpu --extra dask \
		--output-file $(OLDEST)/oldest.txt pyproject.toml
	$(UV) pip install --python $(OLDEST) --requirements $(OLDEST)/oldest.txt --editable '.[test]'
	touch $@

# The libraries come from Install dependencies, as a user's do. Debian's qgis_process is a wrapper that fails.
$(DEBIAN)/.tests: pyproject.toml
	@test -x /usr/bin/qgis_process.bin || { echo "This needs Debian's qgis, python3-qgis and python3-venv." >&2; exit 1; }
	/usr/bin/python3 -m venv --clear --system-site-packages $(DEBIAN)
	ln -s /usr/bin/qgis_process.bin $(DEBIAN)/bin/qgis_process
	$(IN_DEBIAN) scripts/qgis_process run geotopo:installdependencies --DASK=true
	$(DEBIAN)/bin/python -m pip install --quiet pb_tool 'pytest>=8.4' 'pytest-qgis>=4'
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
