/* Makes the IR show where each loop of the source ends. pass_anchor_lanes needs to know that, to tell where
 * work-items that left a loop at different times meet again. */
#pragma once

#include <clang/AST/ASTConsumer.h>
#include <memory>

/* Returns the consumer that rewrites the loops. It must see each declaration before the code generator
 * does. */
std::unique_ptr<clang::ASTConsumer> loop_ends_create_consumer();
