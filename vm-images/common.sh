# shellcheck shell=bash
# Sourced by the commands of this folder, whose work is done in harness/ and stack/.

# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/common.sh"

# prepare ARGUMENTS PACKAGE... -- TARGET...: installs and builds, unless only help is asked for.
prepare() {
  [[ $1 != --help && $1 != -h ]] || return 0
  shift
  local packages=()
  while [[ $1 != -- ]]; do
    packages+=("$1")
    shift
  done
  install_packages "${build_packages[@]}" "${packages[@]}"
  configure build -DVERBATIM_TESTS=ON
  build build "${@:2}"
}

# run_python MODULE FOLDER [ARGUMENT...]
run_python() {
  export PYTHONPATH=$PWD/vm-images PYTHONDONTWRITEBYTECODE=1 PYTHONSAFEPATH=1
  cd "$2"
  exec python3 -m "$1" "${@:3}"
}
