foreach(name code_memory enqueue host scheduling threads transfers variants)
    weft_test(cpu_${name} ${name}.c)
endforeach()
weft_test(cpu_cgroup cgroup.c ${PROJECT_SOURCE_DIR}/devices/cpu/cgroup.c)
target_include_directories(cpu_cgroup PRIVATE ${PROJECT_SOURCE_DIR})
weft_test(cpu_identity identity.c ${PROJECT_SOURCE_DIR}/devices/cpu/identity.c)
target_include_directories(cpu_identity PRIVATE ${PROJECT_SOURCE_DIR})

set(pool_sources ../common/allocation_cache.c memory.c topology.c
    threads/team.c threads/thread_pool.c threads/worker_scratch.c threads/worker_slot.c)
list(TRANSFORM pool_sources PREPEND ${PROJECT_SOURCE_DIR}/devices/cpu/)
foreach(name placement thread_pool)
    weft_test(cpu_${name} ${name}.c ${pool_sources})
    target_link_libraries(cpu_${name} PRIVATE weft_base)
endforeach()
target_link_options(cpu_thread_pool PRIVATE LINKER:--wrap=pthread_mutex_unlock LINKER:--wrap=pthread_mutex_destroy)

foreach(name simulation team)
    weft_test(cpu_${name} ${name}.c ${PROJECT_SOURCE_DIR}/devices/cpu/threads/team.c)
    target_link_libraries(cpu_${name} PRIVATE weft_base)
    target_compile_options(cpu_${name} PRIVATE -include ${CMAKE_CURRENT_SOURCE_DIR}/atomic_hook.h)
endforeach()

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    weft_test(cpu_gathers gathers.c ${PROJECT_SOURCE_DIR}/compiler/targets/x86/gathers.c)
    target_link_libraries(cpu_gathers PRIVATE weft_base)
endif()

weft_label(thread_sanitizer cpu_enqueue cpu_placement cpu_team cpu_thread_pool cpu_threads cpu_variants)
weft_label(no_sanitizer cpu_simulation) # It switches between stacks of its own.
weft_label(no_leak_check cpu_scheduling) # It measures the memory that the process holds.
weft_label(no_emulator cpu_code_memory) # It would read QEMU's own mappings.
