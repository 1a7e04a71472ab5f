# Needs only Python 3.11 or later, with pip. uv is installed inside the project, and installs the locked versions.
PYTHON ?= python3
UV := .uv/bin/uv
PYTEST := $(UV) run --frozen pytest --numprocesses auto --maxprocesses 4

.PHONY: run test quick kernels lint wheel

run: $(UV)
	$(UV) run --frozen --no-dev webbamt serve

test: kernels
	$(PYTEST)

quick: $(UV)
	$(PYTEST) -m "not (slow or browser or service)"

# Compiled once, and not by each process of the tests.
kernels: $(UV)
	$(UV) run --frozen python -c "from webbamt.core.api.warm import warm_up; warm_up()"

lint: $(UV)
	$(UV) run --frozen ruff check
	$(UV) run --frozen ruff format --check
	$(UV) run --frozen mypy
	$(UV) run --frozen mypy --platform win32 --cache-dir .mypy_cache/win32
	$(UV) run --frozen lint-imports

wheel: $(UV)
	UV=$(UV) .ci/wheel

$(UV):
	$(PYTHON) -m pip install --quiet --target .uv uv
