/* Tests SPV_KHR_cooperative_matrix and SPV_KHR_bfloat16. Older assemblers do not know them, so their
 * instructions are written as numbers: the count of words, then the opcode. */
#include "modules.h"

#define TYPE "!0x71168 "
#define LOAD "!0x61169 "
#define STORE "!0x5116a "
#define MUL_ADD "!0x7116b "
#define LENGTH "!0x4116c "

enum {
    LANES = 32,
    LINES = 16,
    AREA = 256,
    A_AT = 1 * AREA,
    B_AT = 2 * AREA,
    C_AT = 3 * AREA,
    COUNT = 4 * AREA
};

/* The buffer holds the kernel's own results, and then A, B and C at these numbers of words. */
static struct module make_module(struct fixture *fixture, const char *globals, const char *body)
{
    return assemble_kernel(
        fixture,
        (struct parts){
            .needs = "OpCapability Float16\n OpCapability !6022\n OpCapability !5116\n OpCapability !5118\n"
                     "OpExtension \"SPV_KHR_cooperative_matrix\"\n OpExtension \"SPV_KHR_bfloat16\"",
            .globals = format_text(fixture,
                                   "%%8 = OpConstant %%uint 8\n %%16 = OpConstant %%uint 16\n"
                                   "%%32 = OpConstant %%uint 32\n %%256 = OpConstant %%uint 256\n"
                                   "%%half = OpTypeFloat 16\n %%unused = OpUndef %%uint\n %s",
                                   globals),
            .body = format_text(fixture,
                                "%%at_a = OpPtrAccessChain %%pointer %%out %%256\n"
                                "%%at_b = OpPtrAccessChain %%pointer %%at_a %%256\n"
                                "%%at_c = OpPtrAccessChain %%pointer %%at_b %%256\n OpNop\n %s",
                                body)});
}

static void *run(struct fixture *fixture, struct module module, const void *contents)
{
    cl_mem buffer = make_buffer(fixture, COUNT * sizeof(cl_uint), contents);
    RUN_KERNEL(fixture, program_kernel(fixture, build_module(fixture, module), "k"), RANGE(LANES, LANES),
               ARG(buffer));
    return read_buffer(fixture, buffer);
}

/* A is signed, and B is unsigned and column-major. Strides count the words that the pointers point to. */
static void bytes_are_multiplied_with_the_stated_signs(void **state)
{
    struct module module = make_module(
        *state,
        TYPE "%A %uchar %3 %16 %32 %0\n" TYPE "%B %uchar %3 %32 %16 %1\n" TYPE "%C %uint %3 %16 %16 %2",
        LOAD "%A %a %at_a %0 %8\n" LOAD "%B %b %at_b %1 %8\n" LOAD "%C %c %at_c %0 %16\n" MUL_ADD
             "%C %d %a %b %c !0x1d\n" STORE "%at_c %d %0 %16\n" LENGTH "%uint %result %A");
    cl_int words[COUNT], expected[AREA];
    for (size_t i = 0; i < COUNT; i++)
        words[i] = i < C_AT ? (cl_int)mrand48() : i % 2 ? INT32_MAX - (cl_int)i : (cl_int)i;
    for (size_t i = 0; i < AREA; i++) {
        int64_t sum = words[C_AT + i];
        for (size_t k = 0; k < 32; k++)
            sum += (int64_t)((int8_t *)&words[A_AT])[i / LINES * 32 + k] *
                   ((uint8_t *)&words[B_AT])[i % LINES * 32 + k];
        expected[i] = (cl_int)MIN(sum, INT32_MAX);
    }
    cl_int *results = run(*state, module, words);
    assert_elements(results + C_AT, expected, AREA);
    assert_int_equal(results[0], 16);
}

/* A is loaded as halves and converted, and B is a constant. Then C is added twice, and the first component of
 * each work-item is negated twice: once as a value, and once through a pointer. */
static void matrices_are_converted_added_and_indexed(void **state)
{
    struct module module = make_module(
        *state,
        "!0x40016 %bf !16 !0\n !0x4002b %bf %minus_3 !0xc040\n" TYPE "%H %half %3 %16 %16 %0\n" TYPE
        "%A %bf %3 %16 %16 %0\n" TYPE "%B %bf %3 %16 %16 %1\n" TYPE "%C %float %3 %16 %16 %2\n"
        "%b = OpConstantComposite %B %minus_3\n %one = OpConstant %float 1\n"
        "%to_c = OpTypePointer Function %C\n %to_float = OpTypePointer Function %float",
        LOAD "%H %h %at_a %0 %8\n %a = OpFConvert %A %h\n %variable = OpVariable %to_c Function\n"
             "%c = OpCompositeConstruct %C %one\n OpNop\n" MUL_ADD "%C %d %a %b %c !0\n"
             "%e = OpFAdd %C %d %c\n %x = OpCompositeExtract %float %e 0\n %y = OpFNegate %float %x\n"
             "%f = OpCompositeInsert %C %y %e 0\n OpStore %variable %f\n"
             "%first = OpAccessChain %to_float %variable %0\n %z = OpLoad %float %first\n"
             "%w = OpFNegate %float %z\n OpStore %first %w\n %g = OpLoad %C %variable\n OpNop\n" STORE
             "%at_c %g %1 %16\n %result = OpConvertFToS %uint %minus_3");
    cl_uint words[COUNT] = {0};
    float expected[AREA];
    for (size_t i = 0; i < AREA; i++) {
        /* Row r of A holds 2^(r - 8) * (1 + 1/1024), which rounds to the power of two. */
        cl_half component = (cl_half)((i / LINES + 7) << 10 | 1);
        memcpy((char *)&words[A_AT] + i * sizeof component, &component, sizeof component);
        expected[i] = (float)(1 << i % LINES) / 256 * -3 * LINES + 2;
    }
    cl_int *results = run(*state, module, words);
    assert_elements((float *)results + C_AT, expected, AREA);
    assert_int_equal(results[0], -3);
}

static void unsupported_matrices_are_refused(void **state)
{
    static const struct {
        const char *globals, *body, *cause;
    } cases[] = {
        {TYPE "%A %half %3 %8 %16 %0", "", "must have 16 rows and 16 columns"},
        {TYPE "%A %uchar %3 %16 %16 %1", "", "must have 32 rows and 16 columns"},
        {TYPE "%A %float %3 %16 %16 %0", "", "A and B must hold"},
        {TYPE "%A %half %2 %16 %16 %0", "", "the scope Subgroup"},
        {TYPE "%A %half %3 %16 %16 %0", LOAD "%A %a %at_a %2 %8", "the layout must be"},
        {"", LOAD "%uint %a %at_a %0 %8", "needs a cooperative matrix"},
        {TYPE "%A %half %3 %16 %16 %0", LOAD "%A %a %at_a %0 %8\n" MUL_ADD "%A %d %a %a %a !0",
         "in that order"},
        {"!0x40016 %bf !16 !0\n %x = OpUndef %bf", "%y = OpFAdd %bf %x %x", "has the wrong type"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check_not_built(
            *state,
            make_module(*state, cases[i].globals,
                        format_text(*state, "%s\n %%result = OpCopyObject %%uint %%id", cases[i].body)),
            cases[i].cause);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv,
                     ON_EACH_DEVICE_WITH(bytes_are_multiplied_with_the_stated_signs, NEEDS_MATRICES),
                     ON_EACH_DEVICE_WITH(matrices_are_converted_added_and_indexed, NEEDS_MATRICES),
                     ON_EACH_DEVICE_WITH(unsupported_matrices_are_refused, NEEDS_MATRICES));
}
