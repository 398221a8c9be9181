/* Gives an empty increment to each loop that has a `continue` and no increment. Clang then emits the loop's
 * only jump back after the whole body, even if the body ends with `break`.
 *
 *     while (a) { if (b) continue; f(); break; }    =>    for (; a; 0) { if (b) continue; f(); break; } */
#include "compiler/frontend/loop_ends.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclCXX.h>
#include <clang/AST/Expr.h>

namespace
{

using namespace clang;

void add_increment(ASTContext &context, Stmt *&loop)
{
    if (auto *old = dyn_cast<WhileStmt>(loop))
        loop = new (context)
            ForStmt(context, nullptr, old->getCond(), old->getConditionVariable(), nullptr, old->getBody(),
                    old->getWhileLoc(), old->getLParenLoc(), old->getRParenLoc());
    auto *counted = dyn_cast<ForStmt>(loop);
    if (counted && !counted->getInc())
        counted->setInc(IntegerLiteral::Create(context, context.MakeIntValue(0, context.IntTy), context.IntTy,
                                               counted->getForLoc()));
}

void end_loops(ASTContext &context, Stmt *body)
{
    struct Node {
        Stmt **statement;
        size_t loop;       /* The index of the innermost loop around the statement, or 0. */
        bool is_continued; /* The statement is a loop that has a `continue`. */
    };
    std::vector<Node> nodes = {{&body, 0, false}};
    for (size_t i = 0; i < nodes.size(); i++) {
        Stmt *statement = *nodes[i].statement;
        size_t loop = isa<WhileStmt, ForStmt, DoStmt>(statement) ? i : nodes[i].loop;
        nodes[loop].is_continued |= isa<ContinueStmt>(statement);
        for (Stmt *&child : statement->children())
            if (child)
                nodes.push_back({&child, loop, false});
    }
    /* Inner loops are rewritten first, because replacing a loop moves the pointer to its body. */
    for (const Node &node : llvm::reverse(nodes))
        if (node.is_continued)
            add_increment(context, *node.statement);
}

class LoopEnder : public ASTConsumer
{
    static void visit(Decl *declaration)
    {
        if (auto *function = dyn_cast<FunctionDecl>(declaration)) {
            if (function->doesThisDeclarationHaveABody() && function->getBody() && !function->isTemplated())
                end_loops(function->getASTContext(), function->getBody());
        } else if (isa<NamespaceDecl, LinkageSpecDecl, CXXRecordDecl>(declaration)) {
            for (Decl *member : cast<DeclContext>(declaration)->decls())
                visit(member);
        }
    }

    bool HandleTopLevelDecl(DeclGroupRef group) override
    {
        for (Decl *declaration : group)
            visit(declaration);
        return true;
    }
};

} // namespace

std::unique_ptr<clang::ASTConsumer> loop_ends_create_consumer()
{
    return std::make_unique<LoopEnder>();
}
