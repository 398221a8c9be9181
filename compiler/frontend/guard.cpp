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
    Guard(Preprocessor &preprocessor, size_t stack_size)
        : preprocessor(preprocessor), stack_floor(stack_position() - stack_size / parser_share_of_stack)
    {
    }

    void see(Token &token)
    {
        if (!has_refused && !token.isAnnotation()) {
            count(token);
            /* Clang has looked ahead at the parenthesis after a macro's name, and relies on getting it. */
            if (token.is(tok::l_paren))
                return;
        }
        if (has_refused && !is_discarding)
            discard_to_end(token);
    }

    void MacroExpands(const Token &name, const MacroDefinition &, SourceRange, const MacroArgs *) override
    {
        step(name, 1);
    }

    void FileChanged(SourceLocation, FileChangeReason, SrcMgr::CharacteristicKind, FileID) override
    {
        if (has_refused)
            skip_rest_of_file();
    }

  private:
    Preprocessor &preprocessor;
    uintptr_t stack_floor;
    uint64_t tokens = 0, steps = 0, expansion_steps = 0, operators = 0;
    uint64_t initializer_depth = 0, parenthesis_depth = 0; /* the second, within an initialiser */
    tok::TokenKind previous = tok::unknown;
    bool has_refused = false, is_discarding = false;

    void count(const Token &token)
    {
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

    static uintptr_t stack_position()
    {
        return reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
    }

    void skip_rest_of_file()
    {
        if (auto *lexer = static_cast<Lexer *>(preprocessor.getCurrentFileLexer()))
            lexer->seek(lexer->getBuffer().size(), false);
    }

    /* The expansions that are under way read their macros' bodies in place, so blanks stop their growth. */
    void erase_macros()
    {
        for (const auto &entry : preprocessor.macros(false)) {
            if (const MacroInfo *macro = preprocessor.getMacroInfo(entry.first))
                for (const Token &token : macro->tokens()) {
                    const_cast<Token &>(token).setKind(tok::semi);
                    const_cast<Token &>(token).setIdentifierInfo(nullptr);
                }
            const_cast<IdentifierInfo *>(entry.first)->setHasMacroDefinition(false);
        }
    }

    /* Whoever asked for the token gets the end of what it was reading: an argument, a directive or the
     * source. */
    void discard_to_end(Token &token)
    {
        is_discarding = true;
        skip_rest_of_file();
        while (!token.isOneOf(tok::eof, tok::eod))
            preprocessor.Lex(token);
        is_discarding = false;
    }

    void refuse(const Token &token, const char *problem)
    {
        if (has_refused)
            return;
        DiagnosticsEngine &diagnostics = preprocessor.getDiagnostics();
        diagnostics.Report(preprocessor.getSourceManager().getExpansionLoc(token.getLocation()),
                           diagnostics.getCustomDiagID(DiagnosticsEngine::Error, "%0"))
            << problem;
        diagnostics.setSuppressAllDiagnostics(true);
        has_refused = true;
        erase_macros();
        skip_rest_of_file();
    }

    void step(const Token &token, uint64_t amount)
    {
        steps += amount;
        expansion_steps += amount;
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

void guard_install(Preprocessor &preprocessor, size_t stack_size)
{
    auto guard = std::make_unique<Guard>(preprocessor, stack_size);
    preprocessor.setPreprocessToken(true);
    /* The token that the watcher is shown is the variable in which Clang returns it. */
    preprocessor.setTokenWatcher(
        [watcher = guard.get()](const Token &token) { watcher->see(const_cast<Token &>(token)); });
    preprocessor.addPPCallbacks(std::move(guard));
}
