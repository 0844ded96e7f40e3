#!/usr/bin/env bash
# Sourced by the other scripts, to name what is missing before any work is done.
jdk="${JAVA_HOME:+$JAVA_HOME/bin/}"
python="${PYTHON:-python3}"

lacking() {
  echo "Error: $1" >&2
  exit 1
}

has() {
  command -v "$1" >/dev/null
}

need_jdk_and_maven() {
  [[ $("${jdk}javac" -version 2>&1) =~ javac\ (1[7-9]|2[0-5]) ]] ||
    lacking "Tensorberg needs a JDK from 17 to 25, and not just a JRE. Set JAVA_HOME to one"
  has mvn || lacking "Tensorberg needs Maven on the PATH"
}

# Some of the pinned packages have no wheels for later versions.
need_python() {
  "$python" -c 'import sys, ensurepip; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13))' 2>/dev/null ||
    lacking "The tests need Python 3.11 to 3.13, with its venv module. Set PYTHON to one"
}

need_servers() {
  has micromamba || { has weed && has docker-compose; } ||
    lacking "The tests need micromamba on the PATH, or both weed (SeaweedFS) and docker-compose"
}
