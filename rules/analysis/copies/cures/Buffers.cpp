// for (...) {                     std::vector<int> row;
//   std::vector<int> row(n);  ->  for (...) {
//                                   row.assign(n, 0);
//
// Likewise for strings, string streams and blocks from malloc. Where the loop
// is in a caller, the container becomes one for each thread.
#include "rules/analysis/copies/Waste.h"

#include "rules/analysis/arrays/values/Changes.h"
#include "rules/analysis/columns/Text.h"
#include "rules/analysis/effects/Syntax.h"

#include "clang/AST/ASTLambda.h"

using namespace clang;
using tma::analysis::columns::countWord;
using tma::analysis::columns::textOf;

namespace tma::copies {
namespace {

constexpr unsigned MaxCallers = 6;

const VarDecl *soleLocalOf(const Stmt &S, const arrays::Program &Code) {
  const auto *Declaration = dyn_cast<DeclStmt>(&S);
  const auto *Var = Declaration && Declaration->isSingleDecl()
                        ? dyn_cast<VarDecl>(Declaration->getSingleDecl())
                        : nullptr;
  return Var && Var->hasLocalStorage() && Var->hasInit() && !Var->hasAttrs() &&
                 isa_and_nonnull<CompoundStmt>(Code.parentOf(&S))
             ? Var
             : nullptr;
}

bool isStream(QualType Type) {
  return libraryName(Type).ends_with("stringstream");
}

/// The outermost loop that one variable can serve: threads need one each.
const Stmt *hostOf(const Stmt *S, const arrays::Program &Code,
                   llvm::function_ref<bool(const Stmt *)> Fits) {
  const Stmt *Host = nullptr;
  for (; S && !isa<OMPExecutableDirective>(S); S = Code.parentOf(S))
    if (analysis::bodyOf(S)) {
      if (isa_and_nonnull<OMPExecutableDirective>(Code.parentOf(S)) || !Fits(S))
        break;
      // A `case` further down would jump past the declaration.
      if (!isa_and_nonnull<SwitchStmt>(Code.parentOf(Code.parentOf(S))) &&
          !isa<SwitchCase>(Code.parentOf(S)))
        Host = S;
    }
  return Host;
}

/// Takes a variable out of loops, under a name that is free there.
class Hoist {
public:
  Hoist(Cure &C, const VarDecl &Var, const Stmt &Own)
      : C(C), Var(Var), Own(Own), AST(Var.getASTContext()),
        Body(C.Code.functionOf(&Own)->getBody()) {}

  std::string Name, Type;
  const Stmt *Host = nullptr;

  bool prepare(llvm::function_ref<bool(const Stmt *)> Fits) {
    if (!spellType())
      return false;
    Host = hostOf(&Own, C.Code, [&](const Stmt *Loop) {
      return !declaresTypeIn(Loop) && Fits(Loop);
    });
    if (!Host)
      return C.refuse(&Own, "it cannot leave the loop, which threads share or "
                            "which declares its type");
    if (arrays::hasLabel(Body, C.Code))
      return C.refuse(&Own, "a goto could jump past it outside the loop");
    C.claim(Var);
    Name = Var.getName();
    const auto All = C.regionOf(C.Code.functionOf(&Own)->getSourceRange(), AST);
    const auto Scope = C.regionOf(
        {Own.getBeginLoc(), C.Code.parentOf(&Own)->getEndLoc()}, AST);
    if (!All || !Scope)
      return false;
    if (!isNamedOutside(*All, *Scope))
      return true;
    // Each of several namesakes gets its own, whichever of them are hoisted.
    analysis::SourceText Style = arrays::styleAround(Host, C.Code);
    const SourceManager &SM = AST.getSourceManager();
    C.Code.forEach(Body, [&](const Stmt *S) {
      const VarDecl *Other = soleLocalOf(*S, C.Code);
      if (Other && Other->getName() == Var.getName() &&
          !SM.isBeforeInTranslationUnit(Var.getLocation(),
                                        Other->getLocation()))
        Name = Style.freshName(Var.getName().str() + "_buffer", All->Where);
    });
    for (const Expr *Mention : C.Facts.mentionsOf(&Var)) {
      const auto Old = C.regionOf(Mention);
      if (!Old)
        return false;
      C.Text.replace(*Old, Name);
    }
    C.NeedsPlan = true;
    return true;
  }

