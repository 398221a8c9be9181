/* Reads the argument block from push constants. Only the words that the code uses are pushed. What does not
 * fit, and what is read through a computed address, comes from a copy of the block in device memory.
 *
 * vulkan_read_header runs before the optimiser, which could otherwise choose between fields of the header by
 * their addresses. The copy in memory does not have the fields that differ between sub-ranges.
 *
 *     %n = load i32, ptr (%block + 184)    =>    %n = call i32 @vulkan.pushed(i32 2) */
#include "compiler/passes/block.h"
#include "compiler/targets/vulkan/vulkan.h"

/* i32 (i32 word) reads the argument block. */
#define BLOCK_WORD "vulkan.block"

enum { WORD_SIZE = sizeof(uint32_t), ADDRESS_WORDS = 2 };
enum { PUSHABLE_WORDS = 64 * COUNT_OF(((struct vulkan_facts *)NULL)->pushed_words) };

static LLVMValueRef read_word(struct vulkan *vulkan, uint32_t word)
{
    LLVMValueRef number = vulkan_u32(vulkan, word);
    return vulkan_call(vulkan, BLOCK_WORD, true, vulkan->i32, &number, 1);
}

static LLVMValueRef read_words(struct vulkan *vulkan, LLVMTypeRef type, uint32_t offset)
{
    LLVMBuilderRef builder = vulkan->builder;
    unsigned size = LLVMStoreSizeOfType(vulkan->layout, type), skipped = offset % WORD_SIZE;
    unsigned count = divide_up(skipped + size, WORD_SIZE);
    LLVMValueRef words = LLVMGetPoison(LLVMVectorType(vulkan->i32, count));
    for (unsigned i = 0; i < count; i++)
        words = LLVMBuildInsertElement(builder, words, read_word(vulkan, offset / WORD_SIZE + i),
                                       vulkan_u32(vulkan, i), "");
    if (size != count * WORD_SIZE) {
        words = LLVMBuildBitCast(builder, words, vulkan_integer_type(vulkan, 32 * count), "");
        words = LLVMBuildLShr(builder, words, constant_like(words, 8 * skipped), "");
        words = LLVMBuildTrunc(builder, words, vulkan_integer_type(vulkan, 8 * size), "");
    }
    return vulkan_reinterpret(vulkan, words, type);
}

/* Returns the word that holds an integer whose known range fits 32 bits, with that range; otherwise NULL. */
static LLVMValueRef read_small_field(struct vulkan *vulkan, LLVMValueRef load, uint32_t offset)
{
    LLVMValueRef range = LLVMGetMetadata(load, ir_metadata_kind(load, "range"));
    if (!range || offset % WORD_SIZE || LLVMGetIntTypeWidth(LLVMTypeOf(load)) < 32)
        return NULL;
    uint64_t start = LLVMConstIntGetZExtValue(LLVMGetOperand(range, 0));
    uint64_t end = LLVMConstIntGetZExtValue(LLVMGetOperand(range, 1));
    if (start >= end || end > UINT32_MAX)
        return NULL;
    LLVMValueRef word = read_word(vulkan, offset / WORD_SIZE);
    LLVMAddCallSiteAttribute(
        word, LLVMAttributeReturnIndex,
        LLVMCreateConstantRangeAttribute(vulkan->job->context, ir_attribute_kind("range"), 32, &start, &end));
    return LLVMBuildZExt(vulkan->builder, word, LLVMTypeOf(load), "");
}

/* Replaces the entry's loads from fixed places below the offset `end`. */
static void replace_loads(struct vulkan *vulkan, uint32_t end)
{
    FOR_EACH_BLOCK (block, vulkan->entry)
        FOR_EACH_INSTRUCTION (load, block) {
            uint32_t offset = 0;
            if (!block_is_load(load, &offset) || offset >= end)
                continue;
            LLVMPositionBuilderBefore(vulkan->builder, load);
            LLVMValueRef small = read_small_field(vulkan, load, offset);
            ir_replace(load, small ? small : read_words(vulkan, LLVMTypeOf(load), offset));
        }
}

void vulkan_read_header(struct vulkan *vulkan)
{
    /* The fields that follow are addresses, which LLVM should see as plain loads. */
    replace_loads(vulkan, offsetof(struct launch_header, printf_buffer));
}

/* ---- Choosing the push constants ---- */

static bool is_block_word(LLVMValueRef instruction)
{
    return ir_calls(instruction, BLOCK_WORD);
}

static uint32_t word_of(LLVMValueRef call)
{
    return LLVMConstIntGetZExtValue(LLVMGetOperand(call, 0));
}

static bool differs_between_sub_ranges(uint32_t word)
{
    return word >= offsetof(struct launch_header, sub_range_first_group) / WORD_SIZE &&
           word < offsetof(struct launch_header, enqueued_local_size) / WORD_SIZE;
}

