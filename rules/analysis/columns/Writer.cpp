#include "rules/analysis/columns/Writer.h"

using llvm::StringRef;

namespace tma::analysis::columns {

std::set<Slot> Facts::converted() const {
  std::set<Slot> Reached;
  std::vector<Slot> Work(Seeds.begin(), Seeds.end());
  Work.push_back(Always);
  while (!Work.empty()) {
    const Slot Next = std::move(Work.back());
    Work.pop_back();
    if (const auto Out = Flows.find(Next);
        Reached.insert(Next).second && Out != Flows.end())
      llvm::append_range(Work, Out->second);
  }
  return Reached;
}

Writer::Writer(const Facts &Known, const std::set<Slot> &Converted,
               const Layout &Table)
    : Table(Table), Known(Known), Converted(Converted) {
  for (const Rewrite &Each : Known.Rewrites)
    if (isConverted(Each.If))
      Active[{Each.Where.File, Each.Where.Begin, -int64_t{Each.Where.End},
              !Each.IsConversion}]
          .push_back(&Each);
}

std::vector<Edit> Writer::run() {
  for (const Duty &Each : Known.Duties)
    if (isConverted(Each.If))
      Each.Do(*this);
  std::vector<Edit> Edits;
  for (const auto &[File, Text] : Known.Texts)
    llvm::append_range(
        Edits, editsIn({File, 0, static_cast<unsigned>(Text.size())}, true));
  return Edits;
}

StringRef Writer::original(const Region &Where) const {
  return StringRef(Known.Texts.at(Where.File)).slice(Where.Begin, Where.End);
}

std::string Writer::render(const Alternatives &Same) {
  UnderWay.push_back(Same.front());
  const std::string New = Same.front()->New(*this);
  for (const Rewrite *Other : llvm::drop_begin(Same))
    if (Other->New(*this) != New)
      block("this text is compiled more than once, and would have to change "
            "in different ways");
  UnderWay.pop_back();
  return New;
}

std::vector<Edit> Writer::editsIn(const Region &Where, bool Converted) {
  std::vector<Edit> Edits;
  unsigned Done = Where.Begin;
  for (const auto &[Key, Same] : llvm::make_range(
           Active.lower_bound(
               {Where.File, Where.Begin, -int64_t{Where.End}, !Converted}),
           Active.lower_bound({Where.File, Where.End, INT64_MIN, false}))) {
    const Region &Inner = Same.front()->Where;
    if (Inner.End <= Done || llvm::is_contained(UnderWay, Same.front()))
      continue;
    if (Inner.Begin < Done || Inner.End > Where.End) {
      block(noteOn(Inner, "two edits would overlap here"));
      continue;
    }
    if (std::string New = render(Same); New != original(Inner))
      Edits.push_back(
          {Inner.File, Inner.Begin, Inner.End - Inner.Begin, std::move(New)});
    Done = Inner.End;
  }
  return Edits;
}

std::string Writer::text(const Region &Where, bool Converted) {
  if (Where.Begin >= Where.End)
    return "";
  std::string Text = original(Where).str();
  const std::vector<Edit> Edits = editsIn(Where, Converted);
  for (const Edit &Each : llvm::reverse(Edits))
    Text.replace(Each.Offset - Where.Begin, Each.Length, Each.Text);
  return Text;
}

Region Writer::choose(llvm::ArrayRef<Region> Spellings,
                      const std::optional<Region> &InFile) {
  for (const Region &Each : llvm::reverse(Spellings))
    if (UnderWay.back()->Where.contains(Each))
      return Each;
  // An index that is a macro goes wherever its variable was used.
  if (InFile && InFile->File == UnderWay.back()->Where.File &&
      InFile->End <= UnderWay.back()->Where.Begin)
    return *InFile;
  block("a macro hides a part of what would have to change here");
  return {};
}

void Writer::need(Part Owner, StringRef Member) {
  if (!Table.Record.IsCxx && Owner == Part::ConstPtr)
    Owner = Part::Ptr;
  Needs.emplace(Owner, "");
  Needs.emplace(Owner, Member);
}

bool Writer::needs(Part Owner, StringRef Member) const {
  return Needs.contains({Owner, Member.str()});
}

std::string Writer::type(Part Which) {
  need(Which);
  return Table.typeName(Which);
}

std::string Writer::function(StringRef Verb) {
  need(Part::Functions, Verb);
  return Table.functionName(Verb);
}

void Writer::block(Note Why) {
  if (!Blocker)
    Blocker = std::move(Why);
}

void Writer::block(StringRef Why) {
  block(noteOn(UnderWay.back()->Where, Why));
}

Note Writer::noteOn(const Region &Where, StringRef Message) const {
  const StringRef Text = Known.Texts.at(Where.File);
  const auto Line =
      static_cast<unsigned>(Text.take_front(Where.Begin).count('\n'));
  return {
      {Where.File, Line + 1, Where.Begin - lineStart(Text, Where.Begin) + 1},
      std::min(Where.End, lineEnd(Text, Where.Begin)) - Where.Begin,
      Message.str()};
}

} // namespace tma::analysis::columns
