# shellcheck shell=bash
# Packages: darktable ffmpeg
# Develops a picture with and without OpenCL. darktable disables a new CPU device, so a setting enables it.
export WEFT_DEVICES=$DEVICE
ffmpeg -v error -f lavfi -i testsrc2=s=640x480 -frames:v 1 picture.png
darktable-cltest >devices
name=$(awk '/CANONICAL NAME/ { print $3; exit }' devices)

develop() {
    darktable-cli picture.png "$1" --width 400 --hq true --core "${@:2}"
}

develop expected.ppm --disable-opencl
develop actual.ppm --conf opencl=TRUE --conf "cldevice_v4_$name=0 1000 0 16 16 128 0 0 0 0" -d opencl -d perf >log
grep 'opencl is AVAILABLE' log
[ "$(grep -c 'on GPU' log)" -ge 3 ]
ffmpeg -i expected.ppm -i actual.ppm -lavfi psnr -f null - 2>comparison
sed -n 's/.* average:\([^ ]*\) .*/\1/p' comparison | awk '{ print $1 " dB"; good = $1 == "inf" || $1 > 70 } END { exit !good }'
