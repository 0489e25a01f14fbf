# shellcheck shell=bash
# Sourced by the scripts: installing Debian packages, and building.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# shellcheck disable=SC2034  # The scripts use it.
build_packages=(
  cmake g++ make ninja-build openssl pkg-config python3
  libcli11-dev libcurl4-openssl-dev libfmt-dev libgtest-dev libre2-dev libseccomp-dev libssl-dev
  libyaml-dev nlohmann-json3-dev zlib1g-dev
)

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

# Debian's Go and Rust, for tests/oracle, unless there are some already.
install_oracle_tools() {
  command -v go > /dev/null || install_packages golang-go
  command -v cargo > /dev/null || install_packages cargo-web rust-web-clippy rustfmt-web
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
  ctest --test-dir "$folder" --parallel "$(nproc)" --output-on-failure --no-tests=error "$@"
}