  /// Puts \p Instead in the place of its declaration.
  bool finish(const std::string &Before, const std::string &Instead,
              const std::string &After = "") {
    const auto Old = C.Text.statement(&Own);
    if (!Old)
      return C.Text.blockInMacro(&Own);
    C.Text.replace(
        *Old,
        arrays::styleAround(&Own, C.Code).placed(Instead, Old->Where.Begin));
    C.Made.Title = "reuse " + quoted(Var) + " in each iteration";
    return C.surround(Host, Before, After);
  }

private:
  bool spellType() {
    const QualType Written = Var.getTypeSourceInfo()->getType();
    if (!Written->getContainedDeducedType()) {
      const auto Head = C.regionOf({Var.getBeginLoc(), Var.getLocation()}, AST);
      Type = Head ? Head->text().drop_back(Var.getName().size()) : "";
      return Head.has_value();
    }
    if (C.Code.functionOf(&Own)->isTemplateInstantiation())
      return C.refuse(&Own,
                      "its type is deduced, and has no name outside the loop");
    PrintingPolicy Policy = AST.getPrintingPolicy();
    Policy.SuppressUnwrittenScope = true;
    Type = Var.getType().getCanonicalType().getUnqualifiedType().getAsString(
        Policy);
    Type += Var.getType()->isPointerType() ? "" : " ";
    C.NeedsPlan = true;
    return true;
  }

  bool declaresTypeIn(const Stmt *Loop) const {
    bool Declares = Type.find("decltype") != std::string::npos;
    analysis::forEachStmt(Loop, [&](const Stmt *S) {
      if (const auto *Declaration = dyn_cast<DeclStmt>(S))
        for (const Decl *D : Declaration->decls())
          Declares |= isa<UsingDirectiveDecl>(D) ||
                      (isa<NamedDecl>(D) &&
                       countWord(Type, cast<NamedDecl>(D)->getNameAsString()));
    });
    return Declares;
  }

  bool isNamedOutside(const arrays::Region &All,
                      const arrays::Region &Scope) const {
    return llvm::any_of(
        arrays::styleAround(Host, C.Code).identifiersIn(All.Where),
        [&](analysis::Span Word) {
          const llvm::StringRef Before = All.Buffer.take_front(Word.Begin);
          return All.with(Word).text() == Name && !Before.ends_with(".") &&
                 !Before.ends_with("->") &&
                 (Word.Begin < Scope.Where.Begin ||
                  Word.Begin >= Scope.Where.End);
        });
  }

