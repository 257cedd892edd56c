// clang -fplugin=libTmaPlugin.so: the findings as warnings of an ordinary
// build, which otherwise goes on exactly as it would without them.
#include "clang-plugin/host/Consult.h"
#include "clang-plugin/host/Places.h"

#include "clang/AST/ASTConsumer.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

using namespace clang;

namespace tma {
namespace {

struct Settings {
  std::string Profile;
  Options Opts;
};

/// A stored diagnostic keeps its level, so -Werror does not make it fatal.
void report(DiagnosticsEngine &Diags, DiagnosticsEngine::Level Level,
            const PlacedNote &N, ArrayRef<FixItHint> Hints = {}) {
  const unsigned ID = Diags.getDiagnosticIDs()->getCustomDiagID(
      static_cast<DiagnosticIDs::Level>(Level), "%0");
  Diags.Report(StoredDiagnostic(
      Level, ID, N.Message,
      N.Where.isValid() ? FullSourceLoc(N.Where, Diags.getSourceManager())
                        : FullSourceLoc(),
      N.Ranges, Hints));
}

void remark(DiagnosticsEngine &Diags, const Twine &Text) {
  report(Diags, DiagnosticsEngine::Remark,
         {.Message = ("tma-advise: " + Text).str()});
}

class Adviser final : public ASTConsumer {
public:
  explicit Adviser(Settings Given) : Given(std::move(Given)) {}

  void HandleTranslationUnit(ASTContext &AST) override {
    DiagnosticsEngine &Diags = AST.getDiagnostics();
    const SourceManager &SM = AST.getSourceManager();
    // A header that is being precompiled will be seen in the units that use it.
    if (Diags.hasErrorOccurred() || Diags.getIgnoreAllWarnings() ||
        AST.getLangOpts().CompilingPCH)
      return;
    const Answer A = consult(AST, Given.Profile, Given.Opts);
    for (const std::string &Text : A.Remarks)
      remark(Diags, Text);
    for (const Warning &W : A.Warnings) {
      PlacedNote Headline = place(W.Headline, {}, SM);
      Headline.Message += " [tma-" + W.Rule + "]";
      report(Diags, DiagnosticsEngine::Warning, Headline,
             hintsOf(W.FixIts, SM));
      for (const Note &N : W.Notes)
        report(Diags, DiagnosticsEngine::Note, place(N, Headline.Where, SM));
    }
  }

private:
  Settings Given;
};

class Plugin final : public PluginASTAction {
  bool ParseArgs(const CompilerInstance &Compiler,
                 const std::vector<std::string> &Arguments) override {
    for (StringRef Argument : Arguments)
      if (Argument.consume_front("profile="))
        Given.Profile = Argument;
      else if (Argument.consume_front("rules="))
        Given.Opts.Rules = Argument;
      else
        remark(Compiler.getDiagnostics(),
               "-fplugin-arg-tma-" + Argument +
                   " is ignored; there are profile=PATH and rules=LIST");
    Given.Opts.StrictAliasing = !Compiler.getCodeGenOpts().RelaxedAliasing;
    return true;
  }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &,
                                                 StringRef) override {
    return std::make_unique<Adviser>(std::move(Given));
  }

  // Any later, and Clang would have to keep the AST while it optimises.
  ActionType getActionType() override { return AddBeforeMainAction; }

  Settings Given;
};

const FrontendPluginRegistry::Add<Plugin>
    Entry("tma", "Warn of what a tma-advise profile shows to be slow");

} // namespace
} // namespace tma
