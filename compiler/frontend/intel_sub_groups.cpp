/* Works out the overloads of an intel_sub_group_* function from its name. The definitions are in
 * builtins/groups/sub_group_intel.cl and sub_group_blocks.cl. */
#include "compiler/frontend/intel_sub_groups.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/Sema/ExternalSemaSource.h>
#include <clang/Sema/Lookup.h>

namespace
{

using namespace clang;

constexpr unsigned all_widths[] = {1, 2, 3, 4, 8, 16};

/* The overloads of one name. There are none if the extensions have no such function. */
class Overloads
{
  public:
    Overloads(ASTContext &context, IdentifierInfo *identifier, StringRef name)
        : context(context), identifier(identifier)
    {
        if (name == "shuffle" || name == "shuffle_xor")
            add_shuffles(1);
        else if (name == "shuffle_down" || name == "shuffle_up")
            add_shuffles(2);
        else if (name == "broadcast")
            add_broadcasts();
        else if (name.consume_front("block_read"))
            add_blocks(name, false);
        else if (name.consume_front("block_write"))
            add_blocks(name, true);
        else if (name.consume_front("reduce_") || name.consume_front("scan_inclusive_") ||
                 name.consume_front("scan_exclusive_"))
            add_arithmetic(name);
    }

    SmallVector<FunctionDecl *> functions;

  private:
    ASTContext &context;
    IdentifierInfo *identifier;

    SmallVector<QualType> narrow_integers() const
    {
        return {context.CharTy, context.UnsignedCharTy, context.ShortTy, context.UnsignedShortTy};
    }

    QualType vector_of(QualType scalar, unsigned width) const
    {
        return width == 1 ? scalar : context.getExtVectorType(scalar, width);
    }

    void add(QualType result, ArrayRef<QualType> parameter_types)
    {
        auto *function =
            FunctionDecl::Create(context, context.getTranslationUnitDecl(), {}, {}, identifier,
                                 context.getFunctionType(result, parameter_types, {}), nullptr, SC_Extern);
        SmallVector<ParmVarDecl *> parameters;
        for (QualType type : parameter_types) {
            auto *parameter =
                ParmVarDecl::Create(context, function, {}, {}, nullptr, type, nullptr, SC_None, nullptr);
            parameter->setScopeInfo(0, parameters.size());
            parameters.push_back(parameter);
        }
        function->setParams(parameters);
        function->setImplicit();
        function->addAttr(ConvergentAttr::CreateImplicit(context));
        function->addAttr(OverloadableAttr::CreateImplicit(context));
        functions.push_back(function);
    }

    void add_exchanges(ArrayRef<QualType> scalars, unsigned sources)
    {
        for (QualType scalar : scalars)
            for (unsigned width : all_widths) {
                SmallVector<QualType> parameters(sources, vector_of(scalar, width));
                parameters.push_back(context.UnsignedIntTy);
                add(parameters.front(), parameters);
            }
    }

    void add_shuffles(unsigned sources)
    {
        add_exchanges(narrow_integers(), sources);
        add_exchanges({context.IntTy, context.UnsignedIntTy, context.LongTy, context.UnsignedLongTy,
                       context.HalfTy, context.FloatTy, context.DoubleTy},
                      sources);
    }

    void add_broadcasts()
    {
        add_exchanges(narrow_integers(), 1);
    }

    void add_arithmetic(StringRef operation)
    {
        if (operation == "add" || operation == "min" || operation == "max")
            for (QualType type : narrow_integers())
                add(type, type);
    }

    /* Removes the part of a name that gives the type of a block's elements, and returns that type. */
    QualType take_element_type(StringRef &suffix) const
    {
        if (suffix.consume_front("_uc"))
            return context.UnsignedCharTy;
        if (suffix.consume_front("_us"))
            return context.UnsignedShortTy;
        if (suffix.consume_front("_ul"))
            return context.UnsignedLongTy;
        suffix.consume_front("_ui");
        return context.UnsignedIntTy;
    }

    /* `suffix` is the end of the name, such as "_us4". */
    void add_blocks(StringRef suffix, bool writes)
    {
        QualType element = take_element_type(suffix);
        constexpr StringRef widths[] = {"", "2", "4", "8", "16"};
        const StringRef *width = llvm::find(widths, suffix);
        if (width == std::end(widths))
            return;
        QualType data = vector_of(element, 1U << (width - widths));
        auto add_access = [&](SmallVector<QualType> parameters) {
            if (writes)
                parameters.push_back(data);
            add(writes ? QualType(context.VoidTy) : data, parameters);
        };
        for (LangAS space : {LangAS::opencl_global, LangAS::opencl_local})
            add_access({context.getPointerType(
                context.getAddrSpaceQualType(writes ? element : element.withConst(), space))});
        for (QualType image :
             {writes ? context.OCLImage2dWOTy : context.OCLImage2dROTy, context.OCLImage2dRWTy})
            add_access({image, vector_of(context.IntTy, 2)});
    }
};

/* Clang consults this source for a name that the program has not declared. */
class Declarations : public ExternalSemaSource
{
    bool LookupUnqualified(LookupResult &result, Scope *) override
    {
        IdentifierInfo *identifier = result.getLookupName().getAsIdentifierInfo();
        StringRef name = identifier ? identifier->getName() : "";
        if (!name.consume_front("intel_sub_group_") || result.isForRedeclaration() ||
            result.getLookupKind() != Sema::LookupOrdinaryName)
            return false;
        auto entry = known.try_emplace(name, result.getSema().getASTContext(), identifier, name).first;
        for (FunctionDecl *function : entry->second.functions)
            result.addDecl(function);
        result.resolveKind();
        return !result.empty();
    }

    llvm::StringMap<Overloads> known;
};

} // namespace

void intel_sub_groups_declare(Sema &sema)
{
    sema.addExternalSource(llvm::makeIntrusiveRefCnt<Declarations>());
}
