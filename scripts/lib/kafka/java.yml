# What scripts/kafka installs when Java 17 or Maven is missing and a conda-style tool is on PATH.
name: weir-java
channels:
  - conda-forge
dependencies:
  - openjdk=17
  - maven=3.9
