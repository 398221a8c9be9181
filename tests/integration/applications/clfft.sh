# shellcheck shell=bash
# Packages: clfft-client
# clFFT-client exits with 0 even when its check fails, so its output decides.
for shape in '-x 1024' '-x 64 -y 64' '-x 1000 --double' '-x 4096 --inLayout 5 --outLayout 3 -o'; do
    read -ra arguments <<<"$shape"
    clFFT-client "--$DEVICE" "${arguments[@]}" | tee output
    grep -q PASS output
done
