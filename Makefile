PYTHON ?= python3
CORES ?= $(shell $(BIN)/python -c "from ratinglab.machine import available_cores; print(available_cores())")
RESULTS ?= results
BIN := .venv/bin
READY := .venv/.ready

.PHONY: reproduce setup unlock test test-fast lint format schema rule-graph readme-picture lock verify reference findings bench bench-scale bench-large check-accuracy check-search check-nightly check-intervals check-decision check-latex test-slurm test-conda test-lowest

reproduce: $(READY)  ## Set up, then run both papers' experiments into results/
	@$(BIN)/ratinglab run --cores $(CORES)

setup: $(READY)

unlock: $(READY)  ## After a run was killed
	$(BIN)/python -m snakemake --unlock

$(READY): envs/requirements.txt pyproject.toml
	$(PYTHON) -c "import sys; sys.exit(sys.version_info < (3, 11) and 'ratinglab needs Python 3.11 or newer')"
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --require-hashes --no-deps -r envs/requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation --editable .
	$(BIN)/python -m compileall -q workflow
	touch $@

test: $(READY)
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile

test-fast: $(READY)  ## Without the tests that start the workflow, or take seconds
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile -m "not slow"

test-lowest: $(READY)  ## The tests, with each dependency at its lower bound in pyproject.toml
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv-lowest
	$(BIN)/uv pip install --quiet --python .venv-lowest --resolution lowest-direct -r pyproject.toml
	$(BIN)/uv pip install --quiet --python .venv-lowest --group dev --group build --editable .
	.venv-lowest/bin/python -m pytest --numprocesses 2 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow/Snakefile workflow/rules
	$(BIN)/snakemake --lint

format: $(READY)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
	$(BIN)/snakefmt Snakefile workflow/Snakefile workflow/rules

schema: $(READY)  ## After a change to the config's types
	$(BIN)/python -m tools.config_schema

rule-graph: $(READY)  ## After a change to the rules. Needs Graphviz
	$(BIN)/python -m tools.rule_graph

readme-picture: $(READY)  ## After a change to the report's first screen. Needs Chromium
	rm -rf build/readme && mkdir -p build/readme
	cd build/readme && PATH=../../$(BIN):$$PATH sh -c "$$(grep -o 'ratinglab example && .*' ../../README.md)"
	chromium --headless --no-sandbox --hide-scrollbars --window-size=700,700 --screenshot=docs/answer.png build/readme/answer/report.html

lock: $(READY)  ## After a change to the dependencies in pyproject.toml
	$(BIN)/uv pip compile --quiet --universal --generate-hashes --python-version 3.11 --no-header \
		--group dev --group build pyproject.toml --output-file envs/requirements.txt
	$(BIN)/python -m tools.conda_environment

define run_from_empty
	rm -rf build/verify
	$(BIN)/python -m snakemake --cores $(CORES) --directory build/verify --quiet rules
endef

verify: $(READY)  ## Run from empty, and name each value that differs from results/reference/
	$(run_from_empty)
	$(BIN)/python -m tools.reference check build/verify/results

reference: $(READY)  ## Run from empty, and update results/reference/
	$(run_from_empty)
	$(BIN)/python -m tools.reference update build/verify/results

findings: $(READY)  ## Run the atlas and the papers' own datasets, and update results/findings-tables.md
	$(BIN)/python -m snakemake --cores $(CORES) --directory build/atlas --configfile config/atlas.yaml config/findings.yaml $(CONFIG)
	$(BIN)/python -m tools.embed_tables results/findings-tables.md atlas build/atlas/results/atlas/tables
	$(BIN)/python -m snakemake --cores $(CORES) --directory build/papers --configfile config/papers.yaml $(CONFIG)
	$(BIN)/python -m tools.embed_tables results/findings-tables.md papers build/papers/results/tables

.venv-bench/.ready: benchmarks/requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/python -m pip install --quiet -r benchmarks/requirements.txt --editable .
	touch $@

bench: $(READY) .venv-bench/.ready  ## Ratios to the peers; run nothing else meanwhile
	.venv-bench/bin/python -m benchmarks.peers
	.venv-bench/bin/python -m benchmarks.trials
	.venv-bench/bin/python -m benchmarks.serving
	.venv-bench/bin/python -m benchmarks.als_iteration
	.venv-bench/bin/python -m benchmarks.sparse_ease
	$(BIN)/python -m benchmarks.reading
	$(BIN)/python -m benchmarks.freshness
	$(BIN)/python -m benchmarks.overhead
	$(BIN)/python -m benchmarks.study
	$(BIN)/python -m benchmarks.query_trials
	.venv-bench/bin/python -m benchmarks.study_by_irspack

bench-large: $(READY)  ## `compare` and `train` on 100 million synthetic events
	$(BIN)/python -m benchmarks.large

check-accuracy: $(READY)  ## The default `compare` on real logs and published splits. NAMES="tafeng" picks some
	$(BIN)/python -m benchmarks.accuracy $(NAMES)

check-search: $(READY)  ## Every searched arm of the atlas beside its defaults. NAMES="ml-100k ease" picks some
	$(BIN)/python -m benchmarks.search_quality $(NAMES)

check-nightly: $(READY)  ## Replay two real logs night by night through the checks of `train`
	$(BIN)/python -m benchmarks.nightly

check-intervals: $(READY)  ## How often arms that are equal are found to differ
	$(BIN)/python -m benchmarks.false_alarms

check-latex: $(READY)  ## Compile the tables, methods and BibTeX of a finished run. Needs pdflatex and bibtex
	$(BIN)/python -m tools.check_latex $(RESULTS) build/latex

check-decision: $(READY)  ## How often the decision is right, in simulations from MovieLens 100K
	$(BIN)/python -m benchmarks.decision

bench-scale: $(READY)  ## Synthetic data up to Netflix's size, through the workflow
	$(BIN)/python -m benchmarks.scale

test-slurm: $(READY)  ## Needs root, and Debian's slurm-wlm, munge and iproute2
	tests/slurm/run.sh

test-conda: $(READY)  ## Needs micromamba
	tests/conda/run.sh
