# Every file AREA/NAME.c below tests/ becomes the program build/tests/AREA_NAME, a client of the ICD loader. A folder
# that has its own CMakeLists.txt is built by that instead. AREA/data/ is copied to build/tests/data/AREA.
find_package(cmocka REQUIRED)
find_package(Threads REQUIRED)

# A cross build runs its programs through the script BUILD/emulator. Scripts find it in TEST_EMULATOR.
set(slowdown 1)
if(CMAKE_CROSSCOMPILING)
    set(slowdown 20) # Time limits are this many times as long.
    set(emulator ${CMAKE_CROSSCOMPILING_EMULATOR})
    configure_file(support/emulator.in ${emulator} @ONLY)
    file(WRITE ${PROJECT_BINARY_DIR}/CTestCustom.cmake "set(ENV{TEST_EMULATOR} [[${emulator}]])\n")
endif()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/src)
if(WEFT_PORTABLE)
    target_compile_options(test_support PUBLIC -Wno-deprecated-declarations) # conda-forge's cmocka 2 deprecates some macros.
endif()
# Two values of WEFT_CPU_ISA, for the tests that repeat on the processors with fewer instructions.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
    set(older_isa neon)
    set(oldest_isa armv8)
else()
    set(older_isa avx2)
    set(oldest_isa sse2)
endif()
target_compile_definitions(test_support PUBLIC SLOWDOWN=${slowdown}
    OLDER_ISA="WEFT_CPU_ISA=${older_isa}" OLDEST_ISA="WEFT_CPU_ISA=${oldest_isa}")
target_link_libraries(test_support PUBLIC cmocka OpenCL Threads::Threads m ${CMAKE_DL_LIBS})

# The CPU cases of ON_EACH_DEVICE tests save their sources in this folder, and cuda_ptx compiles those for the GPU.
set(kernel_folder ${PROJECT_BINARY_DIR}/tests/kernels)
add_test(NAME clear_kernel_folder COMMAND ${CMAKE_COMMAND} -E rm -rf ${kernel_folder})
set_tests_properties(clear_kernel_folder PROPERTIES FIXTURES_SETUP empty_kernel_folder)

# Registers the CTest test `name`, which runs the cases of `program` that match `pattern`. Any further arguments
# are properties of the test.
function(weft_test_cases name program pattern)
    add_test(NAME ${name} COMMAND ${program} ${pattern})
    math(EXPR seconds "600 * ${slowdown}")
    set_tests_properties(${name} PROPERTIES TIMEOUT ${seconds} ${ARGN})
endfunction()

set(WEFT_LAVAPIPE ${PROJECT_BINARY_DIR}/lavapipe CACHE PATH "Where scripts/prerequisites.sh has installed lavapipe")
set(on_lavapipe ${PROJECT_BINARY_DIR}/tests/on_lavapipe)

# These tests take too long on lavapipe for every run. `ctest -C Full` includes them.
set(slow_on_lavapipe examples_results.vulkan generated_kernels.vulkan_minimal maths_accuracy.vulkan
    simd_budgets.vulkan stress_endurance.vulkan stress_process.vulkan)

# Registers the test `name`, which runs a command, or a test program, on lavapipe in the given pose. The
# sanitizers leave it out: most of its time is spent in lavapipe and the validation layer, which are not instrumented.
function(weft_test_on_lavapipe name pose command)
    if(NOT vulkan IN_LIST WEFT_ENABLED_BACKENDS OR CMAKE_CROSSCOMPILING)
        return()
    endif()
    if(TARGET ${command})
        set(command $<TARGET_FILE:${command}>)
    endif()
    if(name IN_LIST slow_on_lavapipe)
        set(only_in CONFIGURATIONS Full)
    endif()
    add_test(NAME ${name} COMMAND ${on_lavapipe} ${pose} ${command} ${ARGN} ${only_in})
    set_tests_properties(${name} PROPERTIES TIMEOUT 1200 SKIP_RETURN_CODE 77 LABELS "lavapipe;no_sanitizer")
endfunction()

function(weft_test_program name)
    add_executable(${name} ${ARGN})
    target_link_libraries(${name} PRIVATE test_support)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endfunction()

