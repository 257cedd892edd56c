// Rules see one unit at a time, but code in a header belongs to many. A fix
// stands only if every unit that has a say agrees on it: those in which the
// code is hot, and, for a template, all others that could instantiate it.
#include "advisor/analyze/Analyze.h"

#include "advisor/analyze/BuildChanges.h"
#include "advisor/analyze/Caveats.h"
#include "advisor/analyze/HotUnits.h"
#include "advisor/analyze/Hotspots.h"
#include "advisor/analyze/ProjectCode.h"
#include "profiler/profile/UserCode.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/ThreadPool.h"

#include <set>

using namespace llvm;

namespace tma {
namespace {

/// Parsing more to confirm one fix would take minutes.
constexpr size_t MaxUnitsToConfirm = 64;

void reduceToAdvice(Finding &F, const Twine &Reason) {
  if (!F.Fixes.empty())
    withdrawFixes(F, {.Where = F.Where, .Message = Reason.str()});
}

/// Merges another unit's view of the same code into \p F.
void reconcile(Finding &F, const Finding &Other) {
  F.Share = std::max(F.Share, Other.Share);
  F.SharedTemplate |= Other.SharedTemplate;
  keepCommonFixes(F, Other);
}

class Analyzer {
public:
  Analyzer(const Profile &P, const Project &Proj, const AnalysisOptions &Opts,
           Report &Result)
      : P(P), Proj(Proj), Opts(Opts), Result(Result),
        Code(Proj, Opts, Result.Sources) {}

  void run() {
    const HotUnits Hot =
        findHotUnits(P, Opts.Advice.MinShare, Opts.Overrides, Opts.Directory);
    append_range(Result.Warnings, Hot.Warnings);
    adviseUnits(Hot.MainFiles);
    for (Finding &F : Result.Findings)
      keepToOwnFiles(F, Code);
    confirmTemplates();
    carryOutPlans(Result.Findings, Code, P);
    settleBuildChanges(Result.Findings, Proj);
    erase_if(Result.Findings, [&](const Finding &F) { return !isWanted(F); });
    std::ranges::sort(Result.Findings, {}, [](const Finding &F) {
      // An edit comes before mere advice on code of about the same weight.
      const double Worth = F.Fixes.empty() ? F.Share / 2 : F.Share;
      return std::tuple(-Worth, F.Where.File, F.Where.Line, F.Rule);
    });
  }

private:
  /// What one unit has to say.
  struct Opinion {
    std::vector<Finding> Findings;
    /// Why it could not be parsed.
    std::string Failure;
  };

  using Question =
      function_ref<std::vector<Finding>(clang::ASTContext &, const Options &)>;

  Opinion consult(const std::string &MainFile, Question Ask) {
    if (Opts.FocusAST && MainFile == Opts.Focus)
      return {Ask(*Opts.FocusAST, Code.adopt(MainFile, *Opts.FocusAST))};
    Expected<ParsedCode> Unit = Code.parse(MainFile);
    if (!Unit)
      return {.Failure = toString(Unit.takeError())};
    Opinion Said{Ask(Unit->AST, Unit->Opts)};
    if (!Unit->Doubt.empty())
      for (Finding &F : Said.Findings)
        reduceToAdvice(F, Unit->Doubt);
    return Said;
  }

  /// Parses the units in parallel; the opinions are in their order.
  std::vector<Opinion> consultAll(ArrayRef<std::string> MainFiles,
                                  Question Ask) {
    std::vector<Opinion> Opinions(MainFiles.size());
    DefaultThreadPool Pool;
    for (size_t I = 0; I < MainFiles.size(); ++I)
      Pool.async([&, I] { Opinions[I] = consult(MainFiles[I], Ask); });
    Pool.wait();
    return Opinions;
  }

  void adviseUnits(ArrayRef<std::string> MainFiles) {
    const auto Advise = [&](clang::ASTContext &AST, const Options &ForUnit) {
      return advise(AST, P, ForUnit);
    };
    std::vector<std::string> Units = MainFiles;
    const bool IsHot = is_contained(Units, Opts.Focus);
    const std::string Lead = IsHot ? Opts.Focus : unitToPreview(Units);
    const Opinion First =
        std::erase(Units, Lead) ? consult(Lead, Advise) : Opinion();
    if (IsHot)
      InFocus = First;
    if (Opts.WithoutHeaders)
      erase_if(InFocus.Findings,
               [&](const Finding &F) { return F.Where.File != Opts.Focus; });
    if (Opts.Preview) {
      Report Early = Result;
      Early.Findings = First.Findings;
      settleBuildChanges(Early.Findings, Proj);
      Opts.Preview(std::move(Early));
    }
    // The focus may also be a header, of which any unit may speak.
    if ((IsHot || Proj.unitOf(Opts.Focus)) &&
        none_of(InFocus.Findings, [&](auto &F) { return concernsOthers(F); }))
      return add(InFocus, Opts.Focus);

    const std::vector<Opinion> Opinions = consultAll(Units, Advise);
    const Opinion *Next = Opinions.data();
    for (const std::string &MainFile : MainFiles)
      add(MainFile == Lead ? First : *Next++, MainFile);
  }

