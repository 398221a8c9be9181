/* Random numbers, hashes, searches and index arithmetic. */
#include "rows.h"

#include <string.h>

enum { PHILOX_SEED = 2026, SHA_ROUNDS = 64, SHA_WORDS = 8, TABLE_SIZE = 50000, TABLE_STEP = 85000 };
enum { SPLITMIX_DRAWS = 64, VIEW_ROWS = 60, VIEW_LENGTH = 300, VIEW_PITCH = 320 };

static double expect_philox(const struct job *job, size_t i)
{
    cl_uint counter[4] = {i / 4};

    (void)job;
    for (cl_uint round = 0; round < 10; round++) {
        uint64_t low = 0xD2511F53ULL * counter[0], high = 0xCD9E8D57ULL * counter[2];
        counter[0] = high >> 32 ^ counter[1] ^ (PHILOX_SEED + round * 0x9E3779B9U);
        counter[1] = high;
        counter[2] = low >> 32 ^ counter[3] ^ round * 0xBB67AE85U;
        counter[3] = low;
    }
    return counter[i % 4];
}

static void philox(struct job *job)
{
    int n = job_size(job, 256, 1 << 20, 1 << 23);
    cl_mem out = output_buffer(job, ELEMENT_UINT, 4 * n, expect_philox);

    LAUNCH(job, RANGE_1D(n, 256), ARG(out), ARG(PHILOX_SEED));
    job->work.bytes = 16.0 * n;
}

static cl_uint rotate_right(cl_uint x, int count)
{
    return x >> count | x << (32 - count);
}

static double expect_sha256(const struct job *job, size_t index)
{
    const cl_uint *constants = job->inputs[1], *initial = constants + SHA_ROUNDS;
    cl_uint words[SHA_ROUNDS], state[SHA_WORDS];

    memcpy(words, (const cl_uint *)job->inputs[0] + index / SHA_WORDS * 16, 16 * sizeof *words);
    for (int i = 16; i < SHA_ROUNDS; i++) {
        cl_uint x = words[i - 15], y = words[i - 2];
        words[i] = words[i - 16] + words[i - 7] + (rotate_right(x, 7) ^ rotate_right(x, 18) ^ x >> 3) +
                   (rotate_right(y, 17) ^ rotate_right(y, 19) ^ y >> 10);
    }
    memcpy(state, initial, sizeof state);
    for (int i = 0; i < SHA_ROUNDS; i++) {
        cl_uint a = state[0], e = state[4];
        cl_uint choice = (e & state[5]) ^ (~e & state[6]);
        cl_uint majority = (a & state[1]) ^ (a & state[2]) ^ (state[1] & state[2]);
        cl_uint sum = state[7] + choice + constants[i] + words[i] +
                      (rotate_right(e, 6) ^ rotate_right(e, 11) ^ rotate_right(e, 25));
        memmove(state + 1, state, sizeof state - sizeof *state);
        state[4] += sum;
        state[0] = sum + majority + (rotate_right(a, 2) ^ rotate_right(a, 13) ^ rotate_right(a, 22));
    }
    return initial[index % SHA_WORDS] + state[index % SHA_WORDS];
}

/* Computes the constants of SHA-256, which are the fractional parts of the cube roots and square roots of the
 * first primes. */
static void fill_sha256_constants(cl_uint *constants)
{
    for (int count = 0, candidate = 2; count < SHA_ROUNDS; candidate++) {
        int divisor = 2;
        while (candidate % divisor)
            divisor++;
        if (divisor < candidate)
            continue;
        if (count < SHA_WORDS)
            constants[SHA_ROUNDS + count] = (cl_uint)ldexp(fmod(sqrt(candidate), 1), 32);
        constants[count++] = (cl_uint)ldexp(fmod(cbrt(candidate), 1), 32);
    }
}

static void sha256(struct job *job)
{
    static cl_uint constants[SHA_ROUNDS + SHA_WORDS];
    int n = job_size(job, 128, 1 << 17, 1 << 21);

    fill_sha256_constants(constants);
    cl_mem blocks = input_random(job, ELEMENT_UINT, 16 * n);
    cl_mem constant_buffer = input_from(job, constants, sizeof constants);
    cl_mem digests = output_buffer(job, ELEMENT_UINT, SHA_WORDS * n, expect_sha256);
    LAUNCH(job, RANGE_1D(n, 64), ARG(blocks), ARG(constant_buffer), ARG(digests));
    job->work.bytes = 96.0 * n;
}

static void swap_bytes(cl_uchar *a, cl_uchar *b)
{
    cl_uchar kept = *a;

    *a = *b;
    *b = kept;
}

static double expect_rc4(const struct job *job, size_t index)
{
    const cl_uchar *key = (const cl_uchar *)job->inputs[0] + 4 * index;
    cl_uchar table[256];
    cl_uint stream = 0;

    for (int i = 0; i < 256; i++)
        table[i] = i;
    for (int i = 0, j = 0; i < 256; i++) {
        j = (j + table[i] + key[i % 4]) % 256;
        swap_bytes(&table[i], &table[j]);
    }
    for (int i = 1, j = 0; i <= 4; i++) {
        j = (j + table[i]) % 256;
        swap_bytes(&table[i], &table[j]);
        stream = stream * 256 + table[(table[i] + table[j]) % 256];
    }
    return stream;
}

