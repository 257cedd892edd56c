#include "advisor/project/parse/Attempt.h"

#include "advisor/project/Files.h"
#include "advisor/project/parse/ClangFlags.h"

#include "clang/Driver/CreateInvocationFromArgs.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendActions.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

using clang::SourceLocation;

namespace tma {
namespace {

class FirstErrorConsumer final : public clang::DiagnosticConsumer {
public:
  void HandleDiagnostic(clang::DiagnosticsEngine::Level Level,
                        const clang::Diagnostic &Info) override {
    if (Level < clang::DiagnosticsEngine::Error || !Message.empty())
      return;
    if (Info.hasSourceManager() && Info.getLocation().isValid()) {
      const clang::SourceManager &Sources = Info.getSourceManager();
      Message = Sources.getFileLoc(Info.getLocation()).printToString(Sources);
      Message += ": ";
    }
    Info.FormatDiagnostic(Message);
  }

  llvm::SmallString<128> Message;
};

/// CMake marks its precompiled header as the system's, and so all that it
/// includes. No rule would then look at the user's headers among those.
std::string withoutSystemPragma(llvm::StringRef Text) {
  return llvm::Regex("#pragma [a-zA-Z]+ system_header").sub("", Text);
}

/// The first name after the keyword of a directive, other than `defined`.
llvm::StringRef macroTestedBy(llvm::StringRef Directive) {
  const auto IsInName = [](char C) { return llvm::isAlnum(C) || C == '_'; };
  llvm::StringRef Name = Directive.take_while(IsInName);
  do {
    Directive = Directive.drop_front(Name.size()).drop_until(IsInName);
    Name = Directive.take_while(IsInName);
  } while (Name == "defined");
  return Name;
}

class ConditionalWatcher final : public clang::PPCallbacks {
public:
  ConditionalWatcher(clang::Preprocessor &PP, Conditionals &Seen)
      : PP(PP), Sources(PP.getSourceManager()), Seen(Seen) {}

  void LexedFileChanged(clang::FileID File, LexedFileChangeReason Reason,
                        clang::SrcMgr::CharacteristicKind Kind, clang::FileID,
                        SourceLocation) override {
    if (Reason == LexedFileChangeReason::EnterFile && !isSystem(Kind))
      ++TimesRead[pathOf(File)];
  }

  void MacroDefined(const clang::Token &Name,
                    const clang::MacroDirective *Directive) override {
    const clang::MacroInfo &Macro = *Directive->getMacroInfo();
    const llvm::StringRef Text = Name.getIdentifierInfo()->getName();
    const bool IsTunable =
        Text == LastGuard ||
        Sources.isWrittenInCommandLineFile(Name.getLocation());
    uint64_t Value = 0;
    if (IsTunable && Macro.getNumTokens() == 1 &&
        !Sources.isInSystemHeader(Name.getLocation()) &&
        !llvm::StringRef(PP.getSpelling(Macro.tokens().front()))
             .rtrim("uUlL")
             .getAsInteger(0, Value))
      Seen.Tunables[Text.str()] = Value;
  }

  void Ifndef(SourceLocation, const clang::Token &Name,
              const clang::MacroDefinition &) override {
    LastGuard = Name.getIdentifierInfo()->getName();
  }
  void Defined(const clang::Token &Name, const clang::MacroDefinition &,
               clang::SourceRange) override {
    LastGuard = Name.getIdentifierInfo()->getName();
  }

  // One of these comes just before the end of each skipped range.
  void Elif(SourceLocation, clang::SourceRange, ConditionValueKind,
            SourceLocation If) override {
    LastIf = If;
  }
  void Else(SourceLocation, SourceLocation If) override { LastIf = If; }
  void Endif(SourceLocation, SourceLocation If) override { LastIf = If; }

  void SourceRangeSkipped(clang::SourceRange Range, SourceLocation) override {
    if (LastIf.isInvalid() || Sources.isInSystemHeader(LastIf))
      return;
    const llvm::StringRef Rest = Sources.getCharacterData(LastIf);
    Seen.SkippedRanges.push_back(
        {pathOf(Sources.getFileID(Range.getBegin())),
         Sources.getSpellingLineNumber(Range.getBegin()),
         Sources.getSpellingLineNumber(Range.getEnd()),
         macroTestedBy(Rest.split('\n').first).str()});
  }

