#include "rules/analysis/arrays/merge/Merger.h"

#include "rules/analysis/effects/Syntax.h"

using namespace clang;

namespace tma::arrays {
namespace {

constexpr uint64_t MaxRecordBytes = 64;
// A loop that streams through only some of the arrays will fetch them all. This
// is the part of the gathers' time that such loops may take now.
constexpr double MaxStreamingTime = 0.5;

std::optional<uint64_t> bytesOf(const Visit &Each, const Program &Code) {
  const QualType Type = Each.Element->getType();
  const QualType Holder = heldType(*Each.Array.Holder);
  const ASTContext &AST = Code.contextOf(Each.Element);
  if (isa<FunctionDecl>(Each.Array.Holder->decl()) ||
      !Each.Element->isLValue() || Type->isIncompleteType() ||
      !Type.isTriviallyCopyableType(AST) || Type.isVolatileQualified() ||
      elementTypeOf(Holder).isNull() ||
      analysis::containerName(Type).contains("atomic"))
    return std::nullopt;
  const uint64_t Bytes = AST.getTypeSizeInChars(Type).getQuantity();
  // A small table stays in the cache as it is.
  constexpr uint64_t SmallTable = 4096;
  return fixedLengthOf(Holder) && Holder.isConstQualified() &&
                 *fixedLengthOf(Holder) * Bytes <= SmallTable
             ? std::nullopt
             : std::optional(Bytes);
}

bool pays(Family &Arrays, const Bundles &Found, size_t Roles) {
  double Gathering = 0;
  double Streaming = 0;
  for (const Site *Hot : Arrays.All.hotSites()) {
    std::set<unsigned> Streamed;
    bool Gathers = false;
    for (const Visit &Each : visitsOf(*Hot, Arrays.Vals))
      if (Arrays.Holders.contains(Each.Array.Holder)) {
        Gathers |= Each.IsScattered;
        if (Each.Direction != Visit::Still)
          Streamed.insert(Found.roleOf(*Each.Array.Holder));
      }
    const double Time = Hot->Measured.Share - Hot->Measured.LibraryShare;
    Gathering += Gathers ? Time : 0;
    Streaming +=
        !Gathers && !Streamed.empty() && Streamed.size() < Roles ? Time : 0;
  }
  return Streaming < Gathering * MaxStreamingTime;
}

Outcome attempt(llvm::ArrayRef<const Entity *> Seeds, const Stmt *Loop,
                Workspace &All) {
  Family Arrays(All);
  Bundles Found(Arrays);
  if (!Found.find(Seeds))
    return Arrays.finish("", "");
  if (!pays(Arrays, Found, Seeds.size()))
    return {.Blocker = Note{}};
  // The names are best taken from where the arrays live.
  std::vector<const Entity *> Owners = Seeds.vec();
  for (const Bundle &Each : llvm::reverse(Found.All))
    if (Each.size() == Seeds.size() &&
        !isa<ParmVarDecl>(Each.front()->decl()) &&
        !Each.front()->decl().isTemplated())
      for (const Entity *Member : Each)
        Owners[Found.roleOf(*Member)] = Member;
  const MergedType Record(Owners, Loop, Arrays);
  if (!Merger(Arrays, Found, Record).run())
    Arrays.refuse({.By = Loop});
  return Arrays.finish("merge " + listOf({Owners.begin(), Owners.end()}) +
                           " into one array of structs",
                       "they have one length and one lifetime, and every use "
                       "keeps its element");
}

} // namespace

std::vector<Visit> parallelVisitsOf(const Site &Hot, Values &Vals) {
  // Two loads of `order[i]` are two symbols, and yet most likely one number.
  std::map<std::pair<std::string, const Frame *>, Polynomial> ByText;
  const auto IndexOf = [&](const Visit &Each) {
    const Polynomial Own = analysis::unwrapped(Each.Index);
    Framed Written{Subscript::of(Each.Element)->Index, Each.In};
    for (Framed Next = Written; Next.E;
         Next = Vals.definitionOf(Next.E, *Next.In))
      Written = Next;
    const auto Text = Written.E && isPure(Written.E, Vals.Code)
                          ? regionOf(Written.E->getSourceRange(),
                                     Vals.Code.contextOf(Written.E))
                          : std::nullopt;
    return Text ? ByText.try_emplace({Text->text().str(), Written.In}, Own)
                      .first->second
                : Own;
  };
  std::map<Polynomial, std::vector<Visit>> ByIndex;
  std::map<Polynomial, uint64_t> Bytes;
  for (Visit &Each : visitsOf(Hot, Vals)) {
    const std::optional<uint64_t> Own = bytesOf(Each, Vals.Code);
    const Polynomial Index = IndexOf(Each);
    if (!Each.IsScattered || !Own || Bytes[Index] + *Own > MaxRecordBytes ||
        llvm::any_of(ByIndex[Index], [&](const Visit &Old) {
          return Old.Array.Holder == Each.Array.Holder;
        }))
      continue;
    Bytes[Index] += *Own;
    ByIndex[Index].push_back(std::move(Each));
  }
  std::vector<Visit> Most;
  for (const std::vector<Visit> &Each : llvm::make_second_range(ByIndex))
    if (Each.size() > std::max<size_t>(Most.size(), 1))
      Most = Each;
  return Most;
}

Outcome merge(llvm::ArrayRef<const Site *> Hot, Workspace &All) {
  Bundle Seeds;
  for (const Visit &Each : parallelVisitsOf(*Hot.front(), All.values()))
    Seeds.push_back(Each.Array.Holder);
  if (Seeds.empty())
    return {.Blocker = Note{}};
  llvm::stable_sort(Seeds, [](const Entity *A, const Entity *B) {
    return A->decl().getLocation() < B->decl().getLocation();
  });
  Outcome Whole = attempt(Seeds, Hot.front()->Node, All);
  // One that cannot come along need not hold up the rest.
  for (size_t Left = 0;
       Whole.Blocker && Seeds.size() > 2 && Left < Seeds.size(); ++Left) {
    Bundle Rest = Seeds;
    Rest.erase(Rest.begin() + static_cast<ptrdiff_t>(Left));
    if (Outcome Part = attempt(Rest, Hot.front()->Node, All); !Part.Blocker)
      return Part;
  }
  return Whole;
}

} // namespace tma::arrays
