# A model checker runs the thread pool's own sources under the C11 memory model; see model.h. They are compiled for
# the thread sanitizer, whose calls the checker answers in place of that runtime.
set(checked threads/team.c threads/thread_pool.c threads/worker_scratch.c threads/worker_slot.c ../../src/base/mutex.c)
list(TRANSFORM checked PREPEND ${PROJECT_SOURCE_DIR}/devices/cpu/)
set_source_files_properties(${checked} scenarios.c PROPERTIES
    COMPILE_OPTIONS "-fsanitize=thread;-include;${CMAKE_CURRENT_SOURCE_DIR}/thread_locals.h")

add_executable(cpu_weak_memory main.c memory.c scenarios.c scheduler.c system.c ${checked}
    ${PROJECT_SOURCE_DIR}/devices/cpu/topology.c)
target_include_directories(cpu_weak_memory PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
target_compile_options(cpu_weak_memory PRIVATE -fno-sanitize=all)
target_link_libraries(cpu_weak_memory PRIVATE m)
target_link_options(cpu_weak_memory PRIVATE -fno-sanitize=all LINKER:--gc-sections)
foreach(function IN ITEMS aligned_alloc free pthread_mutex_lock pthread_mutex_unlock sched_yield)
    target_link_options(cpu_weak_memory PRIVATE LINKER:--wrap=${function})
endforeach()
set_target_properties(cpu_weak_memory PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_test(NAME cpu_weak_memory COMMAND cpu_weak_memory)
weft_label(no_sanitizer cpu_weak_memory)
