# Needs only Python 3.10 or later, and make. Everything is installed inside this folder.
PYTHON ?= python3
BIN := .venv/bin
TESTED_TORCH := torch==2.14.1 torchvision==0.29.1
LINKED_ROOT := .cache/typing/planesight

.PHONY: demo test lint audit zip bench qgis screenshot

# Detects aircraft on a synthetic airfield, or on your own raster: make demo IMAGE=path
demo: .venv/.installed
	$(BIN)/python -m planesight.backend.demo $(if $(IMAGE),"$$IMAGE") --out demo

test: qgis
	scripts/in-qgis python -m pytest tests/plugin
	$(BIN)/python -m pytest

lint: .venv/.installed-dev $(LINKED_ROOT)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy $(addprefix $(LINKED_ROOT)/,__init__.py backend plugin) benchmarks
	MYPYPATH=scripts $(BIN)/mypy scripts/*.py
	$(BIN)/lint-imports --no-logo

# The scans with which plugins.qgis.org blocks a release.
audit: zip .venv/.installed-dev
	rm -rf build/audit
	$(PYTHON) -m zipfile --extract dist/planesight.zip build/audit
	$(BIN)/bandit --quiet --recursive build/audit
	find build/audit -type f -exec $(BIN)/detect-secrets-hook --no-verify {} +

zip:
	$(PYTHON) scripts/build_zip.py dist/planesight.zip

bench: qgis
	$(BIN)/python -m benchmarks $(ARGS)

qgis: .venv/.installed-dev .qgis/.installed

# Retakes the README's picture.
screenshot: qgis
	$(BIN)/python scripts/screenshot.py docs/images/dock.png

.venv/.installed: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install $(TESTED_TORCH) --editable .
	touch $@

.venv/.installed-dev: .venv/.installed
	$(BIN)/python -m pip install --editable '.[dev]'
	touch $@

.qgis/.installed: scripts/install_qgis.py | .venv/.installed-dev
	$(BIN)/python scripts/install_qgis.py .qgis
	touch $@

# mypy finds a package by its folder's name, and the clone may have any.
$(LINKED_ROOT):
	mkdir -p $(@D)
	ln -s ../.. $@
