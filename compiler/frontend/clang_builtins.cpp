/* Decides which of Clang's built-in functions a device has. */
#include "compiler/frontend/clang_builtins.h"

#include <atomic>
#include <clang/Basic/Builtins.h>
#include <clang/Basic/TargetInfo.h>

namespace
{

using namespace clang;

/* clang-format off */
/* The functions of the C library whose __builtin_ forms need no C library: they become instructions, or
 * executable_lower_library_calls replaces them. */
constexpr StringRef library_functions[] = {
    "abs", "acos", "asin", "atan", "atan2", "bcopy", "bzero", "ceil", "cimag", "conj", "copysign", "cos",
    "cosh", "creal", "exp", "exp10", "exp2", "fabs", "ffs", "ffsll", "floor", "fma", "fmax", "fmaximum_num",
    "fmin", "fminimum_num", "fmod", "fpclassify", "frexp", "isfinite", "isgreater", "isgreaterequal",
    "isinf", "isinf_sign", "isless", "islessequal", "islessgreater", "isnan", "isnormal", "issignaling",
    "issubnormal", "isunordered", "iszero", "labs", "ldexp", "llabs", "log", "log10", "log2", "memcpy",
    "memmove", "mempcpy", "memset", "modf", "nan", "nans", "nearbyint", "pow", "powi", "printf", "rint",
    "round", "roundeven", "signbit", "sin", "sincos", "sinh", "sqrt", "tan", "tanh", "trunc"};

/* The prefixes, after "__builtin_" or "__", of the functions that need a call stack, a heap, an operating
 * system or a particular processor. */
constexpr StringRef host_prefixes[] = {
    "__", "allow_", "c23_va_", "call_with_static_chain", "char_memchr", "cpu_", "dump_struct", "dwarf_",
    "eh_", "extend_pointer", "extract_return_addr", "flt_rounds", "frame_address", "frob_return_addr",
    "function_start", "hip_", "infer_alloc_token", "init_dwarf_", "longjmp", "masked_", "ms_va_",
    "operator_", "os_log_", "preserve_access_index", "ptrauth_", "return_address", "set_flt_rounds",
    "setjmp", "stack_address", "stdarg_", "thread_pointer", "unwind_init", "va_", "warn_memset_", "xray_"};
/* clang-format on */

bool starts_with_any(StringRef name, ArrayRef<StringRef> prefixes)
{
    return llvm::any_of(prefixes, [name](StringRef prefix) { return name.starts_with(prefix); });
}

bool is_provided_library_function(StringRef name)
{
    for (StringRef type_suffix : {"", "f", "l", "f16"})
        if (name.ends_with(type_suffix) &&
            llvm::is_contained(library_functions, name.drop_back(type_suffix.size())))
            return true;
    return false;
}

bool has_feature(const Preprocessor &preprocessor, StringRef feature)
{
    return preprocessor.getTargetInfo().getSupportedOpenCLOpts().lookup(feature);
}

bool needs_no_host(const Builtin::Context &builtins, unsigned id, StringRef name)
{
    if (!name.consume_front("__builtin_"))
        name.consume_front("__");
    if (builtins.isLibFunction(id))
        return is_provided_library_function(name);
    return !name.ends_with("f128") && !starts_with_any(name, host_prefixes);
}

enum class Need : uint8_t { NotLookedUp, Nothing, Pipes, DeviceEnqueue, Host };

Need look_up_need(const Builtin::Context &builtins, unsigned id, StringRef name)
{
    if (builtins.isPredefinedLibFunction(id))
        return builtins.isInStdNamespace(id) || name == "printf" ? Need::Nothing : Need::Host;
    if (name.contains("_pipe"))
        return Need::Pipes;
    if (name == "enqueue_kernel" || name.starts_with("get_kernel_"))
        return Need::DeviceEnqueue;
    return needs_no_host(builtins, id, name) ? Need::Nothing : Need::Host;
}

/* The answers are the same for every program, and finding them is a tenth of the work for a small one. */
Need need_of(const Builtin::Context &builtins, unsigned id, StringRef name)
{
    static std::atomic<Need> needs[Builtin::FirstTSBuiltin];
    if (builtins.isTSBuiltin(id))
        return look_up_need(builtins, id, name);
    if (needs[id] == Need::NotLookedUp)
        needs[id] = look_up_need(builtins, id, name);
    return needs[id];
}

bool is_available(Preprocessor &preprocessor, unsigned id, StringRef name,
                  bool (*target_accepts)(const char *, const char *))
{
    const Builtin::Context &builtins = preprocessor.getBuiltinInfo();
    if (builtins.isTSBuiltin(id) &&
        !(target_accepts && target_accepts(name.str().c_str(), builtins.getTypeString(id))))
        return false;
    switch (need_of(builtins, id, name)) {
    case Need::Nothing:       return true;
    case Need::Pipes:         return has_feature(preprocessor, "__opencl_c_pipes");
    case Need::DeviceEnqueue: return has_feature(preprocessor, "__opencl_c_device_enqueue");
    default:                  return false;
    }
}

} // namespace

void clang_builtins_restrict(Preprocessor &preprocessor, bool (*target_accepts)(const char *, const char *))
{
    for (const auto &entry : preprocessor.getIdentifierTable()) {
        IdentifierInfo *identifier = entry.getValue();
        unsigned id = identifier->getBuiltinID();
        if (id && !is_available(preprocessor, id, entry.getKey(), target_accepts))
            identifier->clearBuiltinID();
    }
}
