weft_test(base_mutex mutex.c)
target_link_libraries(base_mutex PRIVATE weft_base)
weft_label(thread_sanitizer base_mutex)
