#!/bin/sh
# Installs the Debian or Ubuntu packages that a job needs, if any are missing.
set -eu

case $1 in
  build) wanted="g++ ccache cmake ninja-build git ca-certificates zlib1g-dev libfmt-dev libcli11-dev
                 nlohmann-json3-dev libxxhash-dev robin-map-dev" ;;
  test) wanted="libgtest-dev libgmock-dev" ;;
  lint) wanted="clang-format-14 clang-tidy-19 libomp-19-dev" ;;
  sanitize) wanted="clang-19 llvm-19 libclang-rt-19-dev libomp-19-dev" ;;
  bench) wanted="time" ;;
  python) wanted="python3 python3-dev python3-venv" ;;
  demo) wanted="python3" ;;
  *) echo "usage: $0 build|test|lint|sanitize|bench|python|demo" >&2 && exit 2 ;;
esac
command -v apt-get >/dev/null || exit 0

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

missing=
for package in $wanted; do
  dpkg-query --show --showformat '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
    missing="$missing $package"
done
if [ -n "$missing" ]; then
  echo "Installing$missing"
  as_root apt-get update -qq
  # shellcheck disable=SC2086
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing
fi

# The demo reads the package lists, which container images leave out.
if [ "$1" = demo ] && ! apt-cache dumpavail | grep -q '^Filename:'; then
  as_root apt-get update -qq
fi
