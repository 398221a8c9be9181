# The tuner's policy is tested on made-up times, with no device and no compiler.
set(sources autotune.c trial.c tuning_round.c value_profile.c ../common/range.c)
list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/devices/variants/)
weft_test(variants_policy policy.c ${sources})
target_link_libraries(variants_policy PRIVATE weft_base)
