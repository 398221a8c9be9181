/* The limits on a source, counted token by token. */
#include "compiler/frontend/guard.h"

/* The linker sends Clang's note of where the stack starts here. With none, Clang never moves deep recursion
 * to a small stack of its own. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" void __wrap__ZN5clang17noteBottomOfStackEb(bool)
{
}

namespace
{

using namespace clang;

constexpr uint64_t max_tokens = 8'000'000;          /* after preprocessing */
constexpr uint64_t max_steps = 100'000'000;         /* tokens and expansions within the preprocessor */
constexpr uint64_t max_expansion_steps = 4'000'000; /* the same, with no token or directive coming of them */
constexpr uint64_t max_operators = 100'000;         /* in a statement, whose tree may be as deep */
constexpr unsigned comma_weight = 10;               /* Clang takes quadratic time over a chain of commas */
constexpr unsigned bytes_per_step = 16;             /* pasting can double a token's length */
constexpr size_t parser_share_of_stack = 16;        /* later stages need more for the same depth */

class Guard : public PPCallbacks
{
  public:
    Guard(Preprocessor &preprocessor, size_t stack_size, std::jmp_buf &stop)
        : preprocessor(preprocessor), stop(stop),
          stack_floor(stack_position() - stack_size / parser_share_of_stack)
    {
    }

    void see(const Token &token)
    {
        if (token.isAnnotation())
            return;
        bool is_for_parser = preprocessor.getTokenCount() != tokens;
        if (is_for_parser || token.is(tok::eod))
            expansion_steps = 0;
        step(token, is_for_parser ? 1 : 1 + token.getLength() / bytes_per_step);
        if (!is_for_parser)
            return;
        tokens = preprocessor.getTokenCount();
        if (tokens > max_tokens)
            refuse(token, "the program has more than the limit of 8 million tokens after preprocessing");
        count_operators(token);
        previous = token.getKind();
    }

    void MacroExpands(const Token &name, const MacroDefinition &, SourceRange, const MacroArgs *) override
    {
        step(name, 1);
    }

  private:
    Preprocessor &preprocessor;
    std::jmp_buf &stop;
    uintptr_t stack_floor;
    uint64_t tokens = 0, steps = 0, expansion_steps = 0, operators = 0;
    uint64_t initializer_depth = 0, parenthesis_depth = 0; /* the second, within an initialiser */
    tok::TokenKind previous = tok::unknown;

    static uintptr_t stack_position()
    {
        return reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
    }

    [[noreturn]] void refuse(const Token &token, const char *problem)
    {
        DiagnosticsEngine &diagnostics = preprocessor.getDiagnostics();
        diagnostics.Report(preprocessor.getSourceManager().getExpansionLoc(token.getLocation()),
                           diagnostics.getCustomDiagID(DiagnosticsEngine::Error, "%0"))
            << problem;
        std::longjmp(stop, 1);
    }

    void step(const Token &token, uint64_t count)
    {
        steps += count;
        expansion_steps += count;
        if (steps > max_steps || expansion_steps > max_expansion_steps)
            refuse(token, "macros or includes expand past the preprocessor's limit");
        if (stack_position() < stack_floor)
            refuse(token, "the program is nested deeper than the compiler's limit");
    }

    /* The elements of an initialiser are side by side in the tree, so each counts for itself. */
    void count_operators(const Token &token)
    {
        if (token.is(tok::l_brace) && (initializer_depth || previous == tok::equal))
            initializer_depth++;
        else if (token.is(tok::r_brace) && initializer_depth)
            initializer_depth--;
        else if (token.is(tok::l_paren) && initializer_depth)
            parenthesis_depth++;
        else if (token.is(tok::r_paren) && parenthesis_depth)
            parenthesis_depth--;
        else if (token.is(tok::semi) || (token.is(tok::comma) && initializer_depth && !parenthesis_depth))
            operators = 0;
        else if (tok::getPunctuatorSpelling(token.getKind()) && !token.isOneOf(tok::r_paren, tok::r_square) &&
                 (operators += token.is(tok::comma) ? comma_weight : 1) > max_operators)
            refuse(token, "the statement has more than the limit of 100000 operators");
    }
};

} // namespace

void guard_install(Preprocessor &preprocessor, size_t stack_size, std::jmp_buf &stop)
{
    auto guard = std::make_unique<Guard>(preprocessor, stack_size, stop);
    preprocessor.setPreprocessToken(true);
    preprocessor.setTokenWatcher([watcher = guard.get()](const Token &token) { watcher->see(token); });
    preprocessor.addPPCallbacks(std::move(guard));
}
