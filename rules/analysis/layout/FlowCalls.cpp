// What calls do with pointers and sizes. The user's functions get edges, and
// all functions of one type stand for each other behind a function pointer.
// Of the libraries, only the few functions below are understood.
#include "rules/advice/Locations.h"
#include "rules/advice/Subject.h"
#include "rules/analysis/effects/Syntax.h"
#include "rules/analysis/layout/Calls.h"
#include "rules/analysis/layout/FlowBuilder.h"

using namespace clang;
using llvm::StringRef;

namespace tma::analysis {
namespace {

bool isOneOf(StringRef Name, std::initializer_list<StringRef> Names) {
  return llvm::is_contained(Names, Name);
}

/// These return memory that holds nothing yet, or zeros.
bool allocates(StringRef Name) {
  return isOneOf(Name,
                 {"malloc", "calloc", "aligned_alloc", "memalign", "valloc",
                  "alloca", "_mm_malloc", "operator new", "operator new[]"});
}

bool reallocates(StringRef Name) {
  return isOneOf(Name, {"realloc", "reallocarray"});
}

/// These do not look at the bytes that their arguments point to.
bool isBlind(StringRef Name) {
  return isOneOf(Name,
                 {"free", "_mm_free", "operator delete", "operator delete[]",
                  "munmap", "madvise", "posix_madvise", "mlock", "munlock",
                  "prefetch", "_mm_prefetch", "object_size",
                  "dynamic_object_size", "constant_p"});
}

std::string plainName(const FunctionDecl &Callee) {
  const std::string Name = Callee.getNameAsString();
  StringRef Plain = Name;
  Plain.consume_front("__builtin_");
  // _FORTIFY_SOURCE makes __memcpy_chk of memcpy.
  if (Plain.consume_back("_chk"))
    Plain.consume_front("__");
  return isa<CXXMethodDecl>(Callee) ? "" : Plain.str();
}

bool isFromLibrary(const FunctionDecl &Callee) {
  const FunctionDecl &Main =
      Callee.getDefinition() ? *Callee.getDefinition() : *Callee.getFirstDecl();
  return Callee.getASTContext().getSourceManager().isInSystemHeader(
             Main.getLocation()) ||
         (!Callee.isDefined() &&
          (Callee.getBuiltinID() != 0 ||
           Callee.isReplaceableGlobalAllocationFunction()));
}

/// By its name and its type, it hands out untyped memory or takes it back.
bool looksLikeAllocator(const FunctionDecl &Callee) {
  const auto IsRawPointer = [](QualType Type) {
    return Type->isPointerType() && isRaw(Type->getPointeeType());
  };
  const std::string Name = StringRef(nameOf(Callee)).lower();
  if (IsRawPointer(Callee.getReturnType()))
    return StringRef(Name).contains("alloc");
  return Callee.getReturnType()->isVoidType() &&
         (StringRef(Name).contains("free") ||
          StringRef(Name).contains("dealloc"));
}

QualType pointeeOf(const Expr &Pointer) {
  return beforeCasts(Pointer).getType()->getPointeeType();
}

/// The product of the arguments that are sizes; zero if it is not a constant.
uint64_t extentOf(llvm::ArrayRef<const Expr *> Given, const ASTContext &AST) {
  std::optional<uint64_t> Bytes;
  for (const Expr *Each : Given) {
    if (!Each->getType()->isIntegerType() ||
        AST.getTypeSize(Each->getType()) != AST.getTypeSize(AST.getSizeType()))
      continue;
    Expr::EvalResult Size;
    Bytes = Bytes.value_or(1) * (Each->EvaluateAsInt(Size, AST)
                                     ? Size.Val.getInt().getLimitedValue()
                                     : 0);
  }
  return Bytes.value_or(0);
}

} // namespace

FlowId FlowBuilder::portOf(const FunctionDecl &Callee, int Index) {
  const auto [Key, IsFirstUse] = FunctionKeys.try_emplace(&Callee);
  if (IsFirstUse)
    Key->second = keyOf(Callee) + "#";
  const auto [Id, IsNew] = Graph.named(Key->second + std::to_string(Index));
  if (IsNew && Callee.isExternallyVisible())
    Graph[Id].Name = isa<CXXMethodDecl>(Callee)
                         ? nameOf(*cast<CXXMethodDecl>(Callee).getParent())
                     : Callee.getIdentifier() ? nameOf(Callee)
                                              : "*";
  if (IsNew && !Callee.isDefined() && !Callee.isPureVirtual())
    Graph[Id].Undefined =
        noteAt(Callee.getLocation(), "'" + nameOf(Callee) + "'", AST);
  return Id;
}

FlowId FlowBuilder::portOf(QualType FunctionType, int Index) {
  // Pointers to functions get cast between kinds of pointer, but no further.
  const auto *Prototype = FunctionType->getAs<FunctionProtoType>();
  std::string Key = "function " + std::to_string(Index);
  if (Prototype)
    for (const QualType Each :
         llvm::concat<const QualType>(Prototype->getParamTypes(),
                                      std::array{Prototype->getReturnType()}))
      Key += " " + keyOfPointee(Each.getNonReferenceType());
  const FlowId Id = Graph.named(Key).first;
  Graph[Id].Name = "*";
  return Id;
}

void FlowBuilder::takeAddress(const FunctionDecl &Callee, const Expr &At) {
  const QualType Type = Callee.getType();
  const std::string Name = plainName(Callee);
  const bool IsOwn = !isFromLibrary(Callee);
  const bool IsKnown = allocates(Name) || reallocates(Name) || isBlind(Name);
  if (IsOwn)
    Graph.link(portOf(Callee, -1), portOf(Type, -1));
  else if (reallocates(Name))
    Graph.link(portOf(Type, 0), portOf(Type, -1));
  else if (!IsKnown)
    link(unknown(At, "'" + nameOf(Callee) + "'"), portOf(Type, -1));
  for (const int Index : llvm::seq(int(Callee.getNumParams())))
    if (IsOwn)
      Graph.link(portOf(Type, Index), portOf(Callee, Index));
    else if (!IsKnown)
      use({portOf(Type, Index)}, FlowUse::Escape, At,
          "passed to '" + nameOf(Callee) + "'");
}

FlowBuilder::Value FlowBuilder::evalCall(const CallExpr &Call) {
  const FunctionDecl *Callee = Call.getDirectCallee();
  const Expr *Name = Call.getCallee()->IgnoreParenImpCasts();
  // To call a function is not to take its address.
  if (Callee && isa<DeclRefExpr>(Name))
    Values[Name];
  eval(Call.getCallee());
  if (const Expr *Object = objectOf(Call))
    eval(Object);
  QualType Type = Call.getCallee()->getType();
  if (Type->isPointerType())
    Type = Type->getPointeeType();
  if (const auto *Bound = dyn_cast<BinaryOperator>(Name);
      Bound && Bound->isPtrMemOp())
    Type = Bound->getRHS()->getType()->getPointeeType();
  return {call(Callee, Type, argumentsOf(Call), Call)};
}

Flows FlowBuilder::call(const FunctionDecl *Callee, QualType Type,
                        Arguments Given, const Expr &At) {
  if (Callee && isFromLibrary(*Callee))
    return callLibrary(*Callee, Given, At);
  const auto *Prototype =
      (Callee ? Callee->getType() : Type)->getAs<FunctionProtoType>();
  const auto Port = [&](int Index) {
    return Callee ? portOf(*Callee, Index) : portOf(Type, Index);
  };
  const bool IsAllocator = Callee && looksLikeAllocator(*Callee);
  const uint32_t Call = Graph.addCall(IsAllocator);
  for (const auto [Index, Argument] : llvm::enumerate(Given)) {
    if (Prototype && Index < Prototype->getNumParams()) {
      boundByExtent(*Argument, Given.drop_front(Index + 1), At);
      if (const Flows Passed = pass(Argument); !Passed.empty())
        link(Passed, Port(static_cast<int>(Index)), FlowEdge::Enter, Call);
      continue;
    }
    use(convert(pass(Argument), Argument->getType()->getPointeeType(),
                AST.VoidTy, *Argument, *Argument),
        FlowUse::Escape, *Argument, "passed without a type to a function");
  }
  if (!At.getType()->isScalarType() && At.isPRValue())
    return {};
  const FlowId Result = Graph.add();
  Graph.link(Port(-1), Result, FlowEdge::Leave, Call);
  if (IsAllocator && StringRef(nameOf(*Callee)).contains_insensitive("realloc"))
    for (const Expr *Argument : Given)
      if (Argument->getType()->isVoidPointerType())
        link(eval(Argument).Nodes, Result);
  return {Result};
}

/// A function that is given `&P->X, sizeof P->X` is taken at its word, as a
/// read beyond that would be undefined.
void FlowBuilder::boundByExtent(const Expr &Argument, Arguments Given,
                                const Expr &At) {
  const auto *Address = dyn_cast<UnaryOperator>(&beforeCasts(Argument));
  if (!Address || Address == &Argument || Address->getOpcode() != UO_AddrOf ||
      !isRaw(Argument.getType()->getPointeeType()) ||
      isRaw(Address->getSubExpr()->getType()))
    return;
  if (const uint64_t Bytes = extentOf(Given, AST)) {
    use(eval(Address).Nodes, FlowUse::Extent, At, "passed with a larger size",
        Bytes);
    Values[Address] = {};
  }
}

Flows FlowBuilder::callLibrary(const FunctionDecl &Callee, Arguments Given,
                               const Expr &At) {
  if (std::optional<Flows> Result = callKnown(plainName(Callee), Given, At))
    return *Result;
  callUnknown(Callee, Given, At);
  Flows Result;
  if (At.getType()->isPointerType() && At.isPRValue()) {
    Result = unknown(At, "'" + nameOf(Callee) + "'");
    // A container gives back what it was given.
    if (!Callee.isExternC())
      Result.push_back(memoryOf(At.getType()));
  }
  // As std::max does, it may return a reference that it was given.
  for (const Expr *Argument : Given)
    if (At.isGLValue() && Argument->isGLValue() &&
        AST.hasSameUnqualifiedType(At.getType(), Argument->getType()))
      llvm::append_range(Result, eval(Argument).Nodes);
  if (At.isGLValue() && isRaw(At.getType()))
    llvm::append_range(Result, unknown(At, "'" + nameOf(Callee) + "'"));
  return Result;
}

std::optional<Flows> FlowBuilder::callKnown(StringRef Name, Arguments Given,
                                            const Expr &At) {
  const auto Done = [&](Flows Result) {
    for (const Expr *Argument : Given)
      eval(Argument);
    return Result;
  };
  if (isBlind(Name))
    return Done({});
  if (Given.empty())
    return std::nullopt;
  if (allocates(Name))
    return Done({Graph.add()});
  if (reallocates(Name) ||
      isOneOf(Name, {"assume_aligned", "launder", "expect"}))
    return Done(eval(Given[0]).Nodes);
  if (isOneOf(Name, {"addressof", "__addressof"}))
    return pass(Given[0]);
  if (Given.size() < 3)
    return std::nullopt;

  constexpr uint64_t MapAnonymous = 0x20;
  if (Expr::EvalResult Flags;
      Name == "mmap" && Given.size() > 3 &&
      Given[3]->EvaluateAsInt(Flags, AST) &&
      (Flags.Val.getInt().getLimitedValue() & MapAnonymous))
    return Done({Graph.add()});
  if (Name == "posix_memalign") {
    // It only stores fresh memory, so the cast to `void **` does no harm.
    const auto *Address = dyn_cast<UnaryOperator>(&beforeCasts(*Given[0]));
    for (const Expr *Cast = Given[0]; isa<CastExpr, ParenExpr>(Cast);
         Cast = cast<Expr>(*Cast->child_begin()))
      Values[Cast];
    if (Address && Address->getOpcode() == UO_AddrOf)
      Values[Address];
    return Done({});
  }
  if (Name == "pthread_create" && Given.size() == 4) {
    passToCallback(*Given[2], 0, eval(Given[3]).Nodes, At);
    return Done({});
  }

  // The rest are harmless where they handle whole elements.
  const bool Searches = Name == "bsearch" && Given.size() == 5;
  const bool Sorts = Name == "qsort" && Given.size() == 4;
  const bool Copies = isOneOf(Name, {"memcpy", "memmove"});
  if (!Searches && !Sorts && !Copies && Name != "memset")
    return std::nullopt;
  const Expr &Array = *Given[Searches], &Size = *Given[2 + Searches];
  const QualType Element = pointeeOf(Array);
  const bool IsWhole = !Element.isNull() && isMultipleOf(Size, Element, AST);
  const Flows Start = eval(&Array).Nodes;
  if (Name == "memset" && !IsWhole && !Element.isNull() &&
      Element->isVoidType() && !isa<IntegerLiteral>(Size.IgnoreParenCasts())) {
    use(Start, FlowUse::Fill, At, "passed to 'memset'");
    return Done(Start);
  }
  if (!IsWhole ||
      (Copies && (pointeeOf(*Given[1]).isNull() ||
                  keyOfPointee(pointeeOf(*Given[1])) != keyOfPointee(Element))))
    return std::nullopt;
  if (Searches || Sorts) {
    use(eval(Given[1 + Searches]).Nodes, FlowUse::Escape, At, "a count here");
    passToCallback(*Given.back(), 0, eval(Given[0]).Nodes, At);
    passToCallback(*Given.back(), 1, Start, At);
  }
  // Only for a pointer to a field does it matter how far they go.
  for (const Expr *Pointer : Given.slice(Searches, Copies ? 2 : 1))
    use(eval(&beforeCasts(*Pointer)).Nodes, FlowUse::Extent, At,
        "passed to '" + Name + "'", extentOf(Given, AST));
  return Done(Start);
}

void FlowBuilder::passToCallback(const Expr &Callback, unsigned Index,
                                 const Flows &Pointer, const Expr &At) {
  const std::vector<const FunctionDecl *> Targets = callbacksIn(Callback);
  const uint32_t Call = Graph.addCall();
  const QualType Type = Callback.getType()->getPointeeType();
  if (Targets.empty() && !Type.isNull())
    link(Pointer, portOf(Type, static_cast<int>(Index)), FlowEdge::Enter, Call);
  for (const FunctionDecl *Target : Targets) {
    // The library does the call, so a cast of the function is seen right here.
    forEachStmt(&Callback, [&](const Stmt *Part) {
      if (!Callback.getType()->isRecordType() && isa<Expr>(Part) &&
          isa<DeclRefExpr>(Callback.IgnoreParenCasts()))
        Values[cast<Expr>(Part)];
    });
    if (isFromLibrary(*Target))
      use(Pointer, FlowUse::Escape, At, "passed to '" + nameOf(*Target) + "'");
    const QualType Pointee =
        Index < Target->getNumParams()
            ? Target->getParamDecl(Index)->getType()->getPointeeType()
            : QualType();
    if (!Pointee.isNull())
      link(convert(Pointer, AST.VoidTy, Pointee, Callback, Callback),
           portOf(*Target, static_cast<int>(Index)), FlowEdge::Enter, Call);
    // pthread_join() gives back what a thread returns.
    if (Target->getReturnType()->isVoidPointerType())
      Graph.link(portOf(*Target, -1), memoryOf(AST.VoidPtrTy));
  }
}

void FlowBuilder::callUnknown(const FunctionDecl &Callee, Arguments Given,
                              const Expr &At) {
  const std::string Name = Callee.getNameAsString(),
                    How = "passed to '" + Name + "'";
  const bool Formats =
      StringRef(Name).contains("printf") || StringRef(Name).contains("scanf");
  for (const auto [Index, Argument] : llvm::enumerate(Given)) {
    Flows Passed = pass(Argument);
    const QualType Pointee = Argument->getType()->getPointeeType();
    const bool IsPointer = Argument->isPRValue() && !Pointee.isNull();
    for (const FunctionDecl *Target : callbacksIn(*Argument))
      for (const int Port : llvm::seq(int(Target->getNumParams())))
        link(unknown(*Argument, "'" + Name + "'"), portOf(*Target, Port));
    if (LastWords.contains(&At) && Formats)
      continue;
    if (!IsPointer) {
      use(Passed, Argument->isGLValue() ? FlowUse::Access : FlowUse::Escape, At,
          How);
      continue;
    }
    // An address is printed, not what is there; scanf() stores one object.
    const bool IsExtra = Index >= Callee.getNumParams();
    const bool Prints =
        Name == "operator<<" || (IsExtra && StringRef(Name).contains("printf"));
    if (Prints && !Pointee->isCharType())
      continue;
    if (IsExtra)
      Passed = convert(Passed, Pointee, AST.VoidTy, *Argument, *Argument);
    if (Pointee->isPointerType() && Name != "pthread_join")
      link(unknown(*Argument, "'" + Name + "'"), memoryOf(Pointee));
    if (Pointee->isPointerType() && Callee.isExternC() &&
        Name != "pthread_join")
      use({memoryOf(Pointee)}, FlowUse::Handover, At, How);
    if (!Callee.isExternC())
      link(Passed, memoryOf(Argument->getType()));

    const bool TakesOne = Formats || Name.starts_with("__sync_") ||
                          Name.starts_with("pthread_") ||
                          (!Pointee->isArithmeticType() && !isRaw(Pointee));
    if (TakesOne)
      use(Passed, FlowUse::Handover, At, How);
    else
      use(Passed, isRaw(Pointee) ? FlowUse::Extent : FlowUse::Escape, At, How,
          extentOf(Given, AST));
  }
}

} // namespace tma::analysis
