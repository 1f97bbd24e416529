# The linters. Formatting differs between releases of clang-format, so they are pinned.
name: weir-lint
channels:
  - conda-forge
dependencies:
  - clang-tools=22.1.0
  - clang=22.1.0
  - shellcheck=0.11
  - ruff=0.16
  - mypy=2.3
