#!/bin/sh
# Prints the value for KLEENE_NVRTC: nothing new if Kleene will find NVRTC by itself, and otherwise
# the library from NVIDIA's wheel, which it installs into the given Python environment.
set -eu
venv=$1

if [ -n "${KLEENE_NVRTC:-}" ]; then
  echo "$KLEENE_NVRTC"
  exit
fi
for folder in "${CUDA_HOME:-}" "${CUDA_PATH:-}" /usr/local/cuda /opt/cuda; do
  if [ -e "$folder/lib64/libnvrtc.so.12" ] || [ -e "$folder/lib64/libnvrtc.so.13" ]; then exit; fi
done
if /sbin/ldconfig -p | grep -q 'libnvrtc\.so\.1[23]'; then exit; fi

"$venv/bin/pip" install --quiet --disable-pip-version-check nvidia-cuda-nvrtc-cu12 >&2
realpath "$venv"/lib/python*/site-packages/nvidia/cuda_nvrtc/lib/libnvrtc.so.12
