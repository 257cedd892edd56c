#include "advisor/analyze/ProjectCode.h"

#include "advisor/project/Files.h"
#include "advisor/project/Flags.h"
#include "advisor/report/Names.h"
#include "profiler/profile/UserCode.h"

using namespace llvm;

namespace tma {
namespace {

using Reason = Compilation::Reason;

/// The user's files as the parser read them, which is what edits refer to.
SourceTexts sourcesOf(const clang::SourceManager &Manager) {
  SourceTexts Sources;
  for (const auto &[File, Contents] :
       make_range(Manager.fileinfo_begin(), Manager.fileinfo_end())) {
    const std::optional<StringRef> Text = Contents->getBufferDataIfLoaded();
    if (!Text || isSystemPath(File.getName()))
      continue;
    const StringRef Path = Manager.getFileManager().getCanonicalName(File);
    if (!isSystemPath(Path))
      Sources.emplace(Path, *Text);
  }
  return Sources;
}

Error announce(const AnalysisOptions &Opts, StringRef Activity) {
  if (Opts.Abandoned && Opts.Abandoned())
    return createStringError("the analysis was abandoned");
  if (Opts.Progress)
    Opts.Progress(Activity);
  return Error::success();
}

bool hasStrictAliasing(const CompileCommand &Command) {
  for (const std::string &Flag : reverse(Command.Flags))
    if (Flag == "-fstrict-aliasing" || Flag == "-fno-strict-aliasing")
      return Flag == "-fstrict-aliasing";
  return true;
}

} // namespace

const std::deque<ProjectCode::Entry> &ProjectCode::entries() {
  if (!Entries) {
    Entries.emplace();
    for (Compilation &How : compilationsOf(Proj, Opts.Overrides))
      Entries->push_back({{How.Command.File, How.Why >= Reason::WithAssertions,
                           How.IsInSharedLibrary},
                          std::move(How)});
  }
  return *Entries;
}

UnitList ProjectCode::unitsIncluding(StringRef File) {
  UnitList Units;
  for (const Entry &Each : entries())
    if (Each.How.Files.contains(File.str()))
      Units.push_back(&Each);
  return Units;
}

UnitList ProjectCode::unitsMentioning(StringRef Name, const UnitList &Others) {
  const auto IsProfiled = [&](const CodeUnit *Unit) {
    return Proj.unitOf(Unit->MainFile) != nullptr;
  };
  const auto Mentions = [&](const std::string &File) {
    const auto [Text, IsNew] = Texts.try_emplace(File);
    if (IsNew)
      Text->second = Opts.Overrides.contains(File) ? Opts.Overrides.at(File)
                                                   : contentsOf(File);
    return Name == "*" || holdsWord(Text->second, Name);
  };
  // Another program may use the same name for something else.
  const bool IsOneProgram = all_of(Others, [&](const CodeUnit *Unit) {
    return Unit->IsOptional || IsProfiled(Unit);
  });
  UnitList Units;
  for (const Entry &Each : entries())
    if (Each.How.Why != Reason::Stray && (!IsOneProgram || IsProfiled(&Each)) &&
        any_of(Each.How.Files, Mentions))
      Units.push_back(&Each);
  return Units;
}

bool ProjectCode::isInstalled(StringRef File) {
  const auto [Known, IsNew] = Installed.try_emplace(File.str());
  if (IsNew)
    Known->second = tma::isInstalled(Proj, File);
  return Known->second;
}

std::string ProjectCode::nameOf(StringRef File) const {
  return pathFrom(Opts.Directory, File);
}

Expected<ParsedCode> ProjectCode::parse(const std::string &MainFile) {
  Expected<CompileCommand> Command = Proj.commandFor(MainFile);
  if (!Command)
    return Command.takeError();
  return parse(Compilation{.Command = *Command});
}

Expected<ParsedCode> ProjectCode::parse(const CodeUnit &Unit) {
  return parse(static_cast<const Entry &>(Unit).How);
}

Error ProjectCode::tryEdits(const CodeUnit &Unit, ArrayRef<Edit> Edits) {
  if (Error Stop =
          announce(Opts, "checking an edit of " + nameOf(Unit.MainFile)))
    return Stop;
  Expected<FileContents> Files = textsAfter(Edits);
  if (!Files)
    return Files.takeError();
  const Compilation &How = static_cast<const Entry &>(Unit).How;
  // A guess may have been corrected since the units were listed.
  return parseUnit(Proj,
                   How.Why == Reason::Primary
                       ? cantFail(Proj.commandFor(Unit.MainFile))
                       : How.Command,
                   *Files)
      .takeError();
}

Expected<FileContents> ProjectCode::textsAfter(ArrayRef<Edit> Edits) {
  const std::scoped_lock Guard(Lock);
  auto Changes = changesOf(Edits, [&](StringRef Path) {
    const auto Read = Sources.find(Path.str());
    return Read == Sources.end() ? readText(Path) : Read->second;
  });
  if (!Changes)
    return Changes.takeError();
  FileContents Files = Opts.Overrides;
  for (FileChange &Change : *Changes)
    Files[Change.Path] = std::move(Change.After);
  return Files;
}

Expected<ParsedCode> ProjectCode::parse(const Compilation &How) {
  const std::string &File = How.Command.File;
  std::vector<std::string> Key{File};
  if (How.Why != Reason::Primary)
    append_range(Key, concat<const std::string>(
                          How.Command.Flags, ArrayRef(How.Command.Compiler)));
  std::shared_ptr<ParsedUnit> Unit;
  if (const std::scoped_lock Guard(Lock); Cache.contains(Key))
    Unit = Cache.at(Key);

  if (!Unit) {
    if (Error Stop = announce(Opts, "reading " + nameOf(File)))
      return Stop;
    Expected<ParsedUnit> Parsed =
        How.Why == Reason::Primary
            ? parseUnit(Proj, File, Opts.Overrides)
            : parseUnit(Proj, How.Command, Opts.Overrides);
    if (!Parsed)
      return Parsed.takeError();
    Unit = std::make_shared<ParsedUnit>(std::move(*Parsed));
    const std::scoped_lock Guard(Lock);
    Sources.merge(sourcesOf(Unit->context().getSourceManager()));
    if (Cache.size() < MaxCachedUnits)
      Cache[Key] = Unit;
  }
  return ParsedCode{Unit->context(), Unit->preprocessor(),
                    optionsFor(How.Command), Unit->doubt(), Unit};
}

Options ProjectCode::adopt(const std::string &MainFile,
                           const clang::ASTContext &AST) {
  const auto Command = expectedToOptional(Proj.commandFor(MainFile));
  const std::scoped_lock Guard(Lock);
  Sources.merge(sourcesOf(AST.getSourceManager()));
  return optionsFor(Command.value_or(CompileCommand()));
}

Options ProjectCode::optionsFor(const CompileCommand &Command) const {
  Options ForUnit = Opts.Advice;
  ForUnit.StrictAliasing &= hasStrictAliasing(Command);
  ForUnit.CarriesOutPlans = true;
  ForUnit.Flags = flagsAsBuilt(Proj, Command);
  return ForUnit;
}

} // namespace tma
