/* The messages between an emulated driver and the native process that compiles for it. Both come from one
 * source tree and lay structures out alike, so a structure without pointers is sent as its bytes.
 *
 *     request for a module:  target, REQUEST_MODULE, options, stage, is_spirv, text, constants, headers
 *     request for code:      target, REQUEST_CODE, program binary, kernel's number, specialization
 *     reply:                 status, log, program binary or object file, facts of the code */
#pragma once

#include "compiler/compiler.h"
#include "compiler/module/serialize.h"

enum request { REQUEST_MODULE, REQUEST_CODE };

/* The number that stands for a module's initializer. */
#define INITIALIZER_NUMBER UINT32_MAX

/* Both return false if the other process has ended. message_send frees the message. */
bool message_send(int socket, struct bytes *message);
bool message_receive(int socket, struct bytes *message);
