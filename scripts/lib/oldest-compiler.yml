# The oldest compiler that Weir supports, for scripts/check-install.
name: weir-oldest
channels:
  - conda-forge
dependencies:
  - gxx=12
