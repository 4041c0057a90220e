# shellcheck shell=bash
# Installers for the scripts in .ci/install. Each is quick when its package is already there.
# To run ignored tests yourself: source this file and the script for that crate.

TOOLS=${XDG_CACHE_HOME:-$HOME/.cache}/regression-kit
export TOOLS PATH=$TOOLS/bin:$TOOLS/node/node_modules/.bin:$PATH
mkdir -p "$TOOLS/bin"

# debian PACKAGE...
debian() {
  local root=()
  [ "$(dpkg-query -W -f '${db:Status-Status}\n' "$@" 2>/dev/null | grep -cx installed)" = $# ] && return
  [ "$(id -u)" = 0 ] || root=(sudo)
  "${root[@]}" apt-get update -qq
  "${root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}

# python_program PROGRAM REQUIREMENT...: each in an environment of its own, as their pins clash.
python_program() {
  local program=$1 home=$TOOLS/python/$1
  shift
  [ "$(cat "$home/installed" 2>/dev/null)" = "$*" ] && return
  python3 -m venv --clear "$home"
  "$home/bin/pip" install --quiet --disable-pip-version-check "$@"
  ln -sf "$home/bin/$program" "$TOOLS/bin/"
  echo "$*" >"$home/installed"
}

# node_package NAME@VERSION
node_package() {
  npm list --prefix "$TOOLS/node" "$1" >/dev/null 2>&1 ||
    npm install --silent --save-exact --prefix "$TOOLS/node" "$1"
}

# Servers that refuse to run as root cannot reach into its home.
CONDA_HOME=$([ "$(id -u)" = 0 ] && echo /opt/regression-kit || echo "$TOOLS/conda")
export CONDA_HOME

# conda_package NAME VERSION: from conda-forge, into $CONDA_HOME/NAME.
conda_package() {
  compgen -G "$CONDA_HOME/$1/conda-meta/$1-$2-*" >/dev/null ||
    micromamba create --yes --quiet --prefix "$CONDA_HOME/$1" --channel conda-forge "$1=$2"
}

# The names of the crates that users depend on.
libraries() {
  cargo metadata --no-deps --format-version 1 | jq -r '.packages[] | select(.publish != []) | .name'
}