/* Deletes the unused computations of addresses in the block, and the unused words. */
static void delete_unused(struct vulkan *vulkan)
{
    ir_run_passes(vulkan->job->ir, vulkan->job->machine, "function(instsimplify,adce)", vulkan->job->log);
}

/* Fills in pushed_words and reads_block. `room` counts the words of push constants that are left. */
static void choose_words(struct vulkan *vulkan, value_list reads, unsigned room)
{
    struct vulkan_facts *facts = vulkan->facts;
    uint32_t block_words = divide_up(vulkan->job->kernel->block_size, WORD_SIZE);
    bool is_used[PUSHABLE_WORDS] = {0};
    unsigned used = 0;
    facts->reads_block = LLVMGetFirstUse(LLVMGetParam(vulkan->entry, 0)) != NULL;
    for (size_t i = 0; i < reads.count; i++) {
        uint32_t word = word_of(reads.items[i]);
        if (word >= MIN(PUSHABLE_WORDS, block_words)) {
            facts->reads_block |= word < block_words;
            continue;
        }
        used += !is_used[word];
        is_used[word] = true;
    }
    facts->reads_block |= used > room;
    room -= facts->reads_block ? ADDRESS_WORDS : 0;
    for (unsigned round = 0; round < 2; round++)
        for (uint32_t word = 0; word < PUSHABLE_WORDS && room; word++)
            if (is_used[word] && differs_between_sub_ranges(word) == (round == 0)) {
                facts->pushed_words[word / 64] |= 1ULL << word % 64;
                room--;
            }
}

static unsigned count_pushed_below(const struct vulkan_facts *facts, uint32_t end)
{
    unsigned count = 0;
    for (uint32_t word = 0; word < end; word += 64)
        count += __builtin_popcountll(facts->pushed_words[word / 64] << (64 - MIN(end - word, 64)));
    return count;
}

static LLVMValueRef block_in_memory(struct vulkan *vulkan, unsigned address_word)
{
    return LLVMBuildIntToPtr(vulkan->builder, vulkan_pushed_address(vulkan, address_word),
                             vulkan_pointer_type(vulkan, SPACE_CONSTANT), "");
}

/* `address_word` is the first word of the push constants after the address of the constant data. */
static LLVMValueRef lower_word(struct vulkan *vulkan, uint32_t word, unsigned address_word)
{
    const struct vulkan_facts *facts = vulkan->facts;
    if (word * WORD_SIZE >= vulkan->job->kernel->block_size)
        return vulkan_u32(vulkan, 0);
    if (word < PUSHABLE_WORDS && facts->pushed_words[word / 64] >> word % 64 & 1) {
        LLVMValueRef number = vulkan_u32(vulkan, address_word + (facts->reads_block ? ADDRESS_WORDS : 0) +
                                                     count_pushed_below(facts, word));
        return vulkan_call(vulkan, VULKAN_PUSHED, true, vulkan->i32, &number, 1);
    }
    LLVMValueRef address =
        vulkan_advance(vulkan, block_in_memory(vulkan, address_word), vulkan_u64(vulkan, word * WORD_SIZE));
    LLVMValueRef load = LLVMBuildLoad2(vulkan->builder, vulkan->i32, address, "");
    LLVMSetAlignment(load, alignment_at(COMPILER_BLOCK_ALIGNMENT, word * WORD_SIZE));
    return load;
}

void vulkan_push_arguments(struct vulkan *vulkan)
{
    const struct vulkan_facts *facts = vulkan->facts;
    replace_loads(vulkan, vulkan->job->kernel->block_size);
    delete_unused(vulkan);

    unsigned address_word = facts->constants_size ? ADDRESS_WORDS : 0;
    value_list reads = vulkan_find(vulkan, is_block_word);
    choose_words(vulkan, reads, vulkan->processor.push_size / WORD_SIZE - address_word);
    vulkan->pushed_size = WORD_SIZE * (address_word + (facts->reads_block ? ADDRESS_WORDS : 0) +
                                       count_pushed_below(facts, PUSHABLE_WORDS));
    for (size_t i = 0; i < reads.count; i++) {
        LLVMPositionBuilderBefore(vulkan->builder, reads.items[i]);
        ir_replace(reads.items[i], lower_word(vulkan, word_of(reads.items[i]), address_word));
    }

    LLVMValueRef block = LLVMGetParam(vulkan->entry, 0);
    if (!LLVMGetFirstUse(block))
        return;
    LLVMPositionBuilderBefore(vulkan->builder, ir_body_start(vulkan->entry));
    LLVMReplaceAllUsesWith(block,
                           LLVMBuildAddrSpaceCast(vulkan->builder, block_in_memory(vulkan, address_word),
                                                  LLVMTypeOf(block), ""));
}
