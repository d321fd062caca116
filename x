#!/usr/bin/env bash
# Gets the dependencies if they are missing, builds build/gpuc, and does what was asked.
set -euo pipefail

usage() {
  cat >&2 <<'END'
usage: ./x build             build build/gpuc
       ./x gpuc ARGS...      build it and run it
       ./x test [ARGS...]    build and run the tests; ARGS go to ctest
       ./x bench [ARGS...]   build and run the benchmark
       ./x fuzz TARGET [ARGS...]
                             fuzz `source`, `spirv` or `data` in build-fuzz/; ARGS go to libFuzzer
       ./x install PREFIX    build and install
       ./x package           build an archive of the installed tree
       ./x web               build the playground, the npm package and the VS Code extension,
                             in build-web/; it needs a conda client and npm

Dependencies come from conda-forge, into .deps/, if micromamba, mamba or conda is on PATH, and
otherwise from the system's packages. GPUC_DEPS=system chooses the latter. With the former,
`test` also puts rustc and Vulkan's validation layer into .deps-test/.
END
  exit "$1"
}

root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
build=${GPUC_BUILD_DIR:-$root/build}
build_type=(-DCMAKE_BUILD_TYPE=Release)
deps=$root/.deps
# shellcheck source=.ci/packages
source "$root/.ci/packages"

conda_packages=(
  bison=3.8.2 re2c=4.4 cli11=2.7.2 doctest=2.5.2 fmt=12.2.0 nlohmann_json=3.12.0 libpng=1.6 zlib=1
  tomlplusplus=3.3.0
  spirv-tools=2026.4 glslang=16.6.0 shaderc=2026.3 graphviz=14.1.2
  mesa-lavapipe=26.2.3 libvulkan-loader=1.4.341.0 libvulkan-headers=1.4.341.0 ninja=1.13.2
)
# SPIRV-Tools shares a prefix only with headers of its own date, which conda-forge does not have.
conda_headers=spirv-headers=1.4.350.0
# Only the tests need these, and they are large.
conda_test_packages=(rust=1.95.0 vulkan-validation-layers=1.4.341)
debian_packages=(
  g++ cmake ninja-build bison re2c libcli11-dev doctest-dev libfmt-dev nlohmann-json3-dev libpng-dev
  make spirv-tools spirv-headers glslang-tools glslc graphviz mesa-vulkan-drivers libvulkan-dev
  libtomlplusplus-dev
)

have() { command -v "$1" >/dev/null; }

wants_conda() { [ "${GPUC_DEPS:-}" != system ] && conda_client >/dev/null; }

use_conda() {
  have make || conda_packages+=(make)
  have cmake || conda_packages+=(cmake=3.31)
  have "${CXX:-c++}" || conda_packages+=(gxx=13)
  if [ "$(cat "$deps/packages" 2>/dev/null)" != "${conda_packages[*]} $conda_headers" ]; then
    echo "x: installing packages from conda-forge into $deps" >&2
    rm -rf "$deps" "$build/CMakeCache.txt"
    conda_create "$deps" "${conda_packages[@]}" >&2
    conda_create "$deps/headers" "$conda_headers" >&2
    echo "${conda_packages[*]} $conda_headers" >"$deps/packages"
  fi
  export PATH=$deps/bin:$PATH
  configure+=("-DCMAKE_PREFIX_PATH=$deps;$deps/headers")
}

use_test_tools() {
  export GPUC_TEST_TOOLS=
  wants_conda || return 0
  GPUC_TEST_TOOLS=$root/.deps-test
  [ "$(cat "$GPUC_TEST_TOOLS/packages" 2>/dev/null)" != "${conda_test_packages[*]}" ] || return 0
  echo "x: installing the tests' tools from conda-forge into $GPUC_TEST_TOOLS" >&2
  rm -rf "$GPUC_TEST_TOOLS"
  conda_create "$GPUC_TEST_TOOLS" "${conda_test_packages[@]}" >&2
  # The layer's manifest names its library as if that were on the system's path.
  sed -i 's|"library_path": "lib|"library_path": "../../../lib/lib|' \
    "$GPUC_TEST_TOOLS"/share/vulkan/explicit_layer.d/*.json
  echo "${conda_test_packages[*]}" >"$GPUC_TEST_TOOLS/packages"
}

use_system() {
  if have apt-get; then
    apt_install_missing "${debian_packages[@]}" >&2
  elif [ ! -f "$build/build.ninja" ]; then
    echo "x: expecting this system's own: ${debian_packages[*]}" >&2
  fi
}

# libFuzzer is part of clang. CXX may name one; otherwise it comes from conda-forge.
use_clang() {
  local tools=$root/.deps-fuzz
  if [ -z "${CXX:-}" ] && wants_conda; then
    [ -x "$tools/bin/clang++" ] ||
      conda_create "$tools" clangxx=22.1.0 compiler-rt=22.1.0 llvm-tools=22.1.0 >&2
    export PATH=$tools/bin:$PATH
  fi
  export CC=${CC:-clang} CXX=${CXX:-clang++}
}

# Standard output is left to the command that follows, and a build with nothing to do is silent.
make_targets() {
  configure=(-S "$root" -B "$build" -G Ninja --log-level=WARNING "${build_type[@]}")
  [ -z "${CI:-}" ] || configure+=(-DGPUC_WERROR=ON)
  if wants_conda; then use_conda; else use_system; fi
  if [ ! -f "$build/CMakeCache.txt" ] || [ ! -f "$build/build.ninja" ]; then
    cmake "${configure[@]}" >&2
  fi
  cmake --build "$build" --parallel "$(nproc)" --target "$@" |
    sed -u -e '/^ninja: no work to do/d' -e '/Re-checking globbed directories/d' >&2
}

command=${1:-}
[ $# -eq 0 ] || shift
case $command in
  build) make_targets gpuc ;;
  gpuc)
    make_targets gpuc
    exec "$build/gpuc" "$@"
    ;;
  test)
    make_targets all
    use_test_tools
    rm -rf "$build/tests/ledgers"
    status=0
    ctest --test-dir "$build" --parallel "$(nproc)" --output-on-failure "$@" || status=$?
    # ctest shows nothing of a suite that passes.
    grep -rhs '^skipped' "$build/tests/ledgers" || true
    exit "$status"
    ;;
  bench)
    make_targets gpuc gpuc_bench
    use_test_tools
    [ -z "$GPUC_TEST_TOOLS" ] || PATH=$GPUC_TEST_TOOLS/bin:$PATH
    exec "$build/tests/gpuc_bench" "$@"
    ;;
  fuzz)
    [[ ${1:-} =~ ^(source|spirv|data)$ ]] || usage 2
    build=$root/build-fuzz
    build_type=(-DCMAKE_BUILD_TYPE=Fuzz -DGPUC_FUZZ=ON)
    use_clang
    make_targets "fuzz_$1"
    exec "$root/tests/fuzz/run" "$build" "$@"
    ;;
  install)
    [ $# -eq 1 ] || usage 2
    make_targets gpuc_installable
    exec cmake --install "$build" --prefix "$1"
    ;;
  package)
    make_targets gpuc_installable
    exec cmake -E chdir "$build" cpack
    ;;
  web)
    wants_conda || { echo "x: web needs micromamba, mamba or conda on PATH" >&2 && exit 1; }
    make_targets gpuc_embed
    exec "$root/driver/web/make" "$deps/include" "$build/frontend/gpuc_embed"
    ;;
  help | -h | --help) usage 0 ;;
  *) usage 2 ;;
esac
