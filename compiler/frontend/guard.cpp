/* Counts tokens, macro expansions, operators and stack depth while Clang reads a source, and ends the input
 * when one of them passes its limit. */
#include "compiler/frontend/guard.h"

/* The linker's --wrap option replaces clang::noteBottomOfStack by this empty function. If Clang does not know
 * where the stack starts, it never moves deep recursion to a small stack of its own. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" void __wrap__ZN5clang17noteBottomOfStackEb(bool)
{
}

namespace
{

using namespace clang;

/* The tokens that reach the parser. */
constexpr uint64_t max_tokens = 8'000'000;
/* A step is a token that the preprocessor reads, or a macro that it expands. */
constexpr uint64_t max_steps = 100'000'000;
/* The steps in a row that neither give the parser a token nor end a directive. */
constexpr uint64_t max_expansion_steps = 4'000'000;
/* The operators in one statement. Its syntax tree can be as deep as their number. */
constexpr uint64_t max_operators = 100'000;
/* A comma counts as this many operators, because Clang takes quadratic time over a chain of commas. */
constexpr unsigned comma_weight = 10;
/* A long token counts as several steps, because each use of ## can double its length. */
constexpr unsigned bytes_per_step = 16;
/* The parser may use the stack's size divided by this. Later stages need more stack for the same depth. */
constexpr size_t parser_stack_divisor = 16;

class Guard : public PPCallbacks
{
  public:
    Guard(Preprocessor &preprocessor, size_t stack_size)
        : preprocessor(preprocessor), stack_floor(stack_position() - stack_size / parser_stack_divisor)
    {
    }

    void on_token(Token &token)
    {
        if (!has_refused && !token.isAnnotation()) {
            count(token);
            /* An opening parenthesis is never replaced. Clang may have looked ahead at it after a macro's
             * name, and then relies on getting it. */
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
    uint64_t initializer_depth = 0, parenthesis_depth = 0; /* Both count only inside initialisers. */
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

    /* Undefines all macros. Expansions that are in progress read their macro's body in place, so each body is
     * also overwritten with semicolons, which expand to nothing further. */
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

    /* Replaces `token` by the end of whatever Clang is reading: a macro argument, a directive or the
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

    /* Counts the operators of the current statement. The elements of an initialiser are siblings in the
     * syntax tree, so the count restarts at each. */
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
        else if (tok::getPunctuatorSpelling(token.getKind()) && !token.isOneOf(tok::r_paren, tok::r_square))
            operators += token.is(tok::comma) ? comma_weight : 1;
        if (operators > max_operators)
            refuse(token, "the statement has more than the limit of 100000 operators");
    }
};

} // namespace

void guard_install(Preprocessor &preprocessor, size_t stack_size)
{
    auto guard = std::make_unique<Guard>(preprocessor, stack_size);
    preprocessor.setPreprocessToken(true);
    /* The watcher's argument is the variable in which Clang returns the token, so changing it changes what
     * Clang reads. */
    preprocessor.setTokenWatcher(
        [watcher = guard.get()](const Token &token) { watcher->on_token(const_cast<Token &>(token)); });
    preprocessor.addPPCallbacks(std::move(guard));
}
