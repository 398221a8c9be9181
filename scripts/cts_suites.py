"""The suites of the Khronos CTS that apply to Weft, and how to run each."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Suite:
    name: str
    program: str
    arguments: str = ""
    # Patterns for the sub-tests to run.
    tests: str = "*"
    # The quick selection takes every nth sub-test, where n is this number; 0 takes none.
    quick_step: int = 1
    # How many sub-tests share a process.
    batch: int = 1
    # The suite runs on a sample of its inputs, which --reduction thins further.
    reduced: bool = False
    # Arguments that --thin adds, to leave out some of the combinations that each sub-test tries.
    thin: str = ""
    # The memory that the device reports under --thin; many tests size their data by it.
    thin_mebibytes: int = 1024
    # Arguments that each select a part of a sub-test named for an image shape.
    parts: tuple[str, ...] = ()
    # The suite takes all of the device's memory, so nothing else runs at the same time.
    alone: bool = False
    # Patterns for sub-tests that are at fault, as docs/conformance.md explains.
    faulty: str = ""
    # Those that are at fault only on a GPU.
    faulty_on_gpu: str = ""
    # The suite fails on a CPU instead of skipping.
    needs_gpu: bool = False
    # The sub-tests, if the program takes names that it does not list.
    names: tuple[str, ...] = ()


def image_suites(
    name: str,
    program: str,
    arguments: str = "",
    parts: tuple[str, ...] = (),
    thin: tuple[str, str, str] = ("CL_RGBA", "CL_RG", "CL_R"),
) -> list[Suite]:
    """Returns three suites: at ordinary sizes, with padded rows, and at the largest sizes."""
    program = f"images/{program}"
    return [
        Suite(
            name,
            program,
            arguments,
            quick_step=11 if parts else 5,
            thin=thin[0],
            thin_mebibytes=128,
            parts=parts,
        ),
        # These suites draw random sizes until an image fits, and add padding after each failed draw.
        # With less memory they may never finish.
        Suite(
            f"{name}_pitch",
            program,
            f"{arguments} use_pitches",
            "[123]D*",
            0,
            thin=thin[1],
            thin_mebibytes=512,
            parts=parts,
        ),
        Suite(
            f"{name}_max",
            program,
            f"{arguments} max_images",
            "[123]D*",
            0,
            thin=thin[2],
            thin_mebibytes=128,
            parts=parts,
        ),
    ]


def mipmap_suite(name: str, program: str, arguments: str, thin: str, parts: tuple[str, ...] = ()) -> Suite:
    return Suite(
        name,
        f"images/{program}",
        f"test_mipmaps {arguments}",
        "[123]D*",
        quick_step=7,
        thin=thin,
        thin_mebibytes=128,
        parts=parts,
    )


def extension_suite(name: str, batch: int = 4, faulty: str = "") -> Suite:
    return Suite(name, f"extensions/{name}/test_{name}", batch=batch, faulty=faulty)


INTEGERS = ("uchar", "char", "ushort", "short", "uint", "int", "ulong", "long")
NUMBERS = (*INTEGERS, "half", "float", "double")
CONVERSIONS = tuple(
    f"{target}{saturation}{rounding}_{source}"
    for target in NUMBERS
    for source in NUMBERS
    for saturation in (("", "_sat") if target in INTEGERS else ("",))
    for rounding in ("", "_rte", "_rtp", "_rtn", "_rtz")
)
THIN_ATOMICS = "-noGlobalVariables -noGenericAddressSpace -internalIterations 100"
THIN_STREAMS = ("CL_RGBA", "CL_RG no_offsets", "CL_R no_offsets")
CHANNEL_TYPES = ("CL_UNORM_INT8", "CL_HALF_FLOAT", "CL_SIGNED_INT32")
STREAMS = "kernel_read_write/test_image_streams"
STREAM_PARTS = tuple(
    f"{access} {kind}" for access in ("read", "write", "read_write") for kind in ("float", "int", "uint")
)

SUITES = [
    Suite("computeinfo", "computeinfo/test_computeinfo", batch=5),
    Suite("api", "api/test_api", batch=10),
    Suite("basic", "basic/test_basic", quick_step=2, batch=2, faulty="bufferreadwriterect"),
    Suite("compiler", "compiler/test_compiler", batch=4, faulty="compiler_defines_for_extensions"),
    Suite("buffers", "buffers/test_buffers", quick_step=4, batch=4),
    Suite("events", "events/test_events", quick_step=2, batch=2),
    Suite("profiling", "profiling/test_profiling", quick_step=2, batch=4),
    Suite("mem_host_flags", "mem_host_flags/test_mem_host_flags", batch=3),
    Suite("multiple_device_context", "multiple_device_context/test_multiples", batch=7),
    Suite("device_partition", "device_partition/test_device_partition", batch=9),
    Suite("device_timer", "device_timer/test_device_timer"),
    Suite("svm", "SVM/test_svm", quick_step=2),
    Suite("printf", "printf/test_printf", batch=3),
    Suite("atomics", "atomics/test_atomics", quick_step=4),
    Suite(
        "c11_atomics",
        "c11_atomics/test_c11_atomics",
        quick_step=12,
        thin=THIN_ATOMICS,
        faulty_on_gpu="atomic_fetch_add",
    ),
    Suite("generic_address_space", "generic_address_space/test_generic_address_space", batch=4),
    Suite("non_uniform", "non_uniform_work_group/test_non_uniform_work_group", quick_step=4),
    Suite("workgroups", "workgroups/test_workgroups", quick_step=2),
    Suite("subgroups", "subgroups/test_subgroups", quick_step=6),
    Suite("thread_dimensions", "thread_dimensions/test_thread_dimensions", "", "quick*", 6),
    Suite("commonfns", "commonfns/test_commonfns", quick_step=3),
    Suite("geometrics", "geometrics/test_geometrics", quick_step=2),
    Suite("relationals", "relationals/test_relationals", quick_step=6),
    Suite("vectors", "vectors/test_vectors", quick_step=5),
    Suite("contractions", "contractions/test_contractions", quick_step=4, batch=4),
    Suite(
        "integer_ops",
        "integer_ops/test_integer_ops",
        "",
        "integer_* quick_* *bit* popcount unary_* vector_*",
        6,
    ),
    Suite("select", "select/test_select", "-w", quick_step=6),
    Suite("half", "half/test_half", quick_step=4, reduced=True),
    Suite("math", "math_brute_force/test_bruteforce", quick_step=8, batch=4, reduced=True),
    Suite(
        "conversions",
        "conversions/test_conversions",
        quick_step=53,
        batch=20,
        reduced=True,
        names=CONVERSIONS,
    ),
    Suite(
        "image_info",
        "images/clGetInfo/test_cl_get_info",
        quick_step=2,
        thin="CL_UNORM_INT8",
        thin_mebibytes=128,
    ),
    Suite(
        "image_methods",
        "images/kernel_image_methods/test_kernel_image_methods",
        quick_step=3,
        thin="CL_UNORM_INT8",
    ),
    *image_suites("image_nearest", STREAMS, "CL_FILTER_NEAREST", STREAM_PARTS, THIN_STREAMS),
    *image_suites("image_linear", STREAMS, "CL_FILTER_LINEAR", ("read float",), THIN_STREAMS),
    *image_suites("image_samplerless", "samplerlessReads/test_samplerless_reads"),
    *image_suites("image_copy", "clCopyImage/test_cl_copy_images"),
    *image_suites("image_fill", "clFillImage/test_cl_fill_images"),
    *image_suites("image_read_write", "clReadWriteImage/test_cl_read_write_images", thin=CHANNEL_TYPES),
    mipmap_suite("mipmap_kernels", STREAMS, "CL_FILTER_NEAREST", "CL_RG no_offsets", STREAM_PARTS),
    mipmap_suite("mipmap_copy", "clCopyImage/test_cl_copy_images", "", "CL_RG"),
    mipmap_suite("mipmap_read_write", "clReadWriteImage/test_cl_read_write_images", "", "CL_RG"),
    Suite("gl", "gl/test_gl", "", "redirect_*", 0),
    Suite("spirv_new", "spirv_new/test_spirv_new", "--spirv-binaries-path spirv_bin", batch=12),
    Suite("pipes", "pipes/test_pipes", quick_step=4, batch=4),
    Suite("device_execution", "device_execution/test_device_execution", quick_step=3),
    extension_suite("cl_khr_kernel_clock"),
    extension_suite("cl_ext_buffer_device_address"),
    extension_suite("cl_ext_cxx_for_opencl"),
    extension_suite(
        "cl_khr_semaphore",
        8,
        faulty="semaphores_negative_wait_invalid_command_queue semaphores_negative_create_invalid_operation",
    ),
    Suite(
        "cl_khr_external_semaphore",
        "extensions/cl_khr_external_semaphore/test_cl_khr_external_semaphore",
        quick_step=0,
        faulty="external_semaphores_cross_queues_io2 external_semaphores_reuse",
    ),
    Suite(
        "vulkan",
        "vulkan/test_vulkan",
        quick_step=0,
        needs_gpu=True,
        faulty="*_queue *Ctx test_consistency_external_for_[13]dimage",
    ),
    extension_suite("cl_khr_command_buffer", batch=12),
    Suite(
        "cl_khr_mutable_dispatch",
        "extensions/cl_khr_command_buffer/cl_khr_command_buffer_mutable_dispatch/"
        "test_cl_khr_mutable_dispatch",
        batch=8,
    ),
    Suite("allocations_single", "allocations/test_allocations", "single", "*", 0, alone=True),
    Suite("allocations_total", "allocations/test_allocations", "multiple", "*", 0, alone=True),
]
