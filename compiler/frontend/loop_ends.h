/* Makes the IR show where each loop of the source ends, which pass_anchor_lanes needs to know. */
#pragma once

#include <clang/AST/ASTConsumer.h>
#include <memory>

/* The consumer must see each declaration before the code generator does. */
std::unique_ptr<clang::ASTConsumer> loop_ends_create_consumer();