static void rc4(struct job *job)
{
    int n = job_size(job, 128, 1 << 14, 1 << 19);
    cl_mem keys = input_random(job, ELEMENT_UINT, n), out = output_buffer(job, ELEMENT_UINT, n, expect_rc4);

    LAUNCH(job, RANGE_1D(n, 64), ARG(keys), ARG(out));
}

static double expect_position(const struct job *job, size_t i)
{
    const cl_uint *table = job->inputs[0], key = ((const cl_uint *)job->inputs[1])[i];
    cl_uint slot = key / TABLE_STEP;

    return slot >= TABLE_SIZE ? TABLE_SIZE : slot + (table[slot] < key);
}

static void binary_search(struct job *job)
{
    static cl_uint sorted[TABLE_SIZE];
    int n = job_size(job, 1000, 250000, 16000000);

    for (cl_uint i = 0; i < TABLE_SIZE; i++)
        sorted[i] = i * TABLE_STEP + random_word(i) % TABLE_STEP;
    cl_mem table = input_from(job, sorted, sizeof sorted), keys = input_random(job, ELEMENT_UINT, n);
    cl_mem out = output_buffer(job, ELEMENT_UINT, n, expect_position);
    LAUNCH(job, RANGE_1D(n, 0), ARG(table), ARG(keys), ARG(out), ARG(TABLE_SIZE));
    job->work.bytes = 8.0 * n;
}

static cl_uint euclid(cl_uint a, cl_uint b)
{
    return b ? euclid(b, a % b) : a;
}

static double expect_divisor(const struct job *job, size_t i)
{
    return euclid(((const cl_uint *)job->inputs[0])[i], ((const cl_uint *)job->inputs[1])[i]);
}

static void greatest_divisor(struct job *job)
{
    int n = job_size(job, 1000, 250000, 16000000);
    cl_mem first = input_random(job, ELEMENT_UINT, n), second = input_random(job, ELEMENT_UINT, n);
    cl_mem out = output_buffer(job, ELEMENT_UINT, n, expect_divisor);

    LAUNCH(job, RANGE_1D(n, 61), ARG(first), ARG(second), ARG(out), ARG(n));
    job->work.bytes = 12.0 * n;
}

static double expect_splitmix(const struct job *job, size_t i)
{
    uint64_t state = (uint64_t)i << 32;
    int hits = 0;

    (void)job;
    for (int draw = 0; draw < SPLITMIX_DRAWS; draw++) {
        uint64_t bits = state += 0x9E3779B97F4A7C15;
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
        hits += (float)(bits ^ bits >> 31) * 0x1p-64F < 0.3F;
    }
    return hits;
}

static void splitmix(struct job *job)
{
    int n = job_size(job, 256, 1 << 18, 1 << 22);
    cl_mem out = output_buffer(job, ELEMENT_UINT, n, expect_splitmix);

    LAUNCH(job, RANGE_1D(n, 256), ARG(out), ARG((int)SPLITMIX_DRAWS));
}

static double expect_view(const struct job *job, size_t i)
{
    const float *whole = job->inputs[0], *offsets = job->inputs[1];
    size_t row = i / VIEW_LENGTH;

    return whole[row * VIEW_PITCH + i % VIEW_LENGTH] + offsets[row / VIEW_ROWS];
}

/* Adds a number for each plane to a slice of an array of three dimensions. */
static void strided_views(struct job *job)
{
    int planes = job_size(job, 2, 64, 1024), n = planes * VIEW_ROWS * VIEW_LENGTH;
    const cl_long views[] = {
        planes, VIEW_ROWS, VIEW_LENGTH, (cl_long)VIEW_ROWS * VIEW_PITCH, VIEW_PITCH, 1, 1, 0, 0};
    cl_mem whole = input_random(job, ELEMENT_FLOAT, planes * VIEW_ROWS * VIEW_PITCH);
    cl_mem offsets = input_random(job, ELEMENT_FLOAT, planes);
    cl_mem shape = input_from(job, memcpy(job_memory(job, sizeof views), views, sizeof views), sizeof views);
    cl_mem out = output_buffer(job, ELEMENT_FLOAT, n, expect_view);

    LAUNCH(job, RANGE_1D(n, 128), ARG(whole), ARG(offsets), ARG(out), ARG(shape), ARG(3), ARG((cl_long)n));
    job->work.bytes = 8.0 * n;
}

const struct row integer_rows[] = {
    {"philox", philox},
    {"sha256", sha256},
    {"rc4", rc4},
    {"binary_search", binary_search},
    {"greatest_divisor", greatest_divisor},
    {"splitmix", splitmix},
    {"strided_views", strided_views},
    {0},
};
