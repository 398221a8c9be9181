/* vload and vstore in all their forms. */
#include "compiler/builtins/overloads.h"

/* loose_Tn is a vector type that needs only the alignment of its elements. */
#define DECLARE_LOOSE(N, T) typedef T##N __attribute__((aligned(sizeof(T)))) loose_##T##N;
FOR_EACH_SCALAR(AT_EACH_VECTOR_WIDTH, DECLARE_LOOSE)

/* A vector of three is accessed element by element, because its type has the size of four. */
#define LOAD(space, N, T)                                           \
    OVERLOAD T##N vload##N(size_t offset, const space T *pointer)   \
    {                                                               \
        return *(const space loose_##T##N *)(pointer + offset * N); \
    }
#define LOAD_THREE(space, T)                                    \
    OVERLOAD T##3 vload3(size_t offset, const space T *pointer) \
    {                                                           \
        pointer += offset * 3;                                  \
        return (T##3)(pointer[0], pointer[1], pointer[2]);      \
    }
#define STORE(space, N, T)                                               \
    OVERLOAD void vstore##N(T##N value, size_t offset, space T *pointer) \
    {                                                                    \
        *(space loose_##T##N *)(pointer + offset * N) = value;           \
    }
#define STORE_THREE(space, T)                                          \
    OVERLOAD void vstore3(T##3 value, size_t offset, space T *pointer) \
    {                                                                  \
        pointer += offset * 3;                                         \
        pointer[0] = value.x;                                          \
        pointer[1] = value.y;                                          \
        pointer[2] = value.z;                                          \
    }
#define ALL_WIDTHS(space, M, T) \
    M(space, 2, T) M##_THREE(space, T) M(space, 4, T) M(space, 8, T) M(space, 16, T)
#define LOADS_AND_STORES(T) \
    FOR_EACH_READABLE_SPACE(ALL_WIDTHS, LOAD, T) FOR_EACH_WRITABLE_SPACE(ALL_WIDTHS, STORE, T)
FOR_EACH_SCALAR(LOADS_AND_STORES)

/* ---- Halves in memory, floats or doubles in registers ---- */

#define LOAD_HALVES(N, space)                                                  \
    OVERLOAD float##N vload_half##N(size_t offset, const space half *pointer)  \
    {                                                                          \
        return CAST(float, N, vload##N(offset, pointer));                      \
    }                                                                          \
    OVERLOAD float##N vloada_half##N(size_t offset, const space half *pointer) \
    {                                                                          \
        return CAST(float, N, ((const space half##N *)pointer)[offset]);       \
    }
#define HALF_LOADS(space)                                         \
    DEFINE_2(float, vload_half, size_t, const space half *, y[x]) \
    FOR_EACH_VECTOR_WIDTH(LOAD_HALVES, space)
FOR_EACH_READABLE_SPACE(HALF_LOADS)

#define STORE_HALVES(N, space, T, mode)                                                 \
    OVERLOAD void vstore_half##N##mode(T##N value, size_t offset, space half *pointer)  \
    {                                                                                   \
        vstore##N(convert_half##N##mode(value), offset, pointer);                       \
    }                                                                                   \
    OVERLOAD void vstorea_half##N##mode(T##N value, size_t offset, space half *pointer) \
    {                                                                                   \
        if (N == 3)                                                                     \
            vstore##N(convert_half##N##mode(value), 0, pointer + offset * 4);           \
        else                                                                            \
            ((space half##N *)pointer)[offset] = convert_half##N##mode(value);          \
    }
#define HALF_STORES(mode, space, T)                                              \
    OVERLOAD void vstore_half##mode(T value, size_t offset, space half *pointer) \
    {                                                                            \
        pointer[offset] = convert_half##mode(value);                             \
    }                                                                            \
    FOR_EACH_VECTOR_WIDTH(STORE_HALVES, space, T, mode)
#define HALF_STORES_OF(space, T) FOR_EACH_ROUNDING(HALF_STORES, space, T)
FOR_EACH_WRITABLE_SPACE(HALF_STORES_OF, float)
FOR_EACH_WRITABLE_SPACE(HALF_STORES_OF, double)
