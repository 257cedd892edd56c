// for (...) {                     std::vector<int> row;
//   std::vector<int> row(n);  ->  for (...) {
//                                   row.assign(n, 0);
//
// Likewise for strings and string streams. Where the loop is in a caller, the
// container becomes one for each thread.
#include "rules/analysis/copies/cures/Hoist.h"

#include "rules/analysis/copies/cures/References.h"

using namespace clang;

namespace tma::copies {
namespace {

constexpr unsigned MaxCallers = 6;

bool isStream(QualType Type) {
  return libraryName(Type).ends_with("stringstream");
}

/// The construction, substr() or sum that a container starts from, with all
/// its operands as the arguments.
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
  if (const std::vector<const Expr *> Terms = termsOf(Var.getInit());
      Terms.size() > 1) {
    Made->Arguments.assign(Terms.begin(), Terms.end());
    return Made;
  }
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
  if (Start.is({"+"})) {
    if (C.Facts.effectsOf(Var.getInit()).Writes.empty())
      return Name + " = " + llvm::join(Texts, ";\n" + Name + " += ") + ";";
    C.refuse(Var.getInit(), "the terms have effects, whose order could change");
    return std::nullopt;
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

bool isReusable(Cure &C, const VarDecl &Var) {
  const Uses &Done = C.Facts.usesOf(Var);
  const QualType Type = Var.getType();

  if (Done.Capacity)
    return C.refuse(Done.Capacity, "this could tell a used " + quoted(Var) +
                                       " from a new one");
  if ((Done.Escape || Done.Handover) && !C.hidesCapacity(Type))
    return false;
  C.Made.Justification =
      "it starts as a new one would, and nothing asks for its capacity";
  // An element that can be constructed may yet not be assignable.
  C.NeedsPlan |=
      !isStream(Type) && !memberType(Type, "value_type")->isScalarType();
  return isStream(Type) || C.isPlain(Type, Skipped::Destructions);
}

bool hoistContainer(Cure &C, const VarDecl &Var, const Stmt &Own) {
  const std::optional<Hoisted> Out =
      isReusable(C, Var) ? hoist(C, Var, [](const Stmt *) { return true; })
                         : std::nullopt;
  std::optional<std::string> Reset =
      Out ? resetOf(C, Var, Out->Name) : std::nullopt;
  if (Reset && Var.getType().isConstQualified()) {
    if (isNamedInType(Var, *C.Code.functionOf(&Own), C.Code))
      return C.Text.block(Var, "decltype is taken of " + quoted(Var));
    *Reset +=
        "\nconst " + Out->Type + "&" + spelled(Var) + " = " + Out->Name + ";";
  }
  return Reset && C.surround(Out->Host, Out->Type + Out->Name + ";") &&
         replaceDeclaration(C, Var, *Reset);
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

  if (Var.getTypeSourceInfo()->getType()->getContainedDeducedType() ||
      Var.getType().isConstQualified())
    return C.refuse(&Own,
                    llvm::Twine("its type is deduced or const") + Instead);
  const std::optional<std::string> Reset =
      isReusable(C, Var) ? resetOf(C, Var, Var.getNameAsString())
                         : std::nullopt;
  if (!Head || !Reset)
    return false;
  C.claim(Var);
  C.Made.Title = "keep " + quoted(Var) + " from call to call";
  C.Made.Justification += ", and no two calls in a thread overlap";
  return replaceDeclaration(
      C, Var, "static thread_local " + Head->text().str() + ";\n" + *Reset);
}

} // namespace

void spotFreshContainer(const Stmt &S, Survey &Facts,
                        std::vector<Waste> &Found) {
  const VarDecl *Var = soleLocalOf(S, Facts.Code);
  const bool Streams = Var && isStream(Var->getType());
  if (!Var || !(Streams || hasCapacity(Var->getType())) || !startOf(*Var))
    return;
  // After a swap, it has the other's storage to reuse.
  if (const Stmt *Leaves = Facts.usesOf(*Var).Handover;
      Leaves && !Call::of(Leaves).value_or(Call()).is({"swap"}))
    return;
  const bool IsInLoop = Facts.Code.loopAround(&S) != nullptr;
  const unsigned Kinds =
      Allocating | Faulting | Growing | (Streams ? Building | Copying : 0);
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

} // namespace tma::copies