  /// The one in which a header in focus is hottest; empty if none is needed.
  std::string unitToPreview(ArrayRef<std::string> Units) const {
    if (Opts.Preview)
      for (const std::string &Unit : unitsOfHottestLine(P, Opts.Focus))
        if (is_contained(Units, Unit))
          return Unit;
    return "";
  }

  /// Whether the findings of other units may change or replace this one.
  bool concernsOthers(const Finding &F) const {
    return F.Where.File != Opts.Focus || !F.Builds.empty() ||
           any_of(F.Fixes, std::mem_fn(&Fix::Pending));
  }

  bool isWanted(const Finding &F) const {
    return Opts.Focus.empty() || F.Where.File == Opts.Focus ||
           any_of(InFocus.Findings, [&](const Finding &Own) {
             return Own.Rule == F.Rule && Own.Where == F.Where;
           });
  }

  void add(const Opinion &Said, const std::string &MainFile) {
    if (!Said.Failure.empty())
      Result.Warnings.push_back(Said.Failure);
    for (const Finding &F : Said.Findings)
      add(F, MainFile);
  }

  void add(Finding New, const std::string &MainFile) {
    const auto Known = find_if(Result.Findings, [&](const Finding &F) {
      return F.Rule == New.Rule && F.Where == New.Where;
    });
    Heard.emplace(Known - Result.Findings.begin(), MainFile);
    if (Known == Result.Findings.end())
      Result.Findings.push_back(std::move(New));
    else
      reconcile(*Known, New);
  }

  /// The units that include the header of a finding and did not offer it.
  std::vector<std::string> unheardUnits(size_t Index) {
    Finding &F = Result.Findings[Index];
    if (!F.SharedTemplate || F.Fixes.empty())
      return {};
    std::vector<std::string> Units =
        Proj.unitsIncluding(F.Where.File, Opts.Overrides);
    erase_if(Units, [&](auto &Unit) { return Heard.contains({Index, Unit}); });
    if (Units.size() <= MaxUnitsToConfirm)
      return Units;
    reduceToAdvice(F, formatv("{0} other files include this template, which is "
                              "too many to check how each one uses it",
                              Units.size()));
    return {};
  }

  void confirmTemplates() {
    // Findings that the same units must confirm share the parsing.
    std::map<std::vector<std::string>, std::vector<Finding *>> ByUnits;
    for (auto [Index, F] : enumerate(Result.Findings))
      ByUnits[unheardUnits(Index)].push_back(&F);
    for (const auto &[Units, Findings] : ByUnits)
      confirmWith(Units, Findings);
  }

  void confirmWith(ArrayRef<std::string> Units, ArrayRef<Finding *> Findings) {
    const std::vector<Opinion> Opinions = consultAll(
        Units, [&](clang::ASTContext &Context, const Options &ForUnit) {
          std::vector<Finding> Copies;
          for (const Finding *F : Findings)
            confirm(Copies.emplace_back(*F), Context, P, ForUnit);
          return Copies;
        });
    for (const auto &[Unit, Said] : zip(Units, Opinions))
      for (const auto &[I, F] : enumerate(Findings)) {
        // An obstacle from confirm() already says that it is another unit's.
        if (Said.Failure.empty() && Said.Findings[I].Fixes.empty())
          withdrawFixes(*F, *Said.Findings[I].Obstacle);
        else if (Said.Failure.empty())
          keepCommonFixes(*F, Said.Findings[I]);
        else
          reduceToAdvice(*F, Code.nameOf(Unit) +
                                 " may use this template too, and "
                                 "could not be checked: " +
                                 Said.Failure);
      }
  }

  const Profile &P;
  const Project &Proj;
  const AnalysisOptions &Opts;
  Report &Result;
  ProjectCode Code;
  Opinion InFocus;
  /// The index of a finding, and a unit that offered it.
  std::set<std::pair<size_t, std::string>> Heard;
};

} // namespace

void locateSources(Profile &P, const Project &Proj) {
  for (SourceFile &File : P.Files) {
    if (isSystemPath(File.Path))
      continue;
    File.Path = Proj.locate(File.Path);
    if (File.Hash)
      continue;
    if (const auto Text = expectedToOptional(readText(File.Path)))
      File.Hash = hashSource(*Text);
  }
}

Report analyze(const Profile &P, const Project &Proj,
               const AnalysisOptions &Opts) {
  Report Result{.Recorded = P.Recorded,
                .Time = breakDown(P),
                .Warnings = caveatsOf(P, Opts.Directory),
                .Directory = Opts.Directory,
                .Root = Proj.root()};
  addFindings(Result, P, Proj, Opts);
  return Result;
}

void addFindings(Report &R, const Profile &P, const Project &Proj,
                 const AnalysisOptions &Opts) {
  // The timer does not see the kernel, so a long run there has few samples.
  if (const Regime Where = regimeOf(P.Recorded);
      Where == Regime::Kernel || (Where == Regime::Cpu && isLongEnough(P)))
    Analyzer(P, Proj, Opts, R).run();
  for (Finding &F : R.Findings)
    F.Share *= 1 - R.Time.Lost;
}

} // namespace tma
