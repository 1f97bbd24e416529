# What scripts/bench needs to count instructions.
name: weir-bench
channels:
  - conda-forge
dependencies:
  - valgrind=3.27
