# shellcheck shell=bash
# Sourced by the scripts: installing Debian packages, and building.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# shellcheck disable=SC2034  # The scripts use it.
build_packages=(
  cmake dpkg-dev file g++ make ninja-build openssl pkg-config python3
  libbenchmark-dev libcli11-dev libcurl4-openssl-dev libfmt-dev libgtest-dev libre2-dev
  libseccomp-dev libssl-dev libtomlplusplus-dev libyaml-dev nlohmann-json3-dev zlib1g-dev
  libarchive-dev libblkid-dev libbz2-dev libelf-dev libext2fs-dev liblzma-dev libprotozero-dev
  libzstd-dev bubblewrap cryptsetup-bin e2fsprogs erofs-utils fakeroot fdisk
)

# What is slow to make is kept here, so that a new clone finds it. Each entry is named after all that
# it depends on, and deleting any is safe. It is not .../verbatim, where `verify` looks for collateral.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/verbatim-build
# With these, ccache too serves a clone in any folder.
export CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=true

fail() {
  echo "${0##*/}: $*" >&2
  exit 2
}

# Installs those of the named packages that are missing, as root or through sudo.
install_packages() {
  if ! command -v dpkg-query > /dev/null; then
    echo "${0##*/}: this is not Debian; make sure that you have the equivalents of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package; do
    dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2> /dev/null |
      grep -x installed > /dev/null || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    command -v sudo > /dev/null || fail "run this as root first: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --yes --no-install-recommends "${missing[@]}" >&2
}

# A short digest of standard input.
key_of_input() { sha256sum | cut -c 1-16; }

# install_from_conda LINK PACKAGE... makes LINK lead to a prefix with these packages of conda-forge.
install_from_conda() {
  local link=$1 prefix
  shift
  prefix=$cache/conda-$(key_of_input <<< "$*")
  mkdir -p "$cache" "$(dirname "$link")"
  (
    flock 9
    [[ ! -e $prefix/complete ]] || exit 0
    echo "Installing $*" >&2
    rm -rf "$prefix"
    micromamba create --quiet --yes --prefix "$prefix" --override-channels -c conda-forge "$@" >&2
    touch "$prefix/complete"
  ) 9> "$prefix.lock"
  [[ $(readlink "$link") == "$prefix" ]] || { rm -rf "$link" && ln -s "$prefix" "$link"; }
}

# Cargo judges a source file by its time, which says nothing across clones. So each state of the
# sources has a folder of its own.
cargo_folder() {
  echo "$cache/cargo-$(cat tests/oracle/rust/{Cargo.*,src/*} <(cargo --version) | key_of_input)"
}

# Go, Rust, npm and pip, for the programs that tests compare with, unless there are some already.
install_oracle_tools() {
  command -v npm > /dev/null || install_packages npm
  command -v pip3 > /dev/null || install_packages python3-pip
  if ! command -v go > /dev/null; then
    # Debian 12's is too old for Kubernetes's libraries.
    install_from_conda build/go go
    export PATH=$PWD/build/go/bin:$PATH
  fi
  command -v cargo > /dev/null || install_packages cargo-web rust-web-clippy rustfmt-web
}

# has_tool PROGRAM WHAT-NEEDS-IT
has_tool() {
  command -v "$1" > /dev/null && return
  echo "${0##*/}: skipped, for want of $1: $2" >&2
  return 1
}

# configure FOLDER [CMAKE-OPTION...]
configure() {
  local folder=$1
  shift
  CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja} cmake -S . -B "$folder" --log-level=WARNING "$@" >&2
}

# build FOLDER [TARGET...]
build() {
  local folder=$1
  shift
  cmake --build "$folder" --parallel "$(nproc)" ${1:+--target} "$@" >&2
}

# run_tests FOLDER [CTEST-OPTION...]
run_tests() {
  local folder=$1
  shift
  # One more than there are cores, since the tests of a cluster, a server or a lock mostly wait.
  ctest --test-dir "$folder" --parallel $(($(nproc) + 1)) --output-on-failure --no-tests=error "$@"
}

# Builds the named targets, or all, in build-fuzz/: with clang, libFuzzer, the sanitizers and counts
# of lines.
build_fuzzers() {
  install_packages "${build_packages[@]}" ccache clang-16 libclang-rt-16-dev llvm-16
  configure build-fuzz -DCMAKE_CXX_COMPILER=clang++-16 -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
    -DVERBATIM_FUZZ=ON -DVERBATIM_WERROR=ON
  export LLVM_PROFILE_FILE=$PWD/build-fuzz/profiles/tests/%4m.profraw
  # A finding must not look like the exit 1 that a test of a denial expects.
  export ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1
  build build-fuzz "$@"
  scripts/build-oracles
}

# merge_profiles PROFILE-FOLDER
merge_profiles() {
  find "$1" -name '*.profraw' -print0 |
    xargs -0 llvm-profdata-16 merge --sparse --failure-mode=all -o "$1/merged.profdata"
}

# line_coverage PROFILE-FOLDER SOURCE... prints the share of those lines that has run, as "93.10".
# The folder's profiles must have been merged.
line_coverage() {
  local folder=$1 program objects=()
  shift
  for program in build-fuzz/{fuzz/fuzzer,bin/verbatim,tests/*_tests,tests/guest/unconfined-shim}; do
    [[ ! -x $program ]] || objects+=(-object "$program")
  done
  llvm-cov-16 report -instr-profile "$folder/merged.profdata" -compilation-dir "$PWD/build-fuzz" \
    "${objects[@]}" -sources "$@" 2> /dev/null | awk '$1 == "TOTAL" || /\.cc / { share = $10 } END { print share + 0 }'
}
