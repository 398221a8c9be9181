# A recipe for rattler-build. `make package ARGS=conda` builds the portable library and then runs it.
package:
  name: weft-opencl
  version: ${{ env.get("WEFT_VERSION") }}

source:
  path: ${{ env.get("WEFT_STAGE") }}
  use_gitignore: false

build:
  number: 0
  script:
    - cp -r bin include lib share "$PREFIX"
    - mkdir -p "$PREFIX/etc/OpenCL/vendors"
    # conda rewrites this path when it installs the package.
    - echo "$PREFIX/lib/libweft.so" >"$PREFIX/etc/OpenCL/vendors/weft.icd"
  dynamic_linking:
    binary_relocation: false

requirements:
  run:
    - __glibc >=${{ env.get("WEFT_GLIBC") }}
    - ocl-icd

tests:
  - script:
      - weft info
      - clinfo --list | grep Weft
    requirements:
      run:
        - clinfo

about:
  summary: OpenCL driver for CPUs and GPUs
  license: MIT AND Apache-2.0 AND Apache-2.0 WITH LLVM-exception AND BSD-3-Clause AND Zlib AND GPL-3.0-or-later WITH GCC-exception-3.1
  license_file:
    - share/doc/weft/LICENSE
    - share/doc/weft/third-party/
