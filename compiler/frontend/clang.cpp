/* Runs Clang in this process. Clang sees only the files that includes_find supplies. */
#include "compiler/frontend/clang.h"

#include "compiler/frontend/clang_builtins.h"
#include "compiler/frontend/comments.h"
#include "compiler/frontend/guard.h"
#include "compiler/frontend/intel_sub_groups.h"
#include "compiler/frontend/loop_ends.h"

#include <clang/AST/Attr.h>
#include <clang/AST/Decl.h>
#include <clang/Basic/DiagnosticLex.h>
#include <clang/Basic/DiagnosticParse.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Basic/TargetInfo.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Parse/Parser.h>
#include <llvm/IR/Module.h>

namespace
{

using namespace clang;

class IncludedFile : public llvm::vfs::File
{
  public:
    IncludedFile(llvm::vfs::Status status, span text) : file_status(std::move(status)), text(text)
    {
    }

    llvm::ErrorOr<llvm::vfs::Status> status() override
    {
        return file_status;
    }

    llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> getBuffer(const Twine &name, int64_t, bool,
                                                                 bool) override
    {
        return llvm::MemoryBuffer::getMemBuffer({text.data, text.size}, name.str());
    }

    std::error_code close() override
    {
        return {};
    }

  private:
    llvm::vfs::Status file_status;
    span text;
};

class IncludedFiles : public llvm::vfs::ProxyFileSystem
{
  public:
    explicit IncludedFiles(includes *files) : ProxyFileSystem(llvm::vfs::getRealFileSystem()), files(files)
    {
    }

    llvm::ErrorOr<llvm::vfs::Status> status(const Twine &path) override
    {
        using llvm::sys::fs::file_type;
        include found = includes_find(files, path.str().c_str());
        if (found.kind == INCLUDE_MISSING)
            return std::errc::no_such_file_or_directory;
        if (found.kind == INCLUDE_TOO_LARGE)
            return std::errc::file_too_large;
        return llvm::vfs::Status(path, {found.device, found.inode}, {}, 0, 0, found.text.size,
                                 found.kind == INCLUDE_FILE ? file_type::regular_file
                                                            : file_type::directory_file,
                                 llvm::sys::fs::all_read);
    }

    bool exists(const Twine &path) override
    {
        return bool(status(path));
    }

    llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const Twine &path) override
    {
        llvm::ErrorOr<llvm::vfs::Status> found = status(path);
        if (!found)
            return found.getError();
        if (found->isDirectory())
            return std::errc::is_a_directory;
        return std::make_unique<IncludedFile>(*found, includes_find(files, path.str().c_str()).text);
    }

  private:
    includes *files;
};

/* Drops `noinline` from plain `inline` functions, because Clang would emit no body for a function with
 * both. */
class InlineBodyKeeper : public ASTConsumer
{
    bool HandleTopLevelDecl(DeclGroupRef group) override
    {
        for (Decl *declaration : group)
            if (auto *function = dyn_cast<FunctionDecl>(declaration))
                if (function->isInlined() && function->isExternallyVisible())
                    function->dropAttr<NoInlineAttr>();
        return true;
    }
};

/* Parses a source and generates IR. Unlike Clang's own actions, this one does not pull LLVM's pass pipelines
 * into the library, and needs no back end for the triple. */
class EmitPortableIR : public ASTFrontendAction
{
  public:
    EmitPortableIR(const clang_input &input, llvm::LLVMContext &context) : input(input), context(context)
    {
    }

    std::unique_ptr<llvm::Module> result;

  private:
    const clang_input &input;
    llvm::LLVMContext &context;
    CodeGenerator *generator = nullptr;

