"""The programs. A new one needs a row here, a module in workloads/ and its versions in constraints.txt."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Program:
    name: str
    workload: str  # MODULE.CLASS in workloads/.
    pypi: tuple[str, ...] = ()
    debian: tuple[str, ...] = ()
    has_own_code: bool = True  # It can also run on the CPU without OpenCL.


PROGRAMS = (
    Program("openmm_pme", "openmm.ParticleMeshEwald", ("openmm",)),
    Program("openmm_implicit", "openmm.ImplicitSolvent", ("openmm",)),
    Program("openmm_amoeba", "openmm.Amoeba", ("openmm",), has_own_code=False),
    Program("tinygrad", "tinygrad.TransformerBlock", ("tinygrad",)),
    Program("opencv_dnn", "opencv_dnn.ResNet", ("opencv-python-headless", "onnx")),
    Program("pyfai", "pyfai.MedianFilter", ("pyfai", "pyopencl")),
    Program("lightgbm", "lightgbm.Training", ("lightgbm",)),
    Program("halide", "halide.BlurAndHistogram", ("halide",)),
    Program(
        "pyclesperanto",
        "pyclesperanto.Segmentation",
        ("pyclesperanto", "pyclesperanto-opencl", "scipy"),
        has_own_code=False,
    ),
    Program("dpnp", "dpnp.EverydayOperations", ("dpnp",), has_own_code=False),
    Program(
        "hashcat",
        "hashcat.MaskAttack",
        debian=("hashcat=6.2.6+ds1-1+b1", "hashcat-data=6.2.6+ds1-1", "libminizip1", "libxxhash0"),
        has_own_code=False,
    ),
    Program("clblast", "clblast.Products", debian=("libclblast1=1.5.3-3",), has_own_code=False),
)
