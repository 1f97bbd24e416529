# The toolchain and libraries that scripts/build installs when a conda-style tool is on PATH.
name: weir
channels:
  - conda-forge
dependencies:
  - gxx=14.4
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - pkg-config=0.29
  - librdkafka=2.14.1
  - rocksdb=11.8.1
  - zlib=1.3
  - gtest=1.17
  - gmock=1.17
  - benchmark=1.9
  - rapidcheck=2023.4.13
  - nlohmann_json=3.12
  - cli11=2.7
  - fmt=12.1
  - spdlog=1.17
  - libabseil=20260526
  - libboost-devel=1.91
  - libprotobuf=7.35
  - cpp-httplib=0.43
  - prometheus-cpp=1.3
  - libsqlite=3.54
