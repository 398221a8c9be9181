/* Works around faults in Clang by which a mistake in a program would crash the process. The linker's --wrap
 * option redirects Clang's own calls to the functions here. */
#include <clang/Sema/Sema.h>

using namespace clang;

void process_attributes(Sema *sema, Scope *scope, Decl *declaration, const Declarator &declarator) __asm__(
    "__real__ZN5clang4Sema21ProcessDeclAttributesEPNS_5ScopeEPNS_4DeclERKNS_10DeclaratorE");
void check_attributes(Sema *sema, Scope *scope, Decl *declaration, const Declarator &declarator) __asm__(
    "__wrap__ZN5clang4Sema21ProcessDeclAttributesEPNS_5ScopeEPNS_4DeclERKNS_10DeclaratorE");

static void refuse_kernel_qualifier(Sema *sema, Decl *declaration, const ParsedAttributesView &attributes)
{
    for (const ParsedAttr &attribute : attributes) {
        if (attribute.getKind() != ParsedAttr::AT_DeviceKernel || attribute.isInvalid())
            continue;
        DiagnosticsEngine &diagnostics = sema->getDiagnostics();
        diagnostics.Report(
            attribute.getLoc(),
            diagnostics.getCustomDiagID(DiagnosticsEngine::Error, "only a function can be a kernel"));
        attribute.setInvalid();
        declaration->setInvalidDecl();
    }
}

/* Replaces Sema::ProcessDeclAttributes. For the portable IR's triple, Clang assumes that every declaration
 * with the `kernel` qualifier is a function, and crashes on any other. */
void check_attributes(Sema *sema, Scope *scope, Decl *declaration, const Declarator &declarator)
{
    if (!isa<FunctionDecl>(declaration)) {
        refuse_kernel_qualifier(sema, declaration, declarator.getDeclSpec().getAttributes());
        refuse_kernel_qualifier(sema, declaration, declarator.getAttributes());
        for (const DeclaratorChunk &chunk : declarator.type_objects())
            refuse_kernel_qualifier(sema, declaration, chunk.getAttrs());
    }
    process_attributes(sema, scope, declaration, declarator);
}
