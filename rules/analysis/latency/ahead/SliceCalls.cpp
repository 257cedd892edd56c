// Calls: of the user's functions, by their bodies, and of the library's, by
// what it promises.
#include "rules/analysis/effects/Syntax.h"
#include "rules/analysis/latency/ahead/Companions.h"
#include "rules/analysis/latency/ahead/Slicer.h"

#include "clang/AST/ASTLambda.h"
#include "clang/Basic/Builtins.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;
using namespace tma::arrays;
using namespace tma::analysis;

namespace tma::latency {
namespace {

constexpr unsigned MaxCallDepth = 5;

QualType classOf(const Expr *Object) {
  const QualType Type = Object->getType();
  return Type->isPointerType() ? Type->getPointeeType() : Type;
}

/// What helps instead, for a container whose nodes only the library can find.
StringRef adviceOn(QualType Container) {
  const StringRef Name = containerName(Container);
  if (Name.starts_with("unordered_"))
    return "this container chases pointers from a bucket to its nodes, and "
           "tells no address in advance; "
           "a table with open addressing takes one miss for a lookup, and can "
           "be prefetched";
  if (llvm::is_contained({"map", "set", "multimap", "multiset"}, Name))
    return "this tree takes a miss at each of its lower levels, one after the "
           "other; a hash table, a B-tree "
           "or a sorted vector takes fewer, and so do lookups in sorted order";
  return Name.ends_with("list") ? "each node of this list is found from the "
                                  "one before; a vector has no such misses"
                                : "";
}

} // namespace

Fact Slicer::contents(const Expr *E) {
  const QualType Type = E->getType();
  if (!Type->isRecordType() || pointeeOf(Type).isNull() ||
      isContiguousIterator(Type) || containerName(Type).ends_with("_ptr"))
    return Fact() + (Type->isArrayType() ? evaluate(E) : read(E));
  return load(firstOf(E), E, Memory.behind(E));
}

Fact Slicer::call(const Expr *E, const Call &Made) {
  const FunctionDecl *Callee =
      isa<CallExpr>(E) ? Code.definitionOf(E) : nullptr;
  unsigned Depth = 0;
  for (const Activation *Each = In; Each; Each = Each->Caller)
    Depth += Callee && Each->Text == Callee->getBody() ? MaxCallDepth : 1;
  Fact Value;
  if (!Callee || Depth > MaxCallDepth || Callee->isVariadic() ||
      Callee->isWeak() || Callee->isDefaulted() ||
      Callee->getNumParams() != Made.Arguments.size()) {
    Value = libraryCall(E, Made);
  } else {
    const Fact Object = Made.Object ? objectOf(Made.Object) : Fact();
    Fact All = Fact() + Object;
    std::vector<Fact> Arguments;
    for (const Expr *Argument : Made.Arguments) {
      Fact &Given = Arguments.emplace_back(evaluate(Argument));
      All += Given;
    }
    const Fact Explored = Here.Sum || All.isStill()
                              ? Fact()
                              : invoke(E, *Callee, Object, Arguments);
    Value = replayed([&] { return invoke(E, *Callee, Object, Arguments); });
    Value += {.Level = All.Level,
              .Needs = All.Needs,
              .UnknownAt = All.UnknownAt,
              .Why = All.Why};
    if (Value.IsPrivate && E->isGLValue())
      Value += Fact::unknown(E, "this refers to a local variable");
    Value.IsPrivate = Value.IsScratch = false;
    // What an accessor returns is best fetched through the accessor.
    const bool IsFetched =
        Explored.Anchor &&
        (Value.UnknownAt || !Anchors[*Explored.Anchor].Place.Offsets.empty());
    Value.Anchor = IsFetched ? Explored.Anchor : std::nullopt;
    Value.Offset = IsFetched ? Explored.Offset : 0;
    if (!IsFetched && E->isLValue() && Value.Outer == Motion::Scattered) {
      Fact Own = Value;
      std::string Text = "&" + copy(E, Own);
      Value.Anchor = anchor(Own, std::move(Text), true);
    }
  }
  Here.IsCurrent &= !Does.mayLeave(E);
  return Value;
}

Fact Slicer::invoke(const Expr *E, const FunctionDecl &Callee,
                    const Fact &Object, llvm::ArrayRef<Fact> Arguments) {
  const Call Made = *Call::of(E);
  Activation Own{Callee.getBody(), styleAround(Callee.getBody(), Code)};
  Own.This = isLambdaCallOperator(&Callee) ? Fact() + Object : Object;
  Own.Entry = In->Entry;
  Own.Caller = In;
  Own.Call = E;
  std::vector<Fact> Given(Arguments);
  if (!Here.Sum) {
    Own.Entry += Fact() + Object;
    std::string Lead;
    if (const StringRef Why = obstacleToCompanion(E, Callee, Code);
        !Why.empty())
      Own.Entry += Fact::unknown(E, Why);
    else if (const auto *Member = dyn_cast<MemberExpr>(
                 llvm::cast<CallExpr>(E)->getCallee()->IgnoreParenImpCasts());
             Member && !Member->isImplicitAccess())
      Lead = StringRef(copy(Member, Own.Entry))
                 .drop_back(Member->getMemberNameInfo().getAsString().size());
    else if (!Member && !isLambdaCallOperator(&Callee))
      Lead = Made.Object ? operand(Made.Object, Own.Entry) + "."
                         : qualifierOf(E, Callee, Code);
    std::vector<std::string> Texts;
    for (const auto [Argument, Value] : llvm::zip(Made.Arguments, Given))
      Texts.push_back(copy(Argument, Value));
    Own.Entry.Needs.insert(add({Line::Call, Lead, &Callee}));
    for (const auto [Text, Value, Parameter] :
         llvm::zip(Texts, Given, Callee.parameters())) {
      Value.Needs.insert(add({Line::Argument, Text, nullptr, Parameter}));
      if (isNeededToDeduce(*Parameter))
        Own.Entry += Value;
    }
  }

  const llvm::SaveAndRestore Inside(In, &Own);
  const Context Around = Here;
  for (const auto [Parameter, Value] : llvm::zip(Callee.parameters(), Given)) {
    if (!Parameter->getType()->isReferenceType()) {
      Value.IsPrivate = true;
      Value.IsScratch = Here.Sum != nullptr;
    }
    bind(*Parameter, Value, Parameter->getNameAsString());
    Own.Taken.insert(Parameter->getNameAsString());
  }
  if (hasLabel(Callee.getBody(), Code))
    return Fact::unknown(E, "this has effects");
  Here.Sum ? replay(Callee.getBody()) : run(Callee.getBody());
  Here = Around;

  Fact Value;
  for (const Fact &Each : Own.Results) {
    Value += Each;
    Value.IsPrivate |= Each.IsPrivate;
    if (Each.Anchor)
      std::tie(Value.Anchor, Value.Offset) = std::tie(Each.Anchor, Each.Offset);
  }
  // Which of several it returns depends on all that it tested.
  if (Here.Sum && Own.Results.size() > 1)
    (Value += *Here.Sum).stir(Motion::Scattered);
  return Value;
}

std::optional<Fact> Slicer::libraryMethod(const Expr *E, const Call &Made) {
  const Expr *Object = handleIn(Made.Object);
  const QualType Type = classOf(Object);
  if (containerName(Type) == "hash" && Made.is({"()"}) &&
      (Made.Arguments.front()->getType()->isScalarType() ||
       containerName(Made.Arguments.front()->getType())
           .starts_with("basic_string")))
    return contents(Made.Arguments.front()).stir(Motion::Scattered);
  if (pointeeOf(Type).isNull())
    return std::nullopt;
  const bool IsIterator = isContiguousIterator(Type);
  if (Made.is({"size", "length", "empty"}))
    return Fact() + header(Object);
  if (Object->getType()->isPointerType())
    return std::nullopt;
  if (Made.is({"[]", "at"}))
    return element(E, Object, Made.Arguments.front());
  if (Made.is({"*", "->"}))
    return pointee(Object);
  if (Made.is({"get"}) ||
      (isa<CXXConversionDecl>(Made.Callee) && !ownsElements(Type)))
    return Fact() + read(Object);
  if (IsIterator && Made.is({"+", "-"}))
    return risky(read(Object) + read(Made.Arguments.front()), E);
  if (!Made.is({"data", "c_str", "begin", "cbegin", "end", "cend", "front",
                "back"}) &&
      !isa<CXXConversionDecl>(Made.Callee))
    return std::nullopt;
  const Fact Start = header(Object);
  if (Start.IsPrivate)
    return std::nullopt;
  return E->isGLValue() ? risky(Fact() + Start, E) : Fact() + Start;
}

Fact Slicer::libraryCall(const Expr *E, const Call &Made) {
  if (Made.IsLibrary && Made.Object)
    if (std::optional<Fact> Value = libraryMethod(E, Made))
      return *Value;
  if (Made.Callee && isAssertion(*Made.Callee))
    return risky({.Outer = Motion::Steady}, E);
  if (Made.is({"move", "forward", "as_const", "__builtin_expect"}) &&
      !Made.Arguments.empty() &&
      (Made.written() == 1 || Made.Name == "__builtin_expect"))
    return evaluate(Made.Arguments.front());
  // How a hash reads a word of its key.
  const auto *Word =
      Made.is({"memcpy", "__builtin_memcpy"}) && Here.Sum
          ? dyn_cast<UnaryOperator>(Made.Arguments[0]->IgnoreParenCasts())
          : nullptr;
  if (Word && Word->getOpcode() == UO_AddrOf) {
    const Expr *From = Made.Arguments[1];
    return store(E, evaluate(Word->getSubExpr()),
                 load(risky(read(From) + read(Made.Arguments[2]), E), From,
                      Memory.behind(From, true)));
  }

  Fact All;
  if (Made.Object) {
    const Fact Place = objectOf(Made.Object);
    touch(Place, Made.Object);
    All += Place;
  }
  for (const Expr *Argument : Made.Arguments)
    All += contents(Argument);
  if (const StringRef Advice =
          Made.Object && Made.IsLibrary ? adviceOn(classOf(Made.Object)) : "";
      !Advice.empty() && !Made.Arguments.empty() && !Here.Sum)
    blame({.Feeds = {anchor(Fact::unknown(E, Advice), "", false)}}, E);

  const auto *Constructor = dyn_cast_or_null<CXXConstructorDecl>(Made.Callee);
  if (Constructor &&
      (Constructor->isTrivial() || isContiguousIterator(E->getType())))
    return All;
  if (Constructor &&
      llvm::is_contained({"span", "basic_string_view"},
                         containerName(E->getType())) &&
      llvm::none_of(Made.Arguments, [](const Expr *A) {
        return A->getType()->isPointerType() &&
               A->getType()->getPointeeType()->isCharType();
      }))
    return risky(All, E);
  const bool TakesValues =
      !Made.Object && llvm::all_of(Made.Arguments, [](const Expr *A) {
        return A->getType()->isArithmeticType() ||
               isContiguousIterator(A->getType());
      });
  All.IsPrivate = E->isGLValue();
  if (TakesValues && Made.is({"min", "max", "==", "!="}))
    return All;
  All.stir(Motion::Scattered);
  if (TakesValues &&
      Made.is({"rotl", "rotr", "popcount", "byteswap", "countl_zero",
               "countr_zero", "bit_width", "__builtin_bswap32",
               "__builtin_bswap64", "__builtin_popcount",
               "__builtin_popcountll", "_mm_crc32_u32", "_mm_crc32_u64"}))
    return All;
  const unsigned Builtin = Made.Callee ? Made.Callee->getBuiltinID() : 0;
  if (TakesValues && Made.Callee &&
      (Made.is({"abs", "clamp", "floor", "<", "-"}) ||
       (!Made.IsLibrary && Made.Callee->hasAttr<ConstAttr>()) ||
       (Builtin && Made.Callee->getASTContext().BuiltinInfo.isConst(Builtin))))
    return risky(All, E);
  const bool IsUnseen = !Made.IsLibrary && !Code.definitionOf(E);
  return Fact::unknown(E, IsUnseen ? "what this call computes is not known"
                                   : "this has effects") += All;
}

} // namespace tma::latency
