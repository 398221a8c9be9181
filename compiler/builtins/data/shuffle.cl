/* shuffle and shuffle2. With a constant mask they fold into one permutation. */
#include "compiler/builtins/overloads.h"

#define FROM_ONE(i, M) x[y[i] & (M - 1)]
#define FROM_TWO(i, M) (z[i] & M ? y : x)[z[i] & (M - 1)]

#define SHUFFLES(N, M, T)                                                        \
    DEFINE_2(T##N, shuffle, T##M, UNSIGNED(T, N), (T##N)(LANES(N, FROM_ONE, M))) \
    DEFINE_3(T##N, shuffle2, T##M, T##M, UNSIGNED(T, N), (T##N)(LANES(N, FROM_TWO, M)))
#define SHUFFLES_FROM(M, T) SHUFFLES(2, M, T) SHUFFLES(4, M, T) SHUFFLES(8, M, T) SHUFFLES(16, M, T)
#define SHUFFLES_OF(T) SHUFFLES_FROM(2, T) SHUFFLES_FROM(4, T) SHUFFLES_FROM(8, T) SHUFFLES_FROM(16, T)
FOR_EACH_SCALAR(SHUFFLES_OF)
