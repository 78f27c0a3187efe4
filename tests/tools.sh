# shellcheck shell=bash
# Finds or installs the programs that the tests need. The scripts beside it and .ci/run source this.

say() { echo "tests: $*" >&2; }
fail() { say "$@"; exit 1; }

# Under root, Postgres runs as another user, who cannot read root's home.
if [ "$(id -u)" = 0 ]; then cache=/var/cache; else cache=${XDG_CACHE_HOME:-$HOME/.cache}; fi
cache=${WORLDKEEP_TEST_CACHE:-$cache/worldkeep-tests}

# find_program PROGRAM CONDA_PACKAGE: puts PROGRAM on the PATH, if it is on this machine.
find_program() {
  local folder
  command -v "$1" >/dev/null && return
  for folder in /usr/lib/postgresql/*/bin /usr/pgsql-*/bin /opt/homebrew/opt/postgresql*/bin "$HOME/go/bin" "$cache/$2/bin"; do
    if [ -x "$folder/$1" ]; then PATH=$PATH:$folder; return; fi
  done
  return 1
}

from_debian() {
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  [ -n "$1" ] && command -v apt-get >/dev/null || return 1
  if [ "$(id -u)" != 0 ]; then
    sudo -n true 2>/dev/null || return 1
    as_root=(sudo -n "${as_root[@]}")
  fi
  say "installing the Debian package $1"
  "${as_root[@]}" apt-get update -qq >&2 || say "could not refresh the package lists"
  "${as_root[@]}" apt-get install -qq -y --no-install-recommends "$1" >&2
}

from_conda_forge() {
  local manager
  manager=$(command -v micromamba || command -v mamba || command -v conda) || return 1
  say "installing $1 from conda-forge into $cache/$1"
  mkdir -p "$cache" && rm -rf "${cache:?}/$1" &&
    "$manager" create --yes --quiet --prefix "$cache/$1" --override-channels --channel conda-forge "$1" >&2
}

# need PROGRAM CONDA_PACKAGE [DEBIAN_PACKAGE]
need() {
  find_program "$1" "$2" && return
  from_debian "${3:-}" && find_program "$1" "$2" && return
  from_conda_forge "$2" && find_program "$1" "$2" && return
  fail "$1 is missing and could not be installed. Install ${3:-$2} with your package manager," \
    "or install micromamba or conda, with which this script gets it by itself."
}

# Puts a Python with the packages of tests/requirements.txt first on the PATH.
need_python_packages() {
  local wanted folder=$cache/python
  wanted=$(dirname "${BASH_SOURCE[0]}")/requirements.txt
  if ! cmp -s "$wanted" "$folder/requirements.txt"; then
    need python3 python python3-venv
    say "installing Python packages into $folder"
    python3 -m venv --clear "$folder" || { from_debian python3-venv && python3 -m venv --clear "$folder"; }
    "$folder/bin/pip" install --quiet --disable-pip-version-check --requirement "$wanted" >&2
    cp "$wanted" "$folder/requirements.txt"
  fi
  PATH=$folder/bin:$PATH
}

# What `cargo test` needs.
need_test_tools() {
  need initdb postgresql postgresql
  need redis-server redis-server redis-server
  need grpcurl grpcurl
  need openssl openssl openssl
  need buf buf
  need promtool prometheus prometheus
  need_python_packages
}

# trial NAME PROFILE ARGS...: builds and runs an example of tests/cluster.
trial() {
  run_program "examples/$1" "$2" "-p worldkeep-cluster-tests --example $1" "${@:3}"
}

# run_program PATH PROFILE CARGO_FLAGS ARGS...: builds a program that drives worldkeep, and runs it.
# It runs copies, so that a build meanwhile changes nothing. WORLDKEEP_TEST_BINARY replaces the built worldkeep.
run_program() {
  local program=$1 profile=$2 cargo=${CARGO:-cargo} binary=${WORLDKEEP_TEST_BINARY:-} built wanted
  read -ra wanted <<<"$3"
  shift 3
  case $binary in '' | /*) ;; *) binary=$PWD/$binary ;; esac
  cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
  [ -z "$binary" ] || [ -x "$binary" ] || fail "WORLDKEEP_TEST_BINARY is not a program: $binary"
  need initdb postgresql postgresql
  need redis-server redis-server redis-server
  built=${CARGO_TARGET_DIR:-target}/${profile/#dev/debug}
  [ -n "$binary" ] || wanted+=(-p worldkeep --bin worldkeep)
  "$cargo" build --profile "$profile" "${wanted[@]}"
  copies=$(mktemp -d)
  trap 'rm -rf "$copies"' EXIT
  cp "${binary:-$built/worldkeep}" "$copies/worldkeep"
  cp "$built/$program" "$copies"
  WORLDKEEP_TEST_BINARY=$copies/worldkeep "$copies/${program##*/}" "$@"
}
