# Unit tests of the code that back ends share.
set(common ${PROJECT_SOURCE_DIR}/devices/common)
weft_test(devices_allocation_cache allocation_cache.c ${common}/allocation_cache.c)
weft_test(devices_staged_copy staged_copy.c
    ${common}/host_copy.c ${common}/region.c ${common}/staged_copy.c ${common}/streaming.c)
weft_test(devices_suballocator suballocator.c ${common}/suballocator.c)
foreach(name allocation_cache staged_copy suballocator)
    target_link_libraries(devices_${name} PRIVATE weft_base)
endforeach()
