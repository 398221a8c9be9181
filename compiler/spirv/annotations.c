/* Translates the preamble of a SPIR-V module: checks its capabilities, extensions and memory model, and
 * records names and decorations. */
#include "compiler/spirv/reader.h"

#include <string.h>

static bool is_listed(const char *const *list, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (!strcmp(list[i], name))
            return true;
    return false;
}

static void check_capability(struct reader *reader)
{
    const struct spirv_support *support = &reader->support;
    uint32_t capability = spirv_word(reader, 0);
    for (size_t i = 0; i < support->capability_count; i++)
        if (support->capabilities[i] == capability)
            return;
    if (capability == SpvCapabilityShader || capability == SpvCapabilityMatrix)
        spirv_fail(reader, "this is a shader for Vulkan or OpenGL, and OpenCL takes only kernels");
    const char *needs = spirv_capability_needs(capability);
    const char *name = spirv_name_or_number(reader, spirv_capability_name(capability), capability);
    if (needs)
        spirv_fail(reader, "this device does not support the capability %s, which needs %s", name, needs);
    spirv_fail(reader, "this device does not support the capability %s", name);
}

static void check_extension(struct reader *reader)
{
    const struct spirv_support *support = &reader->support;
    const char *name = spirv_text(reader, 0, NULL);
    if (!is_listed(support->extensions, support->extension_count, name))
        spirv_fail(reader, "extension %.100s is not supported", name);
}

static void import_set(struct reader *reader)
{
    const struct spirv_support *support = &reader->support;
    const char *name = spirv_text(reader, 0, NULL);
    if (!is_listed(support->instruction_sets, support->instruction_set_count, name) &&
        strncmp(name, "NonSemantic.", strlen("NonSemantic.")) != 0)
        spirv_fail(reader, "instruction set %.100s is not supported", name);
    spirv_create(reader, ENTITY_SET)->is_ignored = strcmp(name, "OpenCL.std") != 0;
}

static void decorate(struct reader *reader, struct decorations *to)
{
    uint32_t next;
    switch (spirv_word(reader, 1)) {
    case SpvDecorationSpecId:              to->spec_id = spirv_word(reader, 2) + 1ULL; break;
    case SpvDecorationBuiltIn:             to->built_in = spirv_word(reader, 2) + 1ULL; break;
    case SpvDecorationFPRoundingMode:      to->rounding = spirv_word(reader, 2) + 1ULL; break;
    case SpvDecorationAlignment:           to->alignment = spirv_word(reader, 2); break;
    case SpvDecorationAlignmentId:         to->alignment_id = spirv_word(reader, 2); break;
    case SpvDecorationFPFastMathMode:      to->fast_math = spirv_word(reader, 2); break;
    case SpvDecorationCPacked:             to->is_packed = true; break;
    case SpvDecorationSaturatedConversion: to->is_saturated = true; break;
    case SpvDecorationConstant:            to->is_constant = true; break;
    case SpvDecorationVolatile:            to->is_volatile = true; break;
    case SpvDecorationRestrict:            to->is_restricted = true; break;
    case SpvDecorationNoSignedWrap:        to->no_signed_wrap = true; break;
    case SpvDecorationNoUnsignedWrap:      to->no_unsigned_wrap = true; break;
    case SpvDecorationFuncParamAttr:
        if (spirv_word(reader, 2) <= SpvFunctionParameterAttributeNoReadWrite)
            to->parameter |= 1U << spirv_word(reader, 2);
        break;
    case SpvDecorationLinkageAttributes:
        to->linkage_name = spirv_text(reader, 2, &next);
        to->linkage = spirv_word(reader, next);
        break;
    default: break; /* The other decorations are hints. */
    }
}

/* Adds the decorations of a decoration group to those of one of its targets. */
static void merge(struct decorations *to, const struct decorations *group)
{
    if (group->linkage_name) {
        to->linkage_name = group->linkage_name;
        to->linkage = group->linkage;
    }
    to->spec_id = MAX(to->spec_id, group->spec_id);
    to->built_in = MAX(to->built_in, group->built_in);
    to->rounding = MAX(to->rounding, group->rounding);
    to->alignment = MAX(to->alignment, group->alignment);
    to->alignment_id = MAX(to->alignment_id, group->alignment_id);
    to->fast_math |= group->fast_math;
    to->parameter |= group->parameter;
    to->is_packed |= group->is_packed;
    to->is_saturated |= group->is_saturated;
    to->is_constant |= group->is_constant;
    to->is_volatile |= group->is_volatile;
    to->is_restricted |= group->is_restricted;
    to->no_signed_wrap |= group->no_signed_wrap;
    to->no_unsigned_wrap |= group->no_unsigned_wrap;
}

static struct entity *target_of(struct reader *reader, uint32_t index)
{
    return spirv_entity(reader, spirv_word(reader, index));
}

bool spirv_read_annotation(struct reader *reader)
{
    switch (reader->at->opcode) {
    case SpvOpCapability:    check_capability(reader); break;
    case SpvOpExtension:     check_extension(reader); break;
    case SpvOpExtInstImport: import_set(reader); break;
    case SpvOpMemoryModel:
        spirv_require(reader, spirv_word(reader, 0) == SpvAddressingModelPhysical64,
                      "the device has 64-bit addresses, so the addressing model must be Physical64");
        spirv_require(reader, spirv_word(reader, 1) == SpvMemoryModelOpenCL,
                      "the memory model must be OpenCL");
        break;
    case SpvOpName:       target_of(reader, 0)->name = spirv_text(reader, 1, NULL); break;
    case SpvOpDecorate:
    case SpvOpDecorateId: decorate(reader, &target_of(reader, 0)->decorations); break;
    case SpvOpGroupDecorate:
        for (uint32_t i = 1; i < reader->at->count; i++)
            merge(&target_of(reader, i)->decorations, &target_of(reader, 0)->decorations);
        break;
    case SpvOpString:                  spirv_text(reader, 0, NULL); break; /* Its users rely on this check of its end. */
    case SpvOpExtInst:                 return spirv_find(reader, spirv_word(reader, 0), ENTITY_SET)->is_ignored;
    case SpvOpEntryPoint:
    case SpvOpExecutionMode:
    case SpvOpExecutionModeId:         /* spirv_read_kernel reads these three. The rest have no effect. */
    case SpvOpAliasDomainDeclINTEL:
    case SpvOpAliasScopeDeclINTEL:
    case SpvOpAliasScopeListDeclINTEL:
    case SpvOpNop:
    case SpvOpSource:
    case SpvOpSourceContinued:
    case SpvOpSourceExtension:
    case SpvOpModuleProcessed:
    case SpvOpLine:
    case SpvOpNoLine:
    case SpvOpMemberName:
    case SpvOpMemberDecorate:
    case SpvOpMemberDecorateString:
    case SpvOpGroupMemberDecorate:
    case SpvOpDecorateString:
    case SpvOpDecorationGroup:         break;
    default:                           return false;
    }
    return true;
}
