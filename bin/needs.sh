#!/usr/bin/env bash
# Sourced by the other scripts, to name what is missing before any work is done, and to install Python packages.
jdk="${JAVA_HOME:+$JAVA_HOME/bin/}"
python="${PYTHON:-python3}"

lacking() {
  echo "Error: $1" >&2
  exit 1
}

has() {
  command -v "$1" >/dev/null
}

# need_jdk_and_maven NEWEST_JDK
need_jdk_and_maven() {
  if ! [[ $("${jdk}javac" -version 2>&1) =~ javac\ ([0-9]+) ]] || ((BASH_REMATCH[1] < 17 || BASH_REMATCH[1] > $1)); then
    lacking "This needs a JDK from 17 to $1, and not just a JRE. Set JAVA_HOME to one"
  fi
  has mvn || lacking "Tensorberg needs Maven on the PATH"
}

# Some of the pinned packages have no wheels for later versions.
need_python() {
  "$python" -c 'import sys, ensurepip; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13))' 2>/dev/null ||
    lacking "This needs Python 3.11 to 3.13, with its venv module. Set PYTHON to one"
}

# Puts the package's own libraries into python/.venv. Arguments go to `uv pip install`.
install_python() {
  venv="$(cd "$(dirname "${BASH_SOURCE[0]}")/../python" && pwd)/.venv"
  if [[ ! -x $venv/bin/uv ]]; then
    need_python
    "$python" -m venv --clear "$venv"
    "$venv/bin/python" -m pip install --quiet --constraint "$venv/../constraints.txt" uv
  fi
  "$venv/bin/uv" pip install --quiet --directory "$venv/.." --python "$venv" \
    --constraint constraints.txt --requirement pyproject.toml "$@"
}

# Adds the tests' tools and libraries, and with --all those of the heavy tests, and puts them first on the PATH.
enter_test_environment() {
  if [[ $1 == --all ]]; then
    install_python --group all
  else
    # Only torch.compile uses Triton, which takes 1 GB.
    install_python --group dev --excludes <(echo triton)
  fi
  export VIRTUAL_ENV="$venv" PATH="$venv/bin:$PATH"
}

need_servers() {
  has micromamba || { has weed && has docker-compose; } ||
    lacking "The heavy tests need micromamba on the PATH, or both weed (SeaweedFS) and docker-compose"
}