  void EndOfMainFile() override {
    std::erase_if(Seen.SkippedRanges, [&](const Conditionals::Skipped &Range) {
      return TimesRead[Range.File] != 1;
    });
  }

private:
  std::string pathOf(clang::FileID File) const {
    const clang::OptionalFileEntryRef Entry =
        Sources.getFileEntryRefForID(File);
    return Entry ? canonicalPath(Entry->getName()) : "";
  }

  clang::Preprocessor &PP;
  const clang::SourceManager &Sources;
  Conditionals &Seen;
  llvm::StringMap<unsigned> TimesRead;
  llvm::StringRef LastGuard;
  SourceLocation LastIf;
};

/// Regular expressions, streams and locales are most of the time that it takes
/// to parse a small program, and their inner workings matter to no rule. Other
/// bodies stay: rules look into them, and they instantiate the user's
/// templates.
class BodySkipper final : public clang::ASTConsumer {
public:
  bool shouldSkipFunctionBody(clang::Decl *Function) override {
    static const llvm::Regex Opaque(
        "/include/c\\+\\+/(.*/"
        ")?(regex|locale_|codecvt|basic_ios|fstream|sstream|[io]?stream(buf)?"
        "\\.tcc|specfun|tr1/.*\\.tcc)[^/]*$");
    const clang::SourceManager &Sources =
        Function->getASTContext().getSourceManager();
    const SourceLocation Where = Sources.getFileLoc(Function->getLocation());
    const auto [Known, IsNew] = Skipped.try_emplace(Sources.getFileID(Where));
    if (IsNew)
      Known->second = Sources.isInSystemHeader(Where) &&
                      Opaque.match(Sources.getFilename(Where));
    return Known->second;
  }

private:
  llvm::DenseMap<clang::FileID, bool> Skipped;
};

class WatchedParse final : public clang::SyntaxOnlyAction {
public:
  bool BeginSourceFileAction(clang::CompilerInstance &Compiler) override {
    clang::Preprocessor &PP = Compiler.getPreprocessor();
    PP.addPPCallbacks(std::make_unique<ConditionalWatcher>(PP, Seen));
    return true;
  }

  std::unique_ptr<clang::ASTConsumer>
  CreateASTConsumer(clang::CompilerInstance &Compiler,
                    llvm::StringRef) override {
    Compiler.getFrontendOpts().SkipFunctionBodies = true;
    return std::make_unique<BodySkipper>();
  }

  Conditionals Seen;
};

} // namespace

Attempt attemptParse(const Project &P, const CompileCommand &Command,
                     const FileContents &Overrides) {
  const Words Arguments = clangArguments(Command, P.unitOf(Command.File));
  const auto Options = std::make_shared<clang::DiagnosticOptions>();
  auto *Errors = new FirstErrorConsumer;
  const auto Diagnostics = llvm::makeIntrusiveRefCnt<clang::DiagnosticsEngine>(
      clang::DiagnosticIDs::create(), *Options, Errors);
  const std::shared_ptr<clang::CompilerInvocation> Invocation =
      clang::createInvocation(
          llvm::map_to_vector(Arguments, [](auto &A) { return A.c_str(); }),
          {.Diags = Diagnostics});

  Attempt Result;
  if (Invocation && Errors->Message.empty()) {
    Invocation->getFrontendOpts().DisableFree = false;
    Invocation->getPreprocessorOpts().DetailedRecord = true;
    // The ASTUnit frees them.
    Invocation->getPreprocessorOpts().RetainRemappedFileBuffers = true;
    FileContents StandIns = standInsFor(P.unitOf(Command.File));
    for (const std::string &Header : Invocation->getPreprocessorOpts().Includes)
      if (llvm::sys::path::stem(Header) == "cmake_pch")
        StandIns[Header] = withoutSystemPragma(contentsOf(Header));
    for (const auto &[Path, Text] :
         llvm::concat<const FileContents::value_type>(StandIns, Overrides))
      Invocation->getPreprocessorOpts().addRemappedFile(
          Path, llvm::MemoryBuffer::getMemBufferCopy(Text, Path).release());
    WatchedParse Action;
    Result.Ast.reset(clang::ASTUnit::LoadFromCompilerInvocationAction(
        Invocation, std::make_shared<clang::PCHContainerOperations>(), Options,
        Diagnostics, &Action));
    Result.Seen = std::move(Action.Seen);
  }
  Result.FirstError = Errors->Message.str();
  if (!Result.FirstError.empty())
    Result.Ast.reset();
  return Result;
}

} // namespace tma
