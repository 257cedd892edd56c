// A variable that a lambda captures by reference lives in memory, where a store
// may seem to change it. So scalars are captured by value, and those that the
// loop changes are written back once it has ended.
#include "rules/analysis/vectors/Kernel.h"

#include "rules/advice/Locations.h"

#include "clang/AST/StmtOpenMP.h"
#include "clang/Basic/Builtins.h"
#include "clang/Lex/Lexer.h"

using namespace clang;
using llvm::Expected;
using llvm::formatv;
using llvm::StringRef;

namespace tma::analysis {
namespace {

constexpr size_t LongestList = 70;
constexpr StringRef Nameless =
    "the edit needs a variable whose type cannot be named here";

std::string listOf(llvm::ArrayRef<std::string> Items, const SourceText &Text) {
  const std::string OneLine = llvm::join(Items, ", ");
  return OneLine.size() <= LongestList
             ? OneLine
             : "\n" + Text.indented(Text.indented(llvm::join(Items, ",\n")));
}

/// Whether the code needs an array as more than a pointer, as sizeof does.
bool isMeasured(const VarDecl *Array, const Stmt *Code) {
  size_t Decays = 0;
  forEachStmt(Code, [&](const Stmt *S) {
    const auto *Cast = dyn_cast<ImplicitCastExpr>(S);
    Decays += Cast && Cast->getCastKind() == CK_ArrayToPointerDecay &&
              variableOf(Cast) == Array;
  });
  return Decays != countUses(Array, Code);
}

/// Whether a copy of such a lambda does just what the original does.
bool isPlainClosure(QualType Type) {
  const CXXRecordDecl *Closure = Type->getAsCXXRecordDecl();
  return Closure && Closure->isLambda() && !Closure->field_empty() &&
         Closure->getLambdaCallOperator()->isConst() &&
         llvm::all_of(Closure->fields(), [](const FieldDecl *Field) {
           return Field->getType()->isScalarType() ||
                  Field->getType()->isReferenceType();
         });
}

bool dependsOnItsFunction(const Stmt *S) {
  if (const auto *Call = dyn_cast<CallExpr>(S)) {
    const FunctionDecl *Callee = Call->getDirectCallee();
    const std::string Name = Callee ? Callee->getNameAsString() : "";
    return StringRef(Name).ends_with("alloca") ||
           StringRef(Name).starts_with("__builtin_va_") ||
           StringRef(Name).ends_with("_address") ||
           (Callee && Callee->hasAttr<ReturnsTwiceAttr>());
  }
  const auto *Use = dyn_cast<DeclRefExpr>(S);
  return isa<GotoStmt, IndirectGotoStmt, LabelStmt, VAArgExpr, AsmStmt,
             CoroutineSuspendExpr, CoreturnStmt, OMPExecutableDirective,
             PackIndexingExpr, SizeOfPackExpr, CXXFoldExpr>(S) ||
         (Use && Use->getDecl()->getDeclName().isEmpty());
}

} // namespace

llvm::Error Kernel::refuse(const llvm::Twine &Reason) const {
  return llvm::make_error<Refusal>(
      noteAt(Where.Node->getSourceRange(), Reason.str(), AST));
}

llvm::Error Kernel::checkMovable() const {
  const auto *Named =
      dyn_cast_or_null<FunctionDecl>(Where.Function->getNonClosureContext());
  if (Named && Named->isConstexprSpecified())
    return refuse("a constexpr function cannot ask what the CPU has");
  // What leaves a lambda or a switch within the site does not leave the site.
  int Jumps = 0;
  bool IsTied = false;
  const auto Count = [](const Stmt *Root, auto IsWanted) {
    int Found = 0;
    forEachStmt(Root, [&](const Stmt *S) { Found += IsWanted(S); });
    return Found;
  };
  std::vector<const Stmt *> Lambdas;
  forEachStmt(Where.Node, [&](const Stmt *S) {
    if (isa<LambdaExpr>(S))
      Lambdas.push_back(S);
    const bool IsInLambda = llvm::any_of(Lambdas, [&](const Stmt *Lambda) {
      return isWithin(S->getBeginLoc(), Lambda, AST.getSourceManager());
    });
    Jumps += isa<SwitchCase>(S) || (isa<ReturnStmt>(S) && !IsInLambda);
    if (const auto *Switch = dyn_cast<SwitchStmt>(S))
      for (const SwitchCase *Case = Switch->getSwitchCaseList(); Case;
           Case = Case->getNextSwitchCase())
        --Jumps;
    const auto *Use = dyn_cast<DeclRefExpr>(S);
    const bool IsOuter = Use && !isWithin(Use->getDecl()->getLocation(),
                                          Where.Node, AST.getSourceManager());
    IsTied |= dependsOnItsFunction(S) ||
              (IsOuter && isa<BindingDecl>(Use->getDecl())) ||
              (IsOuter && AST.getLangOpts().CPlusPlus &&
               Use->getType()->isVariablyModifiedType());
  });
  // A failed assertion may name another function than before.
  const int Names = Count(Where.Node, llvm::IsaPred<PredefinedExpr>);
  const int Aborts = Count(Where.Node, [](const Stmt *S) {
    const auto *Call = dyn_cast<CallExpr>(S);
    return Call && Call->getDirectCallee() &&
           Call->getDirectCallee()->isNoReturn();
  });
  if (Jumps != 0 || IsTied || Names > Aborts)
    return refuse("this cannot be moved into a function of its own");
  return llvm::Error::success();
}

std::vector<const VarDecl *> Kernel::freeVariables(StringRef Body) const {
  const llvm::StringSet<> Names = namesIn(Body.str(), AST.getLangOpts());
  std::vector<const VarDecl *> Free;
  for (const DeclRefExpr *Use : usesIn(Where.Node)) {
    const VarDecl *Var = variableOf(Use);
    const bool IsInMacro =
        !Text.spanOf(Use->getLocation()) ||
        AST.getSourceManager().isMacroBodyExpansion(
            AST.getSourceManager().getTopMacroCallerLoc(Use->getLocation()));
    if (Var->isLocalVarDeclOrParm() && !llvm::is_contained(Free, Var) &&
        !isWithin(Var->getLocation(), Where.Node, AST.getSourceManager()) &&
        (IsInMacro || Names.contains(Var->getName())))
      Free.push_back(Var);
  }
  llvm::sort(Free, [&](const VarDecl *A, const VarDecl *B) {
    return AST.getSourceManager().isBeforeInTranslationUnit(A->getLocation(),
                                                            B->getLocation());
  });
  return Free;
}

bool Kernel::isSetBeforeUse(const VarDecl *Var) const {
  const auto *For = dyn_cast<ForStmt>(Where.Node);
  if (const auto [Counter, Start] =
          For ? counterOf(*For) : decltype(counterOf(*For))();
      Counter == Var)
    return countUses(Var, Start) == 0;
  return !Vars.isLiveIn(Var, Where.Node) &&
         !Vars.isLiveAfter(Var, Where.Node) &&
         countUses(Var, Where.Node) == countUses(Var, bodyOf(Where.Node));
}

bool Kernel::isWatched(const VarDecl *Var) const {
  const SourceManager &SM = AST.getSourceManager();
  bool Found = false;
  forEachStmt(Where.Function->getBody(), [&](const Stmt *S) {
    if (const auto *Region = dyn_cast<OMPExecutableDirective>(S))
      S = Region->hasAssociatedStmt() ? Region->getRawStmt() : nullptr;
    else if (!isa<CXXTryStmt>(S))
      return;
    Found |= S && isWithin(Where.Node->getBeginLoc(), S, SM) &&
             !isWithin(Var->getLocation(), S, SM);
  });
  return Found;
}

std::string Kernel::declaration(QualType Type, StringRef Name,
                                const DeclaratorDecl *Copies) {
  std::string Declared;
  llvm::raw_string_ostream OS(Declared);
  Type.print(OS, AST.getPrintingPolicy(), Name);
  // Clang has a name of its own for what strlen returns.
  if (const size_t At = Declared.find("__size_t"); At != std::string::npos)
    Declared.erase(At, 2);
  const StringRef Printed = Declared;
  HasNamelessType |= Printed.contains("(unnamed") ||
                     Printed.contains("(anonymous") || Printed.contains('[');
  // With `#define REAL float`, the copy must be a REAL too.
  TypeLoc Base = Copies && Copies->getTypeSourceInfo()
                     ? Copies->getTypeSourceInfo()->getTypeLoc()
                     : TypeLoc();
  while (Base && Base.getNextTypeLoc())
    Base = Base.getNextTypeLoc();
  if (!Base || !Base.getBeginLoc().isMacroID())
    return Declared;
  const StringRef Macro = Lexer::getSourceText(
      CharSourceRange::getTokenRange(Base.getSourceRange()),
      AST.getSourceManager(), AST.getLangOpts());
  const std::string Expanded = Base.getType().getAsString();
  const size_t At = Printed.find(Expanded);
  HasNamelessType |= Macro.empty() || At == StringRef::npos;
  return HasNamelessType ? "" : Declared.replace(At, Expanded.size(), Macro);
}

std::string Kernel::definition(const Local &Each) {
  const auto Define = [&](bool IsConst, StringRef Name, StringRef Init) {
    const QualType Type = Each.Type.getUnqualifiedType();
    const std::string Head =
        !AST.getLangOpts().CPlusPlus11
            ? declaration(IsConst ? Type.withConst() : Type, Name, Each.Copies)
        : Each.Role == Local::Pointer
            ? ("auto *const " + Name).str()
            : ((IsConst ? "const auto " : "auto ") + Name).str();
    return Head + " = " + Init.str() + ";\n";
  };
  if (!Each.Before.empty())
    return Define(true, Each.Before, Each.Init) +
           Define(false, Each.Name, Each.Before);
  return Each.Name == Each.Init
             ? ""
             : Define(Each.Role != Local::Accumulator, Each.Name, Each.Init);
}

std::string Kernel::body() {
  std::string Loads, Stores;
  for (const Local &Each : Locals) {
    if (Each.Role != Local::Accumulator)
      continue;
    Loads += definition(Each);
    const std::string Store = Each.Init + " = " + Each.Name + ";";
    Stores += "\n" + (Each.Before.empty()
                          ? Store
                          : "if (" + Each.Name + " != " + Each.Before + ")\n" +
                                Text.indented(Store));
  }
  return Loads + Code + Stores;
}

Expected<std::string> Kernel::inPlace() {
  std::string Lines;
  for (const Local &Each : Locals)
    if (Each.Role != Local::Accumulator)
      Lines += definition(Each);
  Lines += body();
  if (HasNamelessType)
    return refuse(Nameless);
  return Lines;
}

Expected<std::string> Kernel::asLambda(StringRef Runner) {
  if (!AST.getLangOpts().CPlusPlus14)
    return refuse("the edit needs C++14");
  if (llvm::Error Refused = checkMovable())
    return Refused;
  const bool IsLoop = Where.isLoop();
  std::string Lines, Body = IsLoop ? body() : "return " + Code + ";";
  std::vector<std::string> Captures{"&"}, Parameters, Arguments;
  const std::vector<const VarDecl *> Assigned = assignedIn(Where.Node);
  bool IsMutable = false;
  for (const VarDecl *Var : freeVariables(Body)) {
    const std::string Name = Var->getNameAsString();
    if (Vars.isLocal(Var) && isPlainClosure(Var->getType()))
      Captures.push_back(Name);
    if (!Vars.isLocal(Var) || !Vars.isUnaliased(Var) ||
        Var->isUsableInConstantExpressions(AST))
      continue;
    if (!llvm::is_contained(Assigned, Var)) {
      Captures.push_back(Name);
      continue;
    }
    if (!IsLoop)
      continue;
    IsMutable = true;
    const bool IsLive = Vars.isLiveAfter(Var, Where.Node);
    if (IsLive && isWatched(Var))
      return refuse("a handler or another thread may see '" + Name + "'");
    Captures.push_back(isSetBeforeUse(Var)
                           ? formatv("{0} = decltype({0})()", Name).str()
                           : Name);
    if (!IsLive)
      continue;
    const std::string Out = unusedName(Name + "_out", Where, Text);
    Captures.push_back(formatv("&{0} = {1}", Out, Name));
    Body += formatv("\n{0} = {1};", Out, Name);
  }
  for (const Local &Each : Locals) {
    if (Each.IsRestrict) {
      Parameters.push_back("auto *__restrict " + Each.Name);
      Arguments.push_back(Each.Init);
    } else if (Each.Role != Local::Accumulator) {
      Lines += definition(Each);
      Captures.push_back(Each.Name);
    }
  }
  const std::string Lambda =
      Text.block("[" + llvm::join(Captures, ", ") + "]" +
                     (IsMutable || !Parameters.empty()
                          ? "(" + listOf(Parameters, Text) + ")"
                          : "") +
                     (IsMutable ? " mutable" : ""),
                 Body);
  if (Parameters.empty())
    return Lines + Runner.str() + "(" + Lambda + ")" + (IsLoop ? ";" : "");
  const std::string Name = unusedName("kernel", Where, Text);
  if (!Runner.empty())
    Arguments.insert(Arguments.begin(), Name);
  return formatv("{0}auto {1} = {2};\n{3}({4});", Lines, Name, Lambda,
                 Runner.empty() ? Name : Runner.str(), listOf(Arguments, Text))
      .str();
}

Expected<Kernel::Outlined> Kernel::asFunction(StringRef Attribute) {
  if (llvm::Error Refused = checkMovable())
    return Refused;
  const SourceManager &SM = AST.getSourceManager();
  const FunctionDecl &Caller = *Where.Function;
  // The new function comes first, so it cannot use what the old one declares.
  const llvm::StringSet<> Names = namesIn(Code, AST.getLangOpts());
  bool IsTied = Caller.isInlineSpecified() && Caller.isExternallyVisible();
  for (const Decl *D : Caller.decls())
    if (const auto *Named = dyn_cast<NamedDecl>(D);
        Named && !isa<VarDecl>(D) &&
        !isWithin(D->getLocation(), Where.Node, SM))
      IsTied |= isa<TypeDecl>(D) || Names.contains(Named->getNameAsString());
  const std::optional<Span> Before =
      Text.spanOf({SM.getExpansionLoc(Caller.getBeginLoc()),
                   SM.getExpansionLoc(Where.Node->getBeginLoc())});
  IsTied |= !Before || Names.contains(Caller.getName()) ||
            Text[*Before].contains("define") ||
            Text[*Before].contains("undef") ||
            Text[*Before].contains("include") || Text[*Before].contains("STDC");

  Outlined Result;
  std::vector<std::string> Parameters, Arguments;
  std::string Head, Tail;
  const std::string Body = body();
  const std::vector<const VarDecl *> Assigned = assignedIn(Where.Node);
  for (const VarDecl *Var : freeVariables(Body)) {
    const std::string Name = Var->getNameAsString();
    if (llvm::is_contained(llvm::map_range(Locals, std::mem_fn(&Local::Name)),
                           Name))
      continue;
    const QualType Type = Var->getType();
    const bool Changes = llvm::is_contained(Assigned, Var);
    const bool IsArray = Type->isArrayType();
    IsTied |= IsArray ? isMeasured(Var, Where.Node)
                      : !Vars.isLocal(Var) || !Vars.isUnaliased(Var);
    if (Changes && Vars.isLiveAfter(Var, Where.Node)) {
      const std::string Out = unusedName(Name + "_out", Where, Text);
      Parameters.push_back(declaration(AST.getPointerType(Type), Out, Var));
      Arguments.push_back("&" + Name);
      Head += declaration(Type, Name, Var) +
              (isSetBeforeUse(Var) ? "" : " = *" + Out) + ";\n";
      Tail += formatv("\n*{0} = {1};", Out, Name);
      IsTied |= Var->getStorageClass() == SC_Register || isWatched(Var);
    } else if (Changes && isSetBeforeUse(Var) && !isa<ParmVarDecl>(Var)) {
      Head += declaration(Type, Name, Var) + ";\n";
      Result.Moved.push_back(Var);
    } else {
      Parameters.push_back(declaration(
          IsArray ? AST.getArrayDecayedType(Type) : Type, Name, Var));
      Arguments.push_back(Name);
    }
  }
  for (const Local &Each : Locals)
    if (Each.Role != Local::Accumulator) {
      Parameters.push_back(declaration(
          Each.Type, (Each.IsRestrict ? "__restrict " : "") + Each.Name,
          Each.Copies));
      Arguments.push_back(Each.Init);
    }
  if (IsTied)
    return refuse("this cannot be moved into a function of its own");
  if (HasNamelessType)
    return refuse(Nameless);
  // Other loops of the function may get functions too, by other fixes.
  unsigned Ordinal = 1;
  forEachStmt(Caller.getBody(), [&](const Stmt *S) {
    Ordinal += bodyOf(S) && SM.isBeforeInTranslationUnit(
                                S->getBeginLoc(), Where.Node->getBeginLoc());
  });
  const std::string Name =
      unusedName(Caller.getNameAsString() + "_loop" +
                     (Ordinal > 1 ? llvm::utostr(Ordinal) : ""),
                 Where, Text);
  Result.Definition =
      Text.block(formatv("{0}{1}static void {2}({3})", Attribute,
                         Attribute.empty() ? "" : "\n", Name,
                         Parameters.empty() ? "void" : listOf(Parameters, Text))
                     .str(),
                 Head + Body + Tail);
  Result.Call = Name + "(" + listOf(Arguments, Text) + ");";
  return Result;
}

} // namespace tma::analysis
