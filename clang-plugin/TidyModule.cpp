// clang-tidy --load=libTmaTidy.so --checks='tma-*': a check for each rule.
#include "advisor/store/Store.h"
#include "clang-plugin/host/Consult.h"
#include "clang-plugin/host/Places.h"

#include "clang-tidy/ClangTidyCheck.h"
#include "clang-tidy/ClangTidyModule.h"

using namespace clang;
using namespace clang::tidy;

namespace tma {
namespace {

std::string currentDirectory() {
  SmallString<128> Path;
  std::ignore = llvm::sys::fs::current_path(Path);
  return std::string(Path);
}

/// clang-tidy moves on to the directory of each compile command.
const std::string StartingDirectory = currentDirectory();

void tell(const Twine &Text) {
  llvm::errs() << "tma-advise: note: " << Text << '\n';
}

/// Rules yield to each other and fixes compete, so one analysis must serve all
/// checks. The first that is enabled makes it, and speaks for the others.
class RuleCheck final : public ClangTidyCheck {
public:
  RuleCheck(StringRef Name, ClangTidyContext *Context,
            ArrayRef<std::string> AllNames)
      : ClangTidyCheck(Name, Context), Context(*Context),
        Shared("tma", Context->getOptions().CheckOptions, Context),
        Profile(Shared.get("Profile", "")) {
    llvm::copy_if(AllNames, std::back_inserter(Enabled), [&](StringRef Each) {
      return Context->isCheckEnabled(Each);
    });
    Speaks = !Enabled.empty() && Enabled.front() == Name;
  }

  void storeOptions(ClangTidyOptions::OptionMap &Map) override {
    Shared.store(Map, "Profile", Profile);
  }

  void registerMatchers(ast_matchers::MatchFinder *Finder) override {
    if (Speaks)
      Finder->addMatcher(ast_matchers::translationUnitDecl(), this);
  }

  void check(const ast_matchers::MatchFinder::MatchResult &Match) override {
    SmallString<128> Named(Profile.empty() ? std::getenv(ProfileVariable)
                                           : Profile.c_str());
    if (!Named.empty())
      llvm::sys::path::make_absolute(StartingDirectory, Named);
    const Answer A =
        consult(*Match.Context, Named, {.Rules = llvm::join(Enabled, ",")});
    llvm::for_each(A.Remarks, tell);
    for (const Warning &W : A.Warnings)
      report(W, *Match.SourceManager);
  }

private:
  void report(const Warning &W, const SourceManager &SM) {
    const std::string Name = "tma-" + W.Rule;
    const PlacedNote Headline = place(W.Headline, {}, SM);
    Context.diag(Name, Headline.Where, "%0")
        << Headline.Message << hintsOf(W.FixIts, SM);
    for (const Note &Each : W.Notes) {
      const PlacedNote N = place(Each, Headline.Where, SM);
      const DiagnosticBuilder Added =
          Context.diag(Name, N.Where, "%0", DiagnosticIDs::Note);
      Added << N.Message;
      for (const CharSourceRange &Range : N.Ranges)
        Added << Range;
    }
  }

  ClangTidyContext &Context;
  const OptionsView Shared;
  const std::string Profile;
  std::vector<std::string> Enabled;
  bool Speaks = false;
};

std::vector<std::string> checkNames() {
  std::vector<std::string> Names;
  if (llvm::Expected<const Engine *> Loaded = loadEngine())
    for (const RuleDescription &Rule : (*Loaded)->DescribeRules("*"))
      Names.push_back("tma-" + Rule.Name);
  else
    tell(toString(Loaded.takeError()));
  return Names;
}

class TidyModule final : public ClangTidyModule {
  void addCheckFactories(ClangTidyCheckFactories &Factories) override {
    static const std::vector<std::string> Names = checkNames();
    for (const std::string &Each : Names)
      Factories.registerCheckFactory(
          Each, [](StringRef Name, ClangTidyContext *Context) {
            return std::make_unique<RuleCheck>(Name, Context, Names);
          });
  }
};

const ClangTidyModuleRegistry::Add<TidyModule>
    Entry("tma-module", "What a tma-advise profile shows to be slow");

} // namespace
} // namespace tma
