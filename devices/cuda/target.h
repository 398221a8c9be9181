/* What the compiler is told of an NVIDIA GPU. It needs no driver, so tests can compile for any GPU. */
#pragma once

#include "compiler/compiler.h"

/* `capability` is 90 for 9.0. Returns false if the GPU is too old. */
bool cuda_target(unsigned capability, struct compiler_target *target);
