// Calls and constructions, and what the standard containers offer.
#include "rules/analysis/columns/walk/Reach.h"
#include "rules/analysis/columns/walk/Walker.h"
#include "rules/analysis/effects/Syntax.h"

using namespace clang;
using llvm::StringRef;

namespace tma::analysis::columns {
namespace {

bool isInRanges(const Decl &D) {
  for (const DeclContext *Outer = D.getDeclContext(); Outer;
       Outer = Outer->getParent())
    if (const auto *Space = dyn_cast<NamespaceDecl>(Outer);
        Space && Space->getName() == "ranges")
      return true;
  return false;
}

/// Whether it copies or moves from its argument, and keeps no reference.
bool takesCopy(const FunctionDecl &Callee, const Handles &Types) {
  const auto *Method = dyn_cast<CXXMethodDecl>(&Callee);
  // These may pass it on to any constructor.
  if (const StringRef Name = libraryName(&Callee);
      Name.starts_with("emplace") || Name == "make_unique" ||
      Name == "make_shared") {
    const auto *Class =
        dyn_cast<ClassTemplateSpecializationDecl>(Callee.getDeclContext());
    const TemplateArgumentList *Made =
        Class ? &Class->getTemplateArgs()
              : Callee.getTemplateSpecializationArgs();
    return Made &&
           llvm::any_of(Made->asArray(), [&](const TemplateArgument &Each) {
             return Each.getKind() == TemplateArgument::Type &&
                    Types.kindOf(Each.getAsType()) == Kind::Element;
           });
  }
  if (Method && (isa<CXXConstructorDecl>(Method) ||
                 Method->getOverloadedOperator() == OO_Equal))
    return llvm::is_contained({"optional", "deque", "list"},
                              Method->getParent()->getName());
  return llvm::is_contained({"push_back", "push_front", "push", "insert",
                             "make_pair", "make_tuple", "make_optional"},
                            libraryName(&Callee));
}

bool startsThread(const Expr *Call, const FunctionDecl &Callee) {
  // emplace_back returns the thread, or else its class has that for a
  // parameter.
  QualType Type = Call->getType();
  if (const auto *Class =
          dyn_cast<ClassTemplateSpecializationDecl>(Callee.getDeclContext());
      Class && libraryName(&Callee) == "emplace_back")
    Type = Class->getTemplateArgs()[0].getAsType();
  const RecordDecl *Made = Type->getAsRecordDecl();
  return libraryName(&Callee) == "async" ||
         (Made && Made->isInStdNamespace() &&
          Made->getName().ends_with("thread"));
}

llvm::ArrayRef<const Expr *>
writtenArguments(llvm::ArrayRef<const Expr *> All) {
  return All.take_until(llvm::IsaPred<CXXDefaultArgExpr>);
}

} // namespace

void Walker::visitCall(const CallExpr &Call) {
  const FunctionDecl *Callee = Call.getDirectCallee();
  if (!Callee)
    return visitIndirectCall(Call);
  accept(Call.getCallee()->IgnoreParenImpCasts());
  const Expr *Object = objectOf(Call);
  const auto *Operator = dyn_cast<CXXOperatorCallExpr>(&Call);
  const Arguments All(Call.getArgs(), Call.getNumArgs());
  const Arguments Values = All.drop_front(Object && Operator);
  const auto *Member = dyn_cast<CXXMethodDecl>(Callee);

  if (Object && isRecord(Member->getParent())) {
    if (Operator && Member->isDefaulted() &&
        Operator->getOperator() == OO_Equal)
      return scatter(&Call, Object, Values.front());
    if (isMovable(Member))
      visitMethodCall(cast<CXXMemberCallExpr>(Call));
    else if (Member->isConst() && kindOf(Object) == Kind::Element &&
             toleratesCopies(*Member))
      gather(Object);
  }
  if (Callee->getIdentifier() && Callee->getName() == "DoNotOptimize" &&
      Values.size() == 1) {
    if (isCursor(Values[0]))
      accept(Values[0]);
    return gather(Values[0]);
  }
  if (!isInLibrary(*Callee))
    return bindArguments(*Callee, Values);

  if (Operator && kindOf(All.front()) == Kind::Iterator) {
    const StringRef Spelling = getOperatorSpelling(Operator->getOperator());
    if (!llvm::is_contained({"*", "->", "[]"}, Spelling))
      return visitPointerOperator(&Call, Spelling, All[0],
                                  All.size() > 1 ? All[1] : nullptr);
    accept(Object);
    return need(slotOf(Object), ownerOf(Object), Spelling);
  }
  const Kind Holder = Object
                          ? kindOf(AST.getCanonicalTagType(Member->getParent()))
                          : Kind::None;
  const StringRef Name = Operator ? getOperatorSpelling(Operator->getOperator())
                         : isa<CXXConversionDecl>(Callee) ? "bool"
                                                          : libraryName(Callee);
  if (!slotOfAll(Holder).empty())
    return visitContainerCall(&Call, Object, Name, writtenArguments(Values));
  if (!Object && Values.size() == 1 &&
      (kindOf(Values[0]) == Kind::Array ||
       !slotOfAll(kindOf(Values[0])).empty()) &&
      llvm::is_contained({"begin", "end", "data", "size", "ssize", "empty"},
                         Name) &&
      !isInRanges(*Callee)) {
    accept(Values[0]);
    return visitContainerCall(&Call, Values[0], Name == "ssize" ? "size" : Name,
                              {});
  }
  if (kindOf(&Call) == Kind::Buffer && Name.starts_with("make_unique")) {
    need(Buffers, Part::Buffer, "new");
    need(Buffers, Part::Ptr, "allocate");
    return rewrite(Buffers, Call.getSourceRange(),
                   qualified(Part::Buffer) + "(" + qualified(Part::Ptr) +
                       "::allocate(" + code(Values[0]) + "))");
  }
  if (!visitMemoryCall(Call) && !visitSwap(Call) && !visitAlgorithm(Call))
    visitLibraryCall(&Call, *Callee, All);
}

void Walker::visitConstruction(const CXXConstructExpr &Made) {
  const CXXConstructorDecl &Constructor = *Made.getConstructor();
  const Arguments Values(Made.getArgs(), Made.getNumArgs());
  if (kindOf(&Made) == Kind::Element && Constructor.isCopyOrMoveConstructor())
    gather(Values.front());
  else if (kindOf(&Made) == Kind::Vector)
    visitVectorConstruction(Made);
  else if (kindOf(&Made) == Kind::Span || kindOf(&Made) == Kind::Buffer)
    visitViewConstruction(Made);
  else if (!isInLibrary(Constructor))
    bindArguments(Constructor, Values);
  else if (kindOf(&Made) != Kind::StdArray)
    visitLibraryCall(&Made, Constructor, Values);
}

void Walker::visitVectorConstruction(const CXXConstructExpr &Made) {
  const Arguments Values =
      writtenArguments({Made.getArgs(), Made.getNumArgs()});
  const bool StartsWithCount =
      !Values.empty() && Values[0]->getType()->isIntegerType();
  if (Values.empty() ||
      (Values.size() == 1 && kindOf(Values[0]) == Kind::Vector))
    return;
  if (Values.size() == 1 &&
      (StartsWithCount || Made.isStdInitListInitialization()))
    return need(Vectors, Part::Vector, StartsWithCount ? "new n" : "new list");
  if (Values.size() == 2 && StartsWithCount &&
      kindOf(Values[1]) == Kind::Element) {
    gather(Values[1]);
    return need(Vectors, Part::Vector, "new n item");
  }
  if (Values.size() != 2 || !isCursor(Values[0]))
    return block(Vectors, Made.getSourceRange(),
                 "the columns have no constructor like this one");
  for (const Expr *Each : Values)
    bindPointer(Vectors, Each->getType(), Each);
  need(Vectors, Part::Vector, "new range");
}

/// Of a span or a std::unique_ptr, which are made from what is there already.
void Walker::visitViewConstruction(const CXXConstructExpr &Made) {
  const Slot Of = slotOf(&Made);
  const Part Owner = ownerOf(&Made);
  need(Of, Owner, "new");
  for (const Expr *Each : Made.arguments()) {
    if (isCursor(Each)) {
      bindPointer(Of, Each->getType(), Each);
      need(Of, pointerOf(ownerOf(Each)));
    } else if (kindOf(Each) != Kind::None && ownerOf(Each) != Owner) {
      unify(Of, slotOf(Each));
      accept(Each);
      for (const StringRef Member : {"data", "size"})
        visitContainerCall(nullptr, Each, Member, {});
    } else if (kindOf(Each) == Kind::None && !Each->getType()->isScalarType()) {
      block(Of, Each->getSourceRange(),
            "this container cannot be divided into columns");
    }
  }
}

bool Walker::visitVectorChange(const CallExpr &Call, const Expr *Container,
                               StringRef Name, Arguments Values) {
  // `Ps.erase(Ps.begin() + I)` needs no iterators.
  const auto *Sum = dyn_cast_or_null<CXXOperatorCallExpr>(
      Name == "erase" && Values.size() == 1 ? bare(Values[0]) : nullptr);
  const auto *Begin = dyn_cast_or_null<CXXMemberCallExpr>(
      Sum && Sum->getOperator() == OO_Plus ? bare(Sum->getArg(0)) : nullptr);
  if (Begin && libraryName(Begin->getDirectCallee()) == "begin" &&
      isDiscarded(&Call) && isPlain(&Call) && isPure(Container) &&
      textOf(objectOf(*Begin)->getSourceRange(), AST) ==
          textOf(Container->getSourceRange(), AST)) {
    cover(Sum);
    cover(Begin);
    rewrite(Vectors, Sum->getSourceRange(), code(Sum->getArg(1)));
    need(Vectors, Part::Vector, "erase at");
    return true;
  }

  // Its parameters, with a `p` for each position and an `e` for each element.
  std::string Signature = Name.str() + " ";
  for (const Expr *Each : Values)
    Signature += isCursor(Each)                  ? 'p'
                 : kindOf(Each) == Kind::Element ? 'e'
                                                 : 'n';
  const StringRef Member =
      Name == "emplace_back"
          ? isDiscarded(&Call) ? "emplace_back" : "emplace_back ref"
          : llvm::StringSwitch<StringRef>(Signature)
                .Case("push_back e", "push_back")
                .Case("resize n", "resize")
                .Case("resize ne", "resize item")
                .Case("assign ne", "assign")
                .Case("erase p", "erase")
                .Case("erase pp", "erase range")
                .Case("insert pe", "insert")
                .Case("insert ppp", "insert range")
                .Case("fill e", "fill")
                .Default("");
  if (Member.empty())
    return false;
  const Slot Of = ownerOf(Container) == Part::Vector ? Vectors : StdArrays;
  for (const Expr *Each : Values)
    if (isCursor(Each) && Name != "emplace_back")
      bindPointer(Of, Each->getType(), Each);
    else if (Name != "emplace_back" || Values.size() == 1)
      gather(Each);
  need(Of, ownerOf(Container), Member);
  return true;
}

void Walker::visitContainerCall(const CallExpr *Call, const Expr *Container,
                                StringRef Name, Arguments Values) {
  const Part Owner = ownerOf(Container);
  const Slot Of = kindOf(Container) == Kind::None
                      ? slotOfType(Container->getType()->getPointeeType())
                      : slotOf(Container);
  QualType Type = Container->getType();
  const bool IsConst =
      ownsElements(Owner) &&
      AST.getBaseElementType(Type->isPointerType() ? Type->getPointeeType()
                                                   : Type)
          .isConstQualified();
  if (Name == "=" && kindOf(Values[0]) != Kind::None)
    return;
  if (llvm::is_contained({"size", "empty"}, Name) ||
      (Owner == Part::Vector &&
       llvm::is_contained({"=", "capacity", "reserve", "shrink_to_fit", "clear",
                           "pop_back", "swap"},
                          Name)))
    return need(Of, Owner, Name);
  if (llvm::is_contained({"[]", "front", "back"}, Name) ||
      (Name == "at" && Owner == Part::Vector))
    return needStandIn(Call, Container, Name);
  if (llvm::is_contained(
          {"begin", "end", "cbegin", "cend", "rbegin", "rend", "data"}, Name))
    return need(Of, Owner, Name.str() + (IsConst ? " const" : ""));
  if (llvm::is_contained({"subspan", "first", "last", "bool"}, Name))
    return need(Of, Owner, Name);
  if (Owner == Part::Buffer && (Name == "get" || Name == "reset")) {
    for (const Expr *Each : Values)
      bindPointer(Of, Each->getType(), Each);
    return need(Of, Owner, Name == "get" ? "get pointer" : "reset");
  }
  if (!visitVectorChange(*Call, Container, Name, Values))
    block(Of, Call->getSourceRange(),
          "the columns have no '" + Name + "' like this one");
}

bool Walker::visitSwap(const CallExpr &Call) {
  if (libraryName(Call.getDirectCallee()) != "swap" || Call.getNumArgs() != 2)
    return false;
  const Expr *Left = Call.getArg(0), *Right = Call.getArg(1);
  if (isCursor(Left)) {
    accept(Left);
    bindPointer(slotOf(Left), Left->getType(), Right);
    return true;
  }
  if (kindOf(Left) != Kind::Element || (!isPure(Left) && !isPure(Right)))
    return false;
  const Slot Either = own(&Call), First = slotOf(Left), Second = slotOf(Right);
  for (const Expr *Side : {Left, Right}) {
    accept(Side);
    flow(slotOf(Side), Either);
  }
  rewrite(
      Either, Call.getSourceRange(),
      [=, Own = operand(Left),
       Wrapped = qualified(Part::Ref) + "(" + code(Left) + ")"](Writer &Out) {
        if (!Out.isConverted(First) || !Out.isConverted(Second))
          Out.need(Part::Ref, "of");
        return (Out.isConverted(First) ? Own : Wrapped)(Out);
      } + memberCode(Part::Ref, "swap") +
          "(" + code(Right) + ")");
  return true;
}

/// Pointers among the arguments go to the thread's function as they are.
void Walker::bindThreadArguments(Arguments Values) {
  const std::vector<const FunctionDecl *> Targets =
      Values.empty() ? std::vector<const FunctionDecl *>()
                     : targetsOf(Values.front());
  if (Targets.size() != 1)
    return;
  const FunctionDecl &Body = *Targets.front();
  acceptName(Values.front(), Body);
  const bool HasObject = isa<CXXMethodDecl>(Body) && !Body.isStatic() &&
                         !Body.isOverloadedOperator();
  for (const auto [Parameter, Value] :
       llvm::zip(Body.parameters(), Values.drop_front(std::min<size_t>(
                                        Values.size(), HasObject ? 2 : 1))))
    if (isCursor(Value) && !Parameter->getType()->isReferenceType())
      bind(*Parameter, Value);
    else if (!isOfContainers(slotOf(*Parameter)))
      block(slotOf(*Parameter), Value->getSourceRange(),
            "a thread gets this in a way that cannot be rewritten");
}

void Walker::visitLibraryCall(const Expr *Call, const FunctionDecl &Callee,
                              Arguments Values) {
  if (const Expr *Same = movedIn(Call);
      Same && !Call->isXValue() && libraryName(&Callee) == "forward")
    accept(Same);
  if (kindOf(Call) == Kind::Pointer && Call->isGLValue())
    block(Unnamed, Call->getSourceRange(),
          "pointers to elements are kept in a container");
  if (startsThread(Call, Callee))
    bindThreadArguments(Values.drop_until(
        [](const Expr *Each) { return !targetsOf(Each).empty(); }));
  const auto *Method = dyn_cast<CXXMethodDecl>(&Callee);
  // These move a container about, and do not look inside.
  const bool IsBlind =
      !isInRanges(Callee) &&
      (Method
           ? Method->getParent()->getName() != "span"
           : llvm::is_contained({"move", "forward", "swap", "exchange", "ref",
                                 "cref", "as_const", "back_inserter", "async",
                                 "make_pair", "make_tuple", "make_unique",
                                 "make_shared", "addressof", "fill", "tie"},
                                libraryName(&Callee)));
  for (const Expr *Each : Values) {
    const Kind Is = kindOf(Each);
    if (Is == Kind::Element && takesCopy(Callee, *this))
      gather(Each);
    if (!slotOfAll(Is).empty() && !IsBlind)
      block(slotOf(Each), Each->getSourceRange(),
            "this container goes to '" + nameOf(Callee) +
                "', which needs whole elements");
    if (Is == Kind::Vector && libraryName(&Callee) == "back_inserter")
      for (const StringRef Member : {"value_type", "push_back"})
        need(Vectors, Part::Vector, Member);
  }
}

} // namespace tma::analysis::columns
