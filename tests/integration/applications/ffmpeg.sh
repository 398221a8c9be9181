# shellcheck shell=bash
# Packages: ffmpeg
# Transposes frames of four pixel formats, which between them need R, RG and RGBA images of 8 and 16 bits.
pattern=(-v error -f lavfi -i testsrc2=s=320x240:d=0.2)
for format in yuv420p nv12 rgba gray16le; do
    expected=$(ffmpeg "${pattern[@]}" -vf "format=$format,transpose" -f md5 -)
    actual=$(ffmpeg -init_hw_device "opencl=weft:,device_type=$DEVICE" -filter_hw_device weft "${pattern[@]}" \
        -vf "format=$format,hwupload,transpose_opencl,hwdownload,format=$format" -f md5 -)
    echo "$format: $expected $actual"
    [ "$actual" = "$expected" ]
done
