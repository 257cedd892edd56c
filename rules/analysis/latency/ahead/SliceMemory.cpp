// Addresses and loads: whether they are valid and up to date when the
// look-ahead gets to them, and which of them are worth a prefetch.
#include "rules/analysis/arrays/flow/Family.h"
#include "rules/analysis/effects/Syntax.h"
#include "rules/analysis/latency/ahead/Slicer.h"

#include "llvm/Support/FormatVariadic.h"

using namespace clang;
using namespace tma::arrays;
using namespace tma::analysis;

namespace tma::latency {
namespace {

/// Of the misses of the worst line. A prefetch for a load that may not happen
/// wastes bandwidth, so more is asked of that.
constexpr double MinWeight = 0.02, MinDoubtfulWeight = 0.3;
/// An array of no more bytes stays in a cache.
constexpr uint64_t SmallArray = 256 << 10;

bool isInPlace(QualType Type) {
  return Type->isArrayType() || containerName(Type) == "array";
}

bool isSmart(QualType Type) { return containerName(Type).ends_with("_ptr"); }

/// The subscript that \p E is, or is a member of.
std::optional<Subscript> subscriptAround(const Expr *E) {
  for (const MemberExpr *Member;
       (Member = dyn_cast<MemberExpr>(bare(E))) && !Member->isArrow();)
    E = Member->getBase();
  const std::optional<Subscript> Element = Subscript::of(bare(E));
  return Element && Element->Index ? Element : std::nullopt;
}

bool isSameText(const Expr *A, const Expr *B, const Program &Code) {
  llvm::FoldingSetNodeID First, Second;
  bare(A)->Profile(First, Code.contextOf(A), /*Canonical=*/true);
  bare(B)->Profile(Second, Code.contextOf(B), /*Canonical=*/true);
  return Code.functionOf(A) == Code.functionOf(B) && First == Second;
}

} // namespace

std::string typeAt(StringRef Name, const Stmt *Near, const Program &Code) {
  const ASTContext &AST = Code.contextOf(Near);
  if (const auto Known = AST.Idents.find(Name); Known != AST.Idents.end())
    for (const NamedDecl *D :
         AST.getTranslationUnitDecl()->lookup(Known->getValue()))
      if (!D->isImplicit() &&
          AST.getSourceManager().isBeforeInTranslationUnit(
              D->getCanonicalDecl()->getLocation(), Near->getBeginLoc()))
        return Name.str();
  return "__" + Name.drop_back(2).upper() + "_TYPE__";
}

std::string addressAt(StringRef Pointer, StringRef Bytes, const Stmt *Near,
                      const Program &Code) {
  return llvm::formatv(
      Code.contextOf(Near).getLangOpts().CPlusPlus
          ? "reinterpret_cast<const void *>(reinterpret_cast<{0}>({1}) + {2})"
          : "(const void *)(({0})({1}) + {2})",
      typeAt("uintptr_t", Near, Code), Pointer, Bytes);
}

const Expr *handleIn(const Expr *Object) {
  return isSmart(bare(Object)->getType()) ? bare(Object) : Object;
}

QualType elementOfRange(QualType Range) {
  const CXXRecordDecl *Class = Range->getAsCXXRecordDecl();
  if (!Class || !Class->hasDefinition() || !pointeeOf(Range).isNull() ||
      !Class->isTriviallyCopyable())
    return pointeeOf(Range);
  QualType Element;
  unsigned Ends = 0;
  for (const CXXMethodDecl *Method : Class->methods()) {
    if (!Method->getIdentifier() ||
        (Method->getName() != "begin" && Method->getName() != "end"))
      continue;
    const auto Body = Method->hasBody() ? statementsOf(Method->getBody())
                                        : llvm::SmallVector<const Stmt *>();
    const auto *Return =
        Body.size() == 1 ? dyn_cast<ReturnStmt>(Body.front()) : nullptr;
    const auto *Member = Return && Return->getRetValue()
                             ? dyn_cast<MemberExpr>(bare(Return->getRetValue()))
                             : nullptr;
    if (!Member || !isa<CXXThisExpr>(bare(Member->getBase())) ||
        !Member->getType()->isPointerType())
      return {};
    Element = Member->getType()->getPointeeType();
    ++Ends;
  }
  return Ends == 2 ? Element : QualType();
}

double Slicer::weightOf(const Stmt *S) const {
  double Weight = Seen.weightOf(S);
  for (const Activation *Each = In; Each->Call; Each = Each->Caller)
    Weight = std::max(Weight, Seen.weightOf(Each->Call));
  return Weight;
}

unsigned Slicer::anchor(Fact Address, std::string Text, bool IsValid,
                        std::pair<std::string, LineSet> Key) {
  Address += {.Level = In->Entry.Level,
              .Needs = In->Entry.Needs,
              .UnknownAt = In->Entry.UnknownAt,
              .Why = In->Entry.Why};
  const bool IsWanted =
      !Here.Sum && (!Here.Wanted || (Here.Wanted->first <= Address.Inner &&
                                     Address.Inner <= Here.Wanted->second));
  Key.second.insert(In->Entry.Needs.begin(), In->Entry.Needs.end());
  for (const auto [Index, Old] : llvm::enumerate(Anchors))
    if (IsWanted && Old.IsWanted && !Key.first.empty() && Old.Key == Key &&
        !Old.Address.UnknownAt &&
        std::ranges::includes(Here.Guards.Needs, Old.Guards))
      return Index;
  Target Place{Address.Needs, Address.Level + 1, IsValid};
  Place.Needs.insert(add({Line::Fetch, std::move(Text)}));
  Anchors.push_back({std::move(Place), std::move(Address), IsWanted,
                     std::move(Key), Here.Guards.Needs});
  return Anchors.size() - 1;
}

void Slicer::touch(const Fact &Place, const Expr *E) {
  if (!Place.Anchor || Place.IsPrivate ||
      (Here.IsDoubtful && weightOf(E) < MinDoubtfulWeight))
    return;
  std::set<uint64_t> &Offsets = Anchors[*Place.Anchor].Place.Offsets;
  Offsets.insert(Place.Offset);
  if (const QualType Type = E->getType();
      E->isGLValue() && Type->isRecordType() && pointeeOf(Type).isNull() &&
      !Type->isIncompleteType())
    Offsets.insert(Place.Offset +
                   Code.contextOf(E).getTypeSizeInChars(Type).getQuantity() -
                   1);
  blame({.Feeds = {*Place.Anchor}}, E);
  blame(Place, E);
}

/// A compiler often folds a load into the first use of its value, and a sample
/// lands there. So misses at a use count for all loads that led to it.
void Slicer::blame(const Fact &Value, const Expr *Use) {
  if (Value.Feeds.empty() || weightOf(Use) < MinWeight)
    return;
  for (const unsigned Each : Value.Feeds) {
    Anchor &Used = Anchors[Each];
    Used.Place.At = Used.Place.At ? Used.Place.At : Use;
    if (Used.Address.UnknownAt && Used.IsWanted && !Result.Obstacle &&
        !(Here.IsInInnerLoop && In == &Top)) {
      Result.Missed = Use;
      Result.Obstacle = Code.noteAt(Used.Address.UnknownAt, Used.Address.Why);
    }
  }
}

Fact Slicer::objectOf(const Expr *Object) {
  if (Object->getType()->isPointerType())
    return pointee(Object);
  Fact Place = evaluate(Object);
  Place.IsPrivate |= Object->isPRValue();
  return Place;
}

Fact Slicer::member(const MemberExpr &E) {
  Fact Place = objectOf(E.getBase());
  const auto *Field = dyn_cast<FieldDecl>(E.getMemberDecl());
  if (!Field)
    return Fact() + Place;
  if (Place.IsPrivate)
    Place.Anchor.reset();
  Place.Offset += Field->getASTContext().getFieldOffset(Field) / 8;
  if (!Field->getType()->isReferenceType())
    return Place;
  return Fact() + (Place.IsPrivate ? Place : load(Place, &E, {}));
}

Fact Slicer::pointee(const Expr *Pointer) {
  // `this`, and what `->` of a class has checked already.
  const std::optional<Call> Arrow = Call::of(bare(Pointer));
  if (isa<CXXThisExpr>(bare(Pointer)))
    return In->This;
  if (Arrow && Arrow->Object && Arrow->is({"->"}) &&
      !pointeeOf(handleIn(Arrow->Object)->getType()).isNull())
    return pointee(handleIn(Arrow->Object));
  const QualType Type = Pointer->getType();
  Fact Place = read(Pointer);
  const Fact Address = Place;
  // A bound says that there are elements up to it.
  const Cursor *Moved = cursorOf(Pointer);
  const bool IsBounded = Moved && Moved->Var == Pace.Bounded &&
                         Pace.Relation != BO_LE && !isPastUpdate(Pointer);
  const bool IsValid =
      IsBounded || vouch(Place) ||
      (isSmart(Type) && check(Place, [&] { return copy(Pointer, Place); }));
  if (!Place.Anchor && Place.Outer == Motion::Scattered &&
      !isContiguousIterator(Type) && !pointeeOf(Type)->isFunctionType() &&
      !pointeeOf(Type).isVolatileQualified()) {
    // A test that waits for no other miss saves a useless prefetch.
    const bool IsFree =
        IsValid && Place.Level == Address.Level && !isSmart(Type);
    Fact Own = IsFree ? Place : Address;
    std::string Text =
        isSmart(Type) ? operand(Pointer, Own) + ".get()" : copy(Pointer, Own);
    Place.Anchor = anchor(Own, Text, IsFree, {Text, Address.Needs});
    Place.Offset = 0;
  }
  return IsValid ? Place : refused(Place, Pointer);
}

Fact Slicer::header(const Expr *Container, bool *Grows) {
  const bool IsPointer = Container->getType()->isPointerType();
  Fact Place = objectOf(Container);
  const QualType Type =
      IsPointer ? Container->getType()->getPointeeType() : Container->getType();
  if (isInPlace(Type))
    return Place;
  if (Place.IsPrivate)
    return Fact() + Place;
  return load(Place, Container,
              IsPointer ? Memory.behind(Container) : Memory.of(Container),
              Grows);
}

Fact Slicer::firstOf(const Expr *Range) {
  const QualType Type = Range->getType();
  if (elementOfRange(Type).isNull())
    return contents(Range) +
           Fact::unknown(Range, "this is no array, vector or span");
  Fact Place = header(Range);
  if (Place.IsPrivate)
    return Place + Fact::unknown(Range, "this is a local array");
  if (!isInPlace(Type) && Place.Outer == Motion::Scattered &&
      containerName(Type) != "deque") {
    Fact Own = Place;
    std::string Text = operand(Range, Own) +
                       (pointeeOf(Type).isNull() ? ".begin()" : ".data()");
    Place.Anchor = anchor(Own, std::move(Text), false);
  }
  touch(Place, Range);
  return isInPlace(Type) || ownsElements(Type) ? Place : risky(Place, Range);
}

bool Slicer::isBelow(const Expr *Index, const std::string &Bound) const {
  const Cursor *Moved = cursorOf(Index);
  return Moved && Moved->Var == Pace.Bounded && !isPastUpdate(Index) &&
         Bound == Limit &&
         (Moved->Var->getType()->isUnsignedIntegerType() || Here.IsCurrent);
}

Fact Slicer::element(const Expr *E, const Expr *Base, const Expr *Index) {
  if (bare(Base)->getType()->isArrayType())
    Base = bare(Base);
  const QualType Type = Base->getType();
  const ASTContext &Unit = Code.contextOf(E);
  const bool IsPointer =
      Type->isPointerType() || isContiguousIterator(Type) || isSmart(Type);
  bool Grows = false;
  const Fact Start = IsPointer ? read(Base) : header(Base, &Grows);
  const Fact Operands = Start + read(Index);
  // A view that is yet to be replaced may lead nowhere.
  const bool HasSize =
      isInPlace(Type) ? !Type->isIncompleteArrayType()
                      : !IsPointer && (ownsElements(Type) || !Start.StaleBy);

  Fact Place = Operands;
  const auto Check = [&] {
    Fact Unused;
    return HasSize && !Place.UnknownAt &&
           ((!Here.Sum && isBelow(Index, sizeOf(Base, Unused))) ||
            check(Place, [&] {
              return asSize(Index, Place) + " < " + sizeOf(Base, Place);
            }));
  };
  // A test of the bounds is better than one that waits for a miss.
  const bool PrefersCheck = Grows || Here.Guards.Level > Operands.Level;
  const bool IsValid = (PrefersCheck && Check()) || (!Grows && vouch(Place)) ||
                       (!PrefersCheck && Check());
  if (!IsValid)
    Place = refused(Place, E);
  Place.IsPrivate = Start.IsPrivate && isInPlace(Type);
  Place.IsScratch = Start.IsScratch && isInPlace(Type);

  const uint64_t Bytes =
      fixedLengthOf(Type) && isInPlace(Type) && Type->isConstantSizeType()
          ? Unit.getTypeSizeInChars(Type).getQuantity()
          : UINT64_MAX;
  if (Start.Anchor && Bytes <= uint64_t{2} * CacheLineBytes) {
    Place.Anchor = Start.Anchor;
    Place.Offset = Start.Offset;
  } else if (Operands.Outer == Motion::Scattered && !Place.IsPrivate &&
             !E->getType().isVolatileQualified() &&
             (Bytes > SmallArray || Start.Outer == Motion::Scattered)) {
    const bool IsPlain = IsValid && Place.Level == Operands.Level;
    Fact Own = IsPlain ? Place : Operands;
    std::string Text;
    if (IsPlain) {
      Text = "&" + copy(E, Own);
    } else if (isContiguousIterator(Type) ||
               llvm::is_contained({"deque", "valarray"}, containerName(Type))) {
      Own += Place +
             Fact::unknown(E, "the address of this element is not at hand");
    } else {
      const std::string Array = operand(Base, Own);
      const std::string First = Array + (isSmart(Type)          ? ".get()"
                                         : Type->isRecordType() ? ".data()"
                                                                : "");
      Text = addressAt(First, asSize(Index, Own) + " * sizeof " + Array + "[0]",
                       E, Code);
    }
    // `start[v]` and `start[v + 1]` mostly share a line.
    const auto *Next = dyn_cast<BinaryOperator>(bare(Index));
    const auto *By = Next && Next->isAdditiveOp()
                         ? dyn_cast<IntegerLiteral>(bare(Next->getRHS()))
                         : nullptr;
    const bool IsNear =
        By && By->getValue().ule(2) && E->getType()->isScalarType();
    Fact Key;
    const std::string Name =
        copy(Base, Key) + " " + copy(IsNear ? Next->getLHS() : Index, Key);
    Place.Anchor = anchor(Own, std::move(Text), IsPlain,
                          {Key.UnknownAt ? "" : Name, Key.Needs});
  }
  return Place;
}

/// Whether \p Written is `queue[tail++]`, and \p Read an element before that.
bool Slicer::isBehindTail(const Expr *Read, const Expr *Written, Fact &F) {
  const std::optional<Subscript> From = subscriptAround(Read),
                                 To = subscriptAround(Written);
  if (!From || !To || In != &Top || Request.Rows ||
      !Code.encloses(Loop, Written) ||
      !isSameText(From->Base, To->Base, Code) || !isPure(To->Base, Code) ||
      !replayed([&] {
         return Fact() + (To->Base->getType()->isPointerType()
                              ? read(To->Base)
                              : header(To->Base));
       }).isStill())
    return false;
  const Expr *Moved = assignmentTarget(bare(To->Index));
  const VarDecl *Tail = variableOf(Moved ? Moved : To->Index);
  if (!Tail || cursorOf(To->Index) || !Memory.isOutOfReach(Code.entity(Tail)) ||
      isWithin(Tail->getLocation(), bodyOf(Loop), AST.getSourceManager()) ||
      Tail->getType()->isSignedIntegerType() !=
          bare(From->Index)->getType()->isSignedIntegerType() ||
      !llvm::all_of(writesIn(Tail, Loop, Memory.All), [&](const Stmt *Write) {
        return stepOf(llvm::cast<Expr>(Write), Code).value_or(0) > 0;
      }))
    return false;
  const std::string Name = Tail->getNameAsString();
  return isBelow(From->Index, Name) ||
         check(F, [&] { return operand(From->Index, F) + " < " + Name; });
}

Fact Slicer::load(const Fact &Place, const Expr *E, const Cells &Where,
                  bool *Grows) {
  touch(Place, E);
  Fact Value = (Fact() + Place).stir(Motion::Scattered);
  if (Place.Anchor)
    Value +=
        {.Level = Anchors[*Place.Anchor].Place.Level, .Feeds = {*Place.Anchor}};
  if (E->getType().isVolatileQualified() || E->getType()->isAtomicType())
    return Value += Fact::unknown(
               E,
               "this is volatile or atomic, so reading it early could be seen");
  const auto IsSafe = [&](const Cell &C) {
    return C.Kind == Cell::Variable &&
           ((C.Holder->decl().getType().isConstant(
                 C.Holder->decl().getASTContext()) &&
             !(C.Field && C.Field->isMutable())) ||
            Memory.isOutOfReach(*C.Holder));
  };
  const bool IsExposed = !Request.Trusts && !llvm::all_of(Where, IsSafe);
  if (Does.Synchronises && IsExposed)
    return Value += Fact::unknown(Does.Synchronises,
                                  "another thread may still be writing what "
                                  "later iterations read");
  const Stmt *Writer = IsExposed ? Does.Opaque : nullptr;
  for (const Disturbance::Write *Each : Does.writersOf(Where)) {
    if (Each->Appends && Grows) {
      *Grows = true;
      continue;
    }
    if (!Place.StaleBy && isBehindTail(E, Each->Target, Value))
      continue;
    const std::optional<Subscript> From = subscriptAround(E),
                                   To = subscriptAround(Each->Target);
    const bool IsSameArray =
        From && To && isSameText(From->Base, To->Base, Code);
    // What a raw array holds ahead of its writer may have no value at all.
    if (IsSameArray && Place.Outer == Motion::Steady &&
        !From->Base->getType()->isRecordType() &&
        !isSameText(From->Index, To->Index, Code))
      return Value += Fact::unknown(
                 Each->Target,
                 "the loop writes the indices that later iterations read");
    if (Place.isStill() && isSameText(E, Each->Target, Code) &&
        Code.parentOf(Code.parentOf(Each->Target)) == bodyOf(Loop))
      return Value += Fact::unknown(E, Carried);
    const bool IsCertain =
        IsSameArray || llvm::any_of(Each->Where, [&](const Cell &Theirs) {
          return llvm::any_of(Where, [&](const Cell &Ours) {
            return (Ours.Field && Ours.Field == Theirs.Field) ||
                   (Ours.Kind != Cell::Anywhere &&
                    Theirs.Kind != Cell::Anywhere &&
                    Memory.mayOverlap(Ours, Theirs));
          });
        });
    if (!Writer && (IsCertain || !Request.Trusts))
      Writer = Each->Target;
  }
  if (Writer && IsParallel)
    return Value += Fact::unknown(Writer, "another thread may be writing this");
  Value.StaleBy = Value.StaleBy ? Value.StaleBy : Writer;
  return Value;
}

} // namespace tma::latency