  Cure &C;
  const VarDecl &Var;
  const Stmt &Own;
  const ASTContext &AST;
  const Stmt *Body;
};

/// The construction or the substr() that a container starts from.
std::optional<Call> startOf(const VarDecl &Var) {
  const Expr *Init = Var.getInit()->IgnoreUnlessSpelledInSource();
  std::optional<Call> Made = Call::of(arrays::bare(Var.getInit()));
  if (const auto *Elided =
          dyn_cast<CXXConstructExpr>(arrays::bare(Var.getInit()));
      Elided && Elided->isElidable())
    Made = Call::of(arrays::bare(Elided->getArg(0)));
  if (isa<CXXFunctionalCastExpr>(Init))
    Made = Call::of(arrays::bare(cast<CastExpr>(Init)->getSubExpr()));
  if (!Made || !Made->IsLibrary)
    return std::nullopt;
  const auto *Maker = dyn_cast<CXXConstructorDecl>(Made->Callee);
  if (Maker ? Maker->isMoveConstructor()
            : !Made->is({"substr"}) || !isString(objectType(*Made)) ||
                  Made->Object->getType()->isPointerType() ||
                  Made->written() == 0)
    return std::nullopt;
  Made->Arguments.resize(Made->written());
  if (Made->Object)
    Made->Arguments.insert(Made->Arguments.begin(), Made->Object);
  return Made;
}

/// Whether its flags, width, precision or fill may be changed. Nothing if more
/// than those may be.
std::optional<bool> isFormatted(const VarDecl &Stream, Cure &C) {
  bool Formats = false;
  for (const Expr *E : C.Facts.mentionsOf(&Stream))
    for (const Stmt *Outer = C.Code.parentOf(E); isa_and_nonnull<Expr>(Outer);
         Outer = C.Code.parentOf(Outer)) {
      const std::optional<Call> Made = Call::of(Outer);
      if (!Made)
        continue;
      if (!Made->IsLibrary)
        return std::nullopt;
      if (Made->is({"str", "eof", "good", "fail", "put", "get", "peek", "!"}) ||
          isa<CXXConversionDecl>(Made->Callee))
        break;
      if (!Made->is({"<<", ">>", "getline", "write", "ignore"}))
        return std::nullopt;
      const QualType Operand = Made->Arguments.back()->getType();
      Formats |= Operand->isFunctionPointerType() ||
                 libraryName(Operand).starts_with("_Set");
      if (Operand->isFunctionPointerType() &&
          !C.Facts.callbacksOf(*Made).empty())
        return std::nullopt;
    }
  return C.Facts.usesOf(Stream).Alias ? std::nullopt : std::optional(Formats);
}

/// The statements that give an old container the state of a new one.
std::optional<std::string> resetOf(Cure &C, const VarDecl &Var,
                                   const std::string &Name) {
  const Call Start = *startOf(Var);
  std::vector<std::string> Texts;
  for (const Expr *Each : Start.Arguments) {
    const auto Text = C.regionOf(Each);
    if (!Text || libraryName(Each->getType()) == "allocator")
      return std::nullopt;
    Texts.push_back(C.Text.quote(*Text));
  }
  const std::string All = llvm::join(Texts, ", ");
  if (isStream(Var.getType())) {
    const std::optional<bool> Formats = isFormatted(Var, C);
    if (!Formats || Texts.size() > 1 ||
        (!Texts.empty() && !isString(Start.Arguments[0]->getType())) ||
        !memberType(Var.getType(), "char_type")->isCharType() ||
        C.Facts.findCall({"global"}, [](QualType) { return true; })) {
      C.refuse(nullptr, "the stream may get a state that is hard to undo");
      return std::nullopt;
    }
    return Name + ".str(" + (Texts.empty() ? "\"\"" : All) + ");\n" + Name +
           ".clear();" +
           (*Formats ? llvm::formatv(
                           "\n{0}.flags(std::ios::dec | std::ios::skipws);"
                           "\n{0}.width(0);\n{0}.precision(6);\n{0}.fill(' ');",
                           Name)
                           .str()
                     : "");
  }
  if (Texts.empty())
    return Name + ".clear();";
  if (Texts.size() > 1)
    return Name + ".assign(" + All + ");";
  if (!Start.Arguments[0]->getType()->isIntegerType())
    return Name + " = " + All + ";";
  return memberType(Var.getType(), "value_type")->isArithmeticType()
             ? Name + ".assign(" + All + ", 0);"
             : Name + ".clear();\n" + Name + ".resize(" + All + ");";
}

bool isReusable(Cure &C, const VarDecl &Var, const Stmt &Own) {
  const Uses &Done = C.Facts.usesOf(Var);
  const QualType Type = Var.getType();
  if (Type.isConstQualified())
    return C.refuse(&Own,
                    "to be reused, " + quoted(Var) + " could not be const");
  if (Done.Capacity)
    return C.refuse(Done.Capacity, "this could tell a used " + quoted(Var) +
                                       " from a new one");
  if (Done.Escape && Done.Escape != Done.Write && !C.hidesCapacity(Type))
    return false;
  C.Made.Justification =
      "it starts as a new one would, and nothing asks for its capacity";
  // An element that can be constructed may yet not be assignable.
  C.NeedsPlan |=
      !isStream(Type) && !memberType(Type, "value_type")->isScalarType();
  return isStream(Type) || C.isPlain(Type, Skipped::Destructions);
}

bool hoistContainer(Cure &C, const VarDecl &Var, const Stmt &Own) {
  Hoist Out(C, Var, Own);
  if (!isReusable(C, Var, Own) ||
      !Out.prepare([](const Stmt *) { return true; }))
    return false;
  const std::optional<std::string> Reset = resetOf(C, Var, Out.Name);
  return Reset && Out.finish(Out.Type + Out.Name + ";", *Reset);
}

enum class Calling { Once, Repeatedly, Unknown };

/// Unknown unless every chain of calls starts in main(). Others may run while
/// the program exits, when a thread's variables are gone.
Calling callingOf(const FunctionDecl &Function, Survey &Facts,
                  unsigned Depth = 0) {
  if (Function.isMain())
    return Calling::Once;
  const auto Calls = Facts.callsOf(Function);
  if (!Calls || Depth == MaxCallers)
    return Calling::Unknown;
  Calling Worst = Calling::Once;
  for (const Expr *Each : *Calls) {
    const FunctionDecl *Caller = Facts.Code.functionOf(Each);
    if (!Facts.Code.isPattern(Each))
      Worst = std::max(
          {Worst,
           Caller ? callingOf(*Caller, Facts, Depth + 1) : Calling::Unknown,
           Facts.Code.loopAround(Each) ? Calling::Repeatedly : Calling::Once});
  }
  return Worst;
}

bool keepForThread(Cure &C, const VarDecl &Var, const Stmt &Own) {
  const FunctionDecl &Function = *C.Code.functionOf(&Own);
  const Calling Called = callingOf(Function, C.Facts);
  if (Called == Calling::Once ||
      (Called == Calling::Unknown && C.Facts.LooksFurther &&
       llvm::none_of(C.Code.entity(&Function).Calls, [&](const Expr *Each) {
         return C.Code.loopAround(Each);
       })))
    return C.refuse(&Own, "");
  const char *Instead = "; let the caller pass a buffer in";
  if (Called == Calling::Unknown)
    return C.refuse(&Own, "not all callers of " + quoted(Function) +
                              " are known" + Instead);
  const Effects Done = C.Facts.effectsOf(Function);
  if (Done.opaque() || Done.Callees.contains(&Function) ||
      Function.isConstexpr() || C.Facts.usesOf(Var).Capture ||
      !Var.getASTContext().getLangOpts().CPlusPlus11)
    return C.refuse(Done.opaque(), "two calls of " + quoted(Function) +
                                       " may need it at once" + Instead);
  const auto Head =
      C.regionOf({Var.getBeginLoc(), Var.getLocation()}, Var.getASTContext());
  const auto Old = C.Text.statement(&Own);
  if (Var.getTypeSourceInfo()->getType()->getContainedDeducedType())
    return C.refuse(&Own, llvm::Twine("its type is deduced") + Instead);
  const std::optional<std::string> Reset =
      isReusable(C, Var, Own) ? resetOf(C, Var, Var.getNameAsString())
                              : std::nullopt;
  if (!Head || !Old || !Reset)
    return false;
  C.claim(Var);
  C.Text.replace(*Old, arrays::styleAround(&Own, C.Code)
                           .placed("static thread_local " + Head->text().str() +
                                       ";\n" + *Reset,
                                   Old->Where.Begin));
  C.Made.Title = "keep " + quoted(Var) + " from call to call";
  C.Made.Justification += ", and no two calls in a thread overlap";
  return true;
}

/// A block of memory that is freed in the iteration that allocates it.
struct Block {
  const Expr *Allocation = nullptr;
  /// The factors of its size.
  llvm::SmallVector<const Expr *> Size;
  bool IsZeroed = false;
  const Stmt *Release = nullptr;
};

std::optional<Block> blockOf(const VarDecl &Var, const Stmt &Own,
                             const Survey &Facts) {
  Block Found{Var.getInit()->IgnoreParenCasts()};
  const auto *New = dyn_cast<CXXNewExpr>(Found.Allocation);
  if (const std::optional<Call> Made = Call::of(Found.Allocation);
      Made && Made->is({"malloc", "calloc"})) {
    Found.Size.assign(Made->Arguments);
    Found.IsZeroed = Made->Name == "calloc";
  } else if (New && New->getArraySize().value_or(nullptr) &&
             New->getNumPlacementArgs() == 0 &&
             New->getOperatorNew()->isReplaceableGlobalAllocationFunction() &&
             New->getAllocatedType().isTrivialType(Var.getASTContext()) &&
             New->getInitializationStyle() == CXXNewInitializationStyle::None) {
    Found.Size = {*New->getArraySize()};
  } else {
    return std::nullopt;
  }
  for (const Stmt *Next = &Own; (Next = statementAfter(Next, Facts.Code));) {
    const auto *Delete = dyn_cast<CXXDeleteExpr>(Next);
    const std::optional<Call> Made = Call::of(Next);
    const Expr *Freed = Delete                       ? Delete->getArgument()
                        : Made && Made->is({"free"}) ? Made->Arguments.front()
                                                     : nullptr;
    if (Freed && analysis::variableOf(Freed->IgnoreParenCasts()) == &Var) {
      Found.Release = Next;
      return Found;
    }
  }
  return std::nullopt;
}

/// A jump that would leak the block, or that leaves it to somebody else.
const Stmt *jumpPast(const Block &Held, const VarDecl &Var, const Stmt &Own,
                     const Stmt *Loop, const arrays::Program &Code) {
  const SourceManager &SM = Var.getASTContext().getSourceManager();
  const Stmt *Found = nullptr;
  Code.forEach(Loop, [&](const Stmt *S) {
    if (!isa<ReturnStmt, GotoStmt, CXXThrowExpr, BreakStmt, ContinueStmt>(S))
      return;
    bool IsLocal = false;
    for (const Stmt *Outer = S; Outer != Loop && Outer != Code.parentOf(&Own);
         Outer = Code.parentOf(Outer)) {
      const auto *If = dyn_cast<IfStmt>(Outer);
      IsLocal |= isa<BreakStmt, ContinueStmt>(S) &&
                 (analysis::bodyOf(Outer) ||
                  (isa<SwitchStmt>(Outer) && isa<BreakStmt>(S)));
      // `if (!p) return` has nothing to free.
      if (If && If == statementAfter(&Own, Code) && !If->getElse()) {
        const auto *Not =
            dyn_cast<UnaryOperator>(If->getCond()->IgnoreParenImpCasts());
        const auto *Test =
            dyn_cast<BinaryOperator>(If->getCond()->IgnoreParenImpCasts());
        IsLocal |= (Not && Not->getOpcode() == UO_LNot &&
                    analysis::variableOf(Not->getSubExpr()) == &Var) ||
                   (Test && Test->getOpcode() == BO_EQ &&
                    analysis::variableOf(Test->getLHS()) == &Var &&
                    Test->getRHS()->isNullPointerConstant(
                        Var.getASTContext(), Expr::NPC_NeverValueDependent));
      }
    }
    const bool IsMeanwhile =
        SM.isPointWithin(SM.getExpansionLoc(S->getBeginLoc()),
                         Own.getBeginLoc(), Held.Release->getEndLoc());
    if (!IsLocal && (IsMeanwhile || !isa<BreakStmt, ContinueStmt>(S)))
      Found = S;
  });
  return Found;
}

bool hoistBlock(Cure &C, const VarDecl &Var, const Stmt &Own,
                const Block &Held) {
  const Stmt *Loop = C.Code.loopAround(&Own);
  const LangOptions &Language = Var.getASTContext().getLangOpts();
  if (const Stmt *Jump = jumpPast(Held, Var, Own, Loop, C.Code))
    return C.refuse(Jump, "this leaves the loop or skips the release of " +
                              quoted(Var));
  if (const Uses &Done = C.Facts.usesOf(Var);
      Done.Write || Done.Escape || Var.getType().isConstQualified() ||
      Var.getType().isRestrictQualified() ||
      Var.getType()->isVariablyModifiedType())
    return C.refuse(Done.Write ? Done.Write : Done.Escape,
                    quoted(Var) +
                        " is not a plain pointer that stays as it is");
  std::vector<std::string> Factors;
  for (const Expr *Each : Held.Size) {
    if (!C.Facts.effectsOf(Each).Writes.empty())
      return C.refuse(Each, "the size has effects");
    const auto Text = C.regionOf(Each);
    if (!Text)
      return false;
    const bool IsSize = Var.getASTContext().hasSameUnqualifiedType(
        Each->IgnoreImpCasts()->getType(), Var.getASTContext().getSizeType());
    const bool IsTight = arrays::isTight(Each) ||
                         isa<UnaryExprOrTypeTraitExpr>(Each->IgnoreImpCasts());
    std::string Factor = C.Text.quote(*Text);
    if (!IsSize && Language.CPlusPlus)
      Factor = "static_cast<size_t>(" + Factor + ")";
    else if (!IsTight && (!IsSize || Held.Size.size() > 1))
      Factor = "(" + Factor + ")";
    Factors.push_back((IsSize || Language.CPlusPlus ? "" : "(size_t)") +
                      Factor);
  }
  const std::string Size = llvm::join(Factors, " * ");

  Hoist Out(C, Var, Own);
  const auto Init = C.regionOf(Var.getInit());
  const auto Release = C.Text.statement(Held.Release);
  if (!Init || !Release || !Out.prepare([&](const Stmt *Outer) {
        return !jumpPast(Held, Var, Own, Outer, C.Code);
      }))
    return false;
  const Effects Done = C.Facts.effectsOf(Out.Host);
  const bool IsFixed = llvm::all_of(Held.Size, [&](const Expr *Each) {
    return isSteady(Each, Out.Host, Done, C.Facts);
  });
  if (Held.IsZeroed && !C.include({"<string.h>", "<cstring>"}, &Own))
    return false;

  // It is allocated where it was, since the loop may not get there.
  analysis::SourceText Style = arrays::styleAround(Out.Host, C.Code);
  const std::string Free = isa<CXXDeleteExpr>(Held.Release)
                               ? "delete[] " + Out.Name + ";"
                               : "free(" + Out.Name + ");";
  std::string Before =
      Out.Type + Out.Name + (Language.CPlusPlus11 ? " = nullptr;" : " = NULL;");
  std::string Test = "!" + Out.Name,
              Allocate = Out.Name + " = " + C.Text.quote(*Init) + ";";
  if (!IsFixed) {
    const std::string Known =
        Style.freshName(Out.Name + "_size",
                        C.regionOf(C.Code.functionOf(&Own)->getBody())->Where);
    Before += "\nsize_t " + Known + " = 0;";
    Test += " || " + Known + " < " + Size;
    Allocate = Free + "\n" + Allocate + "\n" + Known + " = " + Size + ";";
  }
  C.Text.remove(*Release);
  C.Made.Justification =
      "each iteration frees it, so nothing relies on its contents";
  C.NeedsPlan = true;
  return Out.finish(Before,
                    IsFixed && !Held.IsZeroed
                        ? "if (" + Test + ")\n" + Style.indented(Allocate)
                        : Style.ifElse(Test, Allocate,
                                       Held.IsZeroed ? "memset(" + Out.Name +
                                                           ", 0, " + Size + ");"
                                                     : ""),
                    Free);
}

} // namespace

void spotFreshContainer(const Stmt &S, Survey &Facts,
                        std::vector<Waste> &Found) {
  const VarDecl *Var = soleLocalOf(S, Facts.Code);
  const bool Streams = Var && isStream(Var->getType());
  if (!Var || !(Streams || hasCapacity(Var->getType())) || !startOf(*Var) ||
      Facts.usesOf(*Var).Handover)
    return;
  const bool IsInLoop = Facts.Code.loopAround(&S) != nullptr;
  const unsigned Kinds =
      Allocating | Faulting | (Streams ? Building | Copying : 0);
  Waste New{&S,
            Var,
            quoted(*Var) + " is made anew in each " +
                (IsInLoop ? "iteration" : "call"),
            {{S.getSourceRange(), Kinds},
             {Facts.Code.parentOf(&S)->getEndLoc(), Kinds}},
            [Var, IsInLoop, &S](Cure &C) {
              return (IsInLoop ? hoistContainer : keepForThread)(C, *Var, S);
            }};
  for (const Expr *Mention : Facts.mentionsOf(Var))
    if (const Stmt *Own = statementAround(Mention, Facts.Code);
        isa<Expr>(Own) && startOf(*Var)->Arguments.empty())
      if (const std::optional<Call> Made =
              Call::of(arrays::bare(cast<Expr>(Own)));
          Made && Made->Object && arrays::bare(Made->Object) == Mention)
        New.Costs.emplace_back(
            Own->getSourceRange(),
            Growing | Faulting |
                (Made->is({"reserve", "resize"}) ? +Allocating : 0));
  Found.push_back(std::move(New));
}

void spotFreshBlock(const Stmt &S, Survey &Facts, std::vector<Waste> &Found) {
  const VarDecl *Var = soleLocalOf(S, Facts.Code);
  const std::optional<Block> Held =
      Var && Facts.Code.loopAround(&S) ? blockOf(*Var, S, Facts) : std::nullopt;
  if (!Held)
    return;
  // The pages fault wherever they are touched first.
  Found.push_back(
      {&S,
       Var,
       quoted(*Var) + " is allocated anew in each iteration",
       {{S.getSourceRange(), Allocating},
        {Held->Release->getSourceRange(), Allocating},
        {{S.getBeginLoc(), Held->Release->getEndLoc()}, Faulting}},
       [Var, Held, &S](Cure &C) { return hoistBlock(C, *Var, S, *Held); }});
}

} // namespace tma::copies
