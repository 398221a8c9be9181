foreach(name code_memory enqueue scheduling threads transfers variants)
    weft_test(cpu_${name} ${name}.c)
endforeach()
weft_test(cpu_cgroup cgroup.c ${PROJECT_SOURCE_DIR}/devices/cpu/cgroup.c)
target_include_directories(cpu_cgroup PRIVATE ${PROJECT_SOURCE_DIR})

set(pool_sources ../common/allocation_cache.c memory.c
    threads/team.c threads/thread_pool.c threads/worker_scratch.c threads/worker_slot.c)
list(TRANSFORM pool_sources PREPEND ${PROJECT_SOURCE_DIR}/devices/cpu/)
foreach(name team thread_pool)
    weft_test(cpu_${name} ${name}.c ${pool_sources})
    target_link_libraries(cpu_${name} PRIVATE weft_base)
endforeach()
target_link_options(cpu_thread_pool PRIVATE LINKER:--wrap=pthread_mutex_unlock LINKER:--wrap=pthread_mutex_destroy)

# cpu_team is left out: it faults inside an atomic operation, and hangs under the thread sanitizer.
weft_label(thread_sanitizer cpu_enqueue cpu_thread_pool cpu_threads cpu_variants)
weft_label(no_leak_check cpu_scheduling) # It measures the memory that the process holds.
