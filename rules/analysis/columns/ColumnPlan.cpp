#include "rules/analysis/columns/ColumnPlan.h"

#include "rules/advice/Locations.h"
#include "rules/advice/Plan.h"
#include "rules/analysis/columns/walk/Walker.h"
#include "rules/analysis/columns/write/Definitions.h"
#include "rules/analysis/rewrite/SourceText.h"

using namespace clang;
using llvm::StringRef;

namespace tma::analysis::columns {
namespace {

/// A loop with this part of the hottest one's time has its fields kept hot too.
constexpr double MinRelativeShare = 0.1;

std::set<std::string> hotFields(const RecordWalk &Walk) {
  std::set<std::string> Names;
  for (const FieldUse &Use : Walk.Fields)
    if (Use.isHot())
      Names.insert(Use.Field->getName().str());
  return Names;
}

/// Adds the identifiers that the new names must avoid.
void addTakenNames(const RecordDecl &Record, const Shape &Form,
                   std::set<std::string> &Taken) {
  const ASTContext &AST = Record.getASTContext();
  const std::string Stem = StringRef(Form.Name).take_front(2).lower();
  for (const auto &[Name, Identifier] : AST.Idents) {
    bool IsVisible = Identifier->hadMacroDefinition();
    if (Name == "hot" || Name == "cold" ||
        llvm::is_contained(localStems(), Name))
      for (const DeclContext *Outer = Record.getDeclContext(); Outer;
           Outer = Outer->getParent())
        IsVisible |=
            Outer->isLookupContext() && !Outer->lookup(Identifier).empty();
    else
      IsVisible =
          Name.size() > Form.Name.size() &&
          Name.starts_with_insensitive(Stem.substr(0, Form.Name.size()));
    if (IsVisible)
      Taken.insert(Name.str());
  }
}

class ColumnPlan final : public Plan {
public:
  ColumnPlan(const RecordWalk &Walk, Grouping How)
      : Plan({Subject(*Walk.Record)}, std::to_string(static_cast<int>(How))),
        How(How), Form(shapeOf(*Walk.Record)), Hot(hotFields(Walk)),
        Share(Walk.Where->Measured.Share),
        Loop(noteAt(Walk.Where->Node->getSourceRange(), "",
                    Walk.Record->getASTContext())) {}

  void gather(const UnitContext &Unit) override {
    std::vector<const Site *> Loops;
    if (const auto *Record = cast_or_null<RecordDecl>(subject().in(Unit.AST))) {
      if (isa<CXXRecordDecl>(Record) != Form.IsCxx)
        Obstacle = noteAt(Record->getLocation(), "both C and C++ use this type",
                          Unit.AST);
      addTakenNames(*Record, Form, Known.Taken);
      for (const RecordWalk &Walk : walksOver(*Record, Unit))
        if (Walk.MissesCache && !Walk.UsesWhole &&
            Walk.Where->Measured.Share >= MinRelativeShare * Share) {
          Loops.push_back(Walk.Where);
          Hot.merge(hotFields(Walk));
        }
    }
    Walker(Unit.AST, subject(), Form, Known).run(Loops, Unit);
  }

  std::vector<std::string> namesToFollow() const override {
    const std::set<Slot> Reached = Known.converted();
    std::vector<std::string> Names;
    for (const auto &[If, Name] : Known.Followed)
      if (Reached.contains(If))
        Names.push_back(Name);
    return Names;
  }

  std::optional<Note> settle(Fix &Draft) override {
    Converted = Known.converted();
    const Layout Table(Form, How, Hot, Known.Taken,
                       Converted.contains(Vectors));
    if (Obstacle)
      return Obstacle;
    if (Table.Columns.size() < 2)
      return at("the hot loops use all fields between them");
    Writer Out(Known, Converted, Table);
    Edits = Out.run();
    if (Out.Blocker)
      return Out.Blocker;
    if (!Known.HasArray)
      return at(
          "the elements are not in a C array, a std::vector or a std::array");
    addDefinitions(define(Out));
    const auto Bits =
        llvm::find_if(Form.Fields, std::mem_fn(&FieldShape::IsBitField));
    if (Bits != Form.Fields.end() &&
        (Out.needs(Part::Ref) || Out.needs(Part::ConstRef)))
      return at("a reference to an element cannot refer to the bit-field '" +
                Bits->Name + "'");
    Draft.Title = title();
    return std::nullopt;
  }

  UnitEdits edit(const UnitContext &Unit) override {
    UnitEdits Made{std::exchange(Edits, {})};
    const Handles Types(Unit.AST, subject());
    for (const DeclaratorDecl *D : Inventory(Unit.AST).Declarations) {
      const auto *Function = dyn_cast<FunctionDecl>(D);
      if (Converted.contains(Types.slotOf(*D)) ||
          (isa<CXXMethodDecl>(D) &&
           Converted.contains(Handles::thisOf(*Function))))
        Made.Changed.push_back(D);
    }
    if (const NamedDecl *Record = subject().in(Unit.AST))
      include(*Record, Made.Edits);
    return Made;
  }

private:
  const Subject &subject() const { return Subjects.front(); }