# Builds a test program from the sources that follow `name`. Its cases are registered by kind, as NAME.cpu,
# NAME.gpu and NAME.host, so that CTest reports the GPU's cases as skipped on a machine without one.
# NAME.vulkan runs the GPU's cases on lavapipe, which poses as a discrete GPU. The first source is read to see which kinds it has.
function(weft_test name main_source)
    weft_test_program(${name} ${main_source} ${ARGN})

    file(READ ${main_source} text)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${main_source})
    if(text MATCHES "ON_(CPU|EACH_DEVICE|EACH_DEVICE_WITH)[(]")
        weft_test_cases(${name}.cpu ${name} "*(cpu)" SKIP_RETURN_CODE 77 ENVIRONMENT TEST_KERNELS=${kernel_folder}
            FIXTURES_REQUIRED empty_kernel_folder FIXTURES_SETUP test_kernels)
    endif()
    if(text MATCHES "ON_(GPU|GPU_WITH|EACH_DEVICE|EACH_DEVICE_WITH)[(]")
        weft_test_cases(${name}.gpu ${name} "*(gpu)" SKIP_RETURN_CODE 77)
    endif()
    if(text MATCHES "ON_(GPU|GPU_WITH|EACH_DEVICE|EACH_DEVICE_WITH)[(]" AND NOT name MATCHES "^cuda_")
        weft_test_on_lavapipe(${name}.vulkan discrete ${name} "*(gpu)")
    endif()
    if(text MATCHES "ON_HOST[(]")
        weft_test_cases(${name}.host ${name} "*(host)" SKIP_RETURN_CODE 77)
    endif()
endfunction()

# Labels the tests of programs that the calling CMakeLists.txt has registered. scripts/sanitize.sh selects by:
#   thread_sanitizer     The test also runs under the thread sanitizer. The target thread_sanitizer_tests builds it.
#   no_sanitizer         The test cannot run under any sanitizer.
#   slow_with_sanitizer  The test runs under the address sanitizer only if it is asked for by name.
#   no_leak_check        The test runs under the address sanitizer, but without its leak checker.
#   no_emulator          The test cannot run under QEMU, so `make test-aarch64` leaves it out.
add_custom_target(thread_sanitizer_tests)
function(weft_label label)
    foreach(program IN LISTS ARGN)
        foreach(test IN ITEMS ${program} ${program}.cpu ${program}.gpu ${program}.host)
            if(TEST ${test})
                set_property(TEST ${test} APPEND PROPERTY LABELS ${label})
            endif()
        endforeach()
        if(label STREQUAL thread_sanitizer)
            add_dependencies(thread_sanitizer_tests ${program})
        endif()
    endforeach()
endfunction()

file(GLOB_RECURSE data_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
list(FILTER data_files INCLUDE REGEX /data/)
foreach(file IN LISTS data_files)
    string(REGEX MATCH "([^/]+)/data/(.*)" match ${file})
    configure_file(${file} data/${CMAKE_MATCH_1}/${CMAKE_MATCH_2} COPYONLY)
endforeach()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
list(FILTER sources EXCLUDE REGEX "^support/")
foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME area)
    cmake_path(GET source STEM name)
    # A CMakeLists.txt also covers the folders directly below it, such as devices/cuda/mock.
    set(folder ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
    cmake_path(GET folder PARENT_PATH parent)
    if(NOT EXISTS ${folder}/CMakeLists.txt
            AND (parent STREQUAL CMAKE_CURRENT_SOURCE_DIR OR NOT EXISTS ${parent}/CMakeLists.txt))
        weft_test(${area}_${name} ${source})
    endif()
endforeach()

set(WEFT_TEST_PYTHON /usr/bin/python3 CACHE FILEPATH "A Python that has PyOpenCL")
target_compile_definitions(examples_results PRIVATE PYTHON="${WEFT_TEST_PYTHON}")

weft_label(thread_sanitizer api_buffers api_capabilities api_command_buffers api_devices api_events api_pointers
    api_semaphores api_settings api_several_devices stress_graphs)
# These tests start programs that were built without the sanitizer, or replace malloc.
weft_label(no_sanitizer api_clinfo examples_results stress_allocations)
weft_label(slow_with_sanitizer maths_accuracy)
# The leak checker cannot work under gdb or after a fork, and a build that is stopped at a limit does leak. The
# sanitizer's quarantine of freed memory would count as growth in stress_endurance.
weft_label(no_leak_check api_limits checks_debugger stress_endurance stress_process)
# These tests load the driver into programs of the system: clinfo, gdb and Python.
weft_label(no_emulator api_clinfo checks_debugger examples_results)
# QEMU aborts when the child of a fork starts a thread while its parent had others.
weft_label(no_emulator stress_fork)

file(GLOB_RECURSE build_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CMakeLists.txt)
list(REMOVE_ITEM build_files CMakeLists.txt)
foreach(build_file IN LISTS build_files)
    cmake_path(GET build_file PARENT_PATH folder)
    add_subdirectory(${folder})
endforeach()
