/* Declares the functions of cl_intel_subgroups and its companion extensions, which Clang's table of built-in
 * functions lacks. */
#pragma once

#include <clang/Sema/Sema.h>

/* Makes `sema` declare each function when a program first names it. In the prelude, their hundreds of
 * overloads would slow down every build. */
void intel_sub_groups_declare(clang::Sema &sema);