    std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &compiler, StringRef) override
    {
        guard_install(compiler.getPreprocessor(), input.stack_size);
        comments_watch(compiler.getPreprocessor());
        std::unique_ptr<CodeGenerator> code = CreateLLVMCodeGen(compiler, "program", context);
        generator = code.get();
        std::vector<std::unique_ptr<ASTConsumer>> consumers;
        consumers.push_back(std::make_unique<InlineBodyKeeper>());
        consumers.push_back(loop_ends_create_consumer());
        consumers.push_back(std::move(code));
        return std::make_unique<MultiplexConsumer>(std::move(consumers));
    }

    static void parse(Parser &parser, ASTConsumer &consumer)
    {
        Parser::DeclGroupPtrTy group;
        Sema::ModuleImportState state{};
        parser.getPreprocessor().EnterMainSourceFile();
        parser.Initialize();
        for (bool at_end = parser.ParseFirstTopLevelDecl(group, state); !at_end;
             at_end = parser.ParseTopLevelDecl(group, state))
            if (group)
                consumer.HandleTopLevelDecl(group.get());
        consumer.HandleTranslationUnit(parser.getActions().getASTContext());
    }

    void ExecuteAction() override
    {
        CompilerInstance &compiler = getCompilerInstance();
        clang_builtins_restrict(compiler.getPreprocessor(), input.accepts_builtin);
        compiler.createSema(TU_Complete, nullptr);
        intel_sub_groups_declare(compiler.getSema());
        /* Clang would warn about a pragma for an extension that needs none, or that is newer than the
         * language version. Kernels have many such pragmas. */
        compiler.getDiagnostics().setSeverity(diag::warn_pragma_unsupported_extension,
                                              diag::Severity::Ignored, {});
        for (const auto &extension : compiler.getTarget().getSupportedOpenCLOpts())
            if (extension.getValue())
                compiler.getSema().getOpenCLOptions().acceptsPragma(extension.getKey());
        Parser parser(compiler.getPreprocessor(), compiler.getSema(), false);
        parse(parser, compiler.getASTConsumer());
    }

    void EndSourceFileAction() override
    {
        input.includes->uses_clock = getCompilerInstance().getPreprocessor().SawDateOrTime();
        if (generator)
            result = generator->ReleaseModule();
    }
};

/* Makes three diagnostics ordinary warnings. By default Clang treats two about chained comparisons as errors,
 * though such code is valid, and says nothing about a `//` comment that continues on the next line. The
 * program's own -W options are then applied again, so that they take precedence. */
void make_plain_warnings(CompilerInstance &compiler)
{
    const diag::kind warnings[] = {diag::warn_consecutive_comparison,
                                   diag::warn_comparison_in_fold_expression,
                                   diag::ext_multi_line_line_comment};
    DiagnosticsEngine &diagnostics = compiler.getDiagnostics();
    for (diag::kind warning : warnings) {
        /* Clang does not lower an error to a warning in one step. */
        diagnostics.setSeverity(warning, diag::Severity::Ignored, {});
        diagnostics.setSeverity(warning, diag::Severity::Warning, {});
    }
    ProcessWarningOptions(diagnostics, compiler.getDiagnosticOpts(), compiler.getVirtualFileSystem(), false);
}

bool run(const clang_input &input, EmitPortableIR &action, llvm::raw_ostream &messages)
{
    auto invocation = std::make_shared<CompilerInvocation>();
    DiagnosticOptions options;
    TextDiagnosticPrinter printer(messages, options);
    DiagnosticsEngine diagnostics(DiagnosticIDs::create(), options, &printer, false);
    if (!CompilerInvocation::CreateFromArgs(*invocation, {input.arguments, input.argument_count},
                                            diagnostics))
        return false;
    llvm::MemoryBufferRef source({input.source.data, input.source.size}, input.name);
    FrontendInputFile &file = invocation->getFrontendOpts().Inputs.front();
    file = FrontendInputFile(source, file.getKind());

    CompilerInstance compiler(invocation);
    compiler.setVirtualFileSystem(llvm::makeIntrusiveRefCnt<IncludedFiles>(input.includes));
    compiler.createDiagnostics(new TextDiagnosticPrinter(messages, compiler.getDiagnosticOpts()));
    make_plain_warnings(compiler);
    compiler.setVerboseOutputStream(messages);
    return compiler.ExecuteAction(action);
}

} // namespace

LLVMModuleRef clang_compile(const clang_input *input, LLVMContextRef context, bytes *log)
{
    std::string text;
    llvm::raw_string_ostream messages(text);
    EmitPortableIR action(*input, *llvm::unwrap(context));
    bool succeeded = run(*input, action, messages);
    bytes_append(log, text.data(), text.size());
    return succeeded ? llvm::wrap(action.result.release()) : nullptr;
}

void clang_on_out_of_memory(void (*handler)(void))
{
    static void (*const chosen)(void) = handler;
    llvm::install_bad_alloc_error_handler([](void *, const char *, bool) { chosen(); });
    std::set_new_handler([] {
        chosen();
        std::__throw_bad_alloc();
    });
}