  Note at(StringRef Message) const {
    return {Loop.Where, Loop.Length, Message.str()};
  }

  std::string title() const {
    const std::string Names = "'" + llvm::join(Hot, "', '") + "'";
    if (How == Grouping::EachField)
      return "store each field of '" + Form.Name + "' in an array of its own";
    return How == Grouping::ColdTogether
               ? "store " + Names +
                     (Hot.size() == 1 ? " in an array of its own"
                                      : " in arrays of their own") +
                     ", and the rest of '" + Form.Name + "' in another"
               : "store " + Names + " apart from the rest of '" + Form.Name +
                     "'";
  }

  void addDefinitions(const Definitions &New) {
    const std::string &File = subject().Where.File;
    const auto Marked = llvm::find_if(Edits, [](const Edit &E) {
      return StringRef(E.Text).contains(DefinitionsMark);
    });
    const bool IsUsedEarly = llvm::any_of(Edits, [&](const Edit &E) {
      return E.File == File && Form.Start <= E.Offset && E.Offset < Form.End;
    });
    std::set<std::pair<std::string, unsigned>> Announced;
    for (const Region &Each : Known.Announcements)
      if (llvm::any_of(Edits,
                       [&](const Edit &E) { return E.File == Each.File; }))
        Announced.emplace(Each.File,
                          Known.Texts.at(Each.File).find(';', Each.End) + 1);

    const std::string After =
        New.After.empty()
            ? ""
            : "\n\n" + New.After + (Form.Style.IsSpacedOut ? "" : "\n");
    if (Marked != Edits.end())
      Marked->Text = replaceAll(Marked->Text, DefinitionsMark, After);
    else if (!After.empty())
      Edits.push_back({File, Form.End, 0, After});
    if (!New.Inside.empty())
      Edits.push_back({File, Form.AfterBrace, 0, "\n" + New.Inside + "\n"});
    if (!New.Announcement.empty() && (IsUsedEarly || !New.Inside.empty()))
      Edits.push_back({File, Form.Start, 0, New.Announcement + "\n\n"});
    for (const auto &[Path, Offset] : Announced)
      Edits.push_back({Path, Offset, 0, "\n" + New.Types});
    for (Edit &Each : Edits) {
      const auto Text = Known.Texts.find(Each.File);
      const bool HasReturns =
          Text == Known.Texts.end()
              ? Form.Style.LineEnd == "\r\n"
              : StringRef(Text->second).detectEOL() == "\r\n";
      if (HasReturns)
        Each.Text =
            replaceAll(replaceAll(Each.Text, "\r\n", "\n"), "\n", "\r\n");
    }
    Headers = New.Headers;
  }

  void include(const NamedDecl &Record, std::vector<Edit> &Into) {
    const SourceManager &SM = Record.getASTContext().getSourceManager();
    const SourceText Text(Record.getASTContext(), Record.getLocation());
    std::string Lines;
    for (const std::string &Header : std::exchange(Headers, {})) {
      // The new code names what <cstdlib> and <cstring> declare without std::.
      const std::string InC =
          Header == "<cstddef>"
              ? Header
              : "<" + Header.substr(2, Header.size() - 3) + ".h>";
      if (!Text.include({Header, InC}, Form.Start, Into))
        Lines += "#include " + Header + Form.Style.LineEnd;
    }
    const Decl *Outermost = &Record;
    while (!Outermost->getLexicalDeclContext()->isTranslationUnit())
      Outermost = cast<Decl>(Outermost->getLexicalDeclContext());
    const auto [File, Offset] =
        SM.getDecomposedExpansionLoc(Outermost->getBeginLoc());
    if (!Lines.empty())
      Into.insert(Into.begin(),
                  {subject().Where.File,
                   startWithComments(SM.getBufferData(File), Offset), 0,
                   Lines + Form.Style.LineEnd});
  }

  const Grouping How;
  const Shape Form;
  std::set<std::string> Hot;
  const double Share;
  const Note Loop;
  std::optional<Note> Obstacle;
  Facts Known;
  std::set<Slot> Converted;
  /// Both are handed out once.
  std::vector<Edit> Edits;
  std::vector<std::string> Headers;
};

} // namespace

void offer(Finding &F, const RecordWalk &Walk, llvm::ArrayRef<Grouping> Ways) {
  F.Map = mapOf(Walk);
  F.Evidence.insert(F.Evidence.begin(), describe(Walk));
  F.Obstacle = whyInseparable(*Walk.Record);
  if (F.Obstacle)
    return;
  for (const Grouping How : Ways)
    F.Fixes.push_back(
        {.Title = "store the fields of '" + nameOf(*Walk.Record) + "' apart",
         .Justification = "every use of these arrays is rewritten, and none of "
                          "them can tell how the elements are stored",
         .Pending = std::make_shared<ColumnPlan>(Walk, How)});
}

} // namespace tma::analysis::columns
