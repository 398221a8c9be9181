/* Finds the lines that a double-byte character at the end of a `//` comment has made part of the comment. */
#include "compiler/frontend/comments.h"

#include <llvm/Support/JSON.h>

namespace
{

using namespace clang;

/* Removes the first line of `text`, and returns it without its line end and the blanks around it. */
StringRef take_line(StringRef &text)
{
    StringRef line = text.take_front(text.find_first_of("\r\n"));
    text = text.drop_front(line.size());
    if (!text.consume_front("\r\n"))
        text = text.substr(1);
    return line.trim();
}

bool ends_in_double_byte_backslash(StringRef line)
{
    constexpr unsigned char min_lead_byte = 0x81;
    return line.consume_back("\\") && !line.empty() &&
           static_cast<unsigned char>(line.back()) >= min_lead_byte;
}

bool is_code(StringRef line)
{
    while (line.consume_front("/*")) {
        if (!line.contains("*/"))
            return true;
        line = line.split("*/").second.ltrim();
    }
    return !line.empty() && !line.starts_with("//");
}

bool is_conditional_directive(StringRef line)
{
    if (!line.consume_front("#"))
        return false;
    line = line.ltrim();
    return line.starts_with("if") || line.starts_with("el") || line.starts_with("endif");
}

class CommentWatcher : public CommentHandler, public PPCallbacks
{
  public:
    explicit CommentWatcher(Preprocessor &preprocessor) : preprocessor(preprocessor)
    {
    }

    bool HandleComment(Preprocessor &, SourceRange comment) override
    {
        if (text_of(comment).starts_with("//"))
            check(comment, is_code);
        return false;
    }

    /* Checks text that a conditional directive skips. There, only the loss of another conditional directive
     * can change the program. */
    void SourceRangeSkipped(SourceRange range, SourceLocation) override
    {
        check(range, is_conditional_directive);
    }

  private:
    Preprocessor &preprocessor;
    llvm::DenseMap<FileID, bool> utf8_files;

    [[nodiscard]] StringRef text_of(SourceRange range) const
    {
        return Lexer::getSourceText(CharSourceRange::getCharRange(range), preprocessor.getSourceManager(),
                                    preprocessor.getLangOpts());
    }

    /* Whether the file at this location is valid UTF-8. A backslash in such a file is never part of another
     * character, so its author meant it. */
    bool is_in_utf8_file(SourceLocation location)
    {
        const SourceManager &sources = preprocessor.getSourceManager();
        auto [entry, is_new] = utf8_files.try_emplace(sources.getFileID(location));
        if (is_new)
            entry->second = llvm::json::isUTF8(sources.getBufferData(entry->first));
        return entry->second;
    }

    /* Refuses each line in the range that is joined to a comment by accident, if `matters` holds for it. */
    void check(SourceRange range, bool (*matters)(StringRef line))
    {
        const StringRef text = text_of(range);
        StringRef rest = text, line = take_line(rest);
        while (!rest.empty()) {
            StringRef next = take_line(rest);
            if (ends_in_double_byte_backslash(line) && line.contains("//") && matters(next) &&
                !is_in_utf8_file(range.getBegin()))
                refuse(range.getBegin().getLocWithOffset(static_cast<int>(line.end() - 1 - text.begin())));
            line = next;
        }
    }

    void refuse(SourceLocation backslash)
    {
        DiagnosticsEngine &diagnostics = preprocessor.getDiagnostics();
        diagnostics.Report(backslash,
                           diagnostics.getCustomDiagID(
                               DiagnosticsEngine::Error,
                               "this comment swallows the next line: the file is not UTF-8, and in "
                               "GBK or Shift JIS the comment's last character ends in the byte of a "
                               "backslash; save the file as UTF-8, or end the comment with a period"));
    }
};

} // namespace

void comments_watch(Preprocessor &preprocessor)
{
    auto watcher = std::make_unique<CommentWatcher>(preprocessor);
    preprocessor.addCommentHandler(watcher.get());
    preprocessor.addPPCallbacks(std::move(watcher));
}
