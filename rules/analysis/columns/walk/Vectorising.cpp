// What keeps a compiler from vectorising a hot loop over columns, and its cure.
//
// Columns may overlap for all that GCC knows, and it tests only a few pairs at
// run time, and none at -O2. And a store to a byte may change anything, so the
// pointers inside a vector are loaded again after each one.
#include "rules/analysis/columns/walk/Reach.h"
#include "rules/analysis/columns/walk/Walker.h"
#include "rules/analysis/effects/Syntax.h"
#include "rules/analysis/rewrite/SourceText.h"

using namespace clang;
using llvm::StringRef;

namespace tma::analysis::columns {
namespace {

bool isPartOfType(QualType Part, QualType Whole, const ASTContext &AST) {
  Whole = AST.getBaseElementType(Whole);
  const RecordDecl *Record = Whole->getAsRecordDecl();
  return AST.hasSameUnqualifiedType(Part, Whole) ||
         (Record && llvm::any_of(Record->fields(), [&](const FieldDecl *Field) {
            return isPartOfType(Part, Field->getType(), AST);
          }));
}

/// The counter of `for (...; I < N; ++I)`, and the variable of a range-for.
const VarDecl *driverOf(const Stmt *Loop) {
  if (const auto *Range = dyn_cast<CXXForRangeStmt>(Loop))
    return Range->getLoopVariable();
  const auto *For = dyn_cast<ForStmt>(Loop);
  const auto *Step =
      For ? dyn_cast_or_null<UnaryOperator>(For->getInc()) : nullptr;
  const auto *Test =
      For ? dyn_cast_or_null<BinaryOperator>(For->getCond()) : nullptr;
  return Step && Step->isIncrementOp() && Test && Test->isComparisonOp()
             ? variableOf(Step->getSubExpr())
             : nullptr;
}

/// It reads its arguments, or an element of its object, and nothing else.
bool isFunctionOfValues(const CallExpr &Call) {
  const FunctionDecl *Callee = Call.getDirectCallee();
  if (objectOf(Call))
    return Callee->getOverloadedOperator() == OO_Subscript ||
           Callee->isDefaulted() || libraryName(Callee) == "size";
  const unsigned Builtin = Callee->getBuiltinID();
  return selectionOf(Call) ||
         (Call.getNumArgs() != 0 && Call.getType()->isArithmeticType() &&
          (Builtin != 0 || Callee->isInStdNamespace()) &&
          llvm::all_of(Call.arguments(), [](const Expr *Each) {
            return Each->isPRValue() && Each->getType()->isArithmeticType();
          }));
}

} // namespace

/// For a variable from outside a loop, or a member of the object that it runs
/// in.
bool Walker::carriesNothing(const Expr *Use, const ValueDecl &Named) const {
  const QualType Type = Named.getType();
  if (Type->isPointerType() || Type.isVolatileQualified())
    return false;
  if (Type->isReferenceType() &&
      isPartOfType(Type->getPointeeType(), AST.getCanonicalTagType(Tag), AST))
    return false;
  const auto *Table = dyn_cast_or_null<CXXOperatorCallExpr>(consumerOf(Use));
  return isReadOnly(Use) ||
         (Table && Table->getOperator() == OO_Subscript && isReadOnly(Table) &&
          containerName(Type.getNonReferenceType()) == "vector") ||
         isUnchanged(Use, Reach({}, *this));
}

/// Whether each pass writes nothing but its own element and local numbers, and
/// reads nothing that another pass writes.
bool Walker::hasIndependentPasses(const Stmt *Loop) {
  const VarDecl *Driver = driverOf(Loop);
  const Reach During(bodyOf(Loop), *this);
  const bool IsCounted = isa<ForStmt>(Loop);
  if (!Driver || !During.IsComplete || During.Resizes ||
      (IsCounted ? During.mayAssign(*Driver) : !Indexed.contains(Driver)))
    return false;
  const auto IsOutside = [&](const VarDecl &Variable) {
    return !Variable.hasLocalStorage() ||
           (Variable.getDeclContext()->Encloses(Scope) &&
            !isWithin(Variable.getLocation(), Loop, SM));
  };
  llvm::DenseSet<const Stmt *> Paths;
  std::set<StringRef> Arrays;
  bool HasPointer = false;
  if (!IsCounted)
    Arrays.insert("");
  for (const Stmt *S : During.Code) {
    const auto *E = dyn_cast<Expr>(S);
    if (bodyOf(S) || isa<LambdaExpr, AsmStmt, AtomicExpr, CXXThrowExpr>(S))
      return false;
    if (!E || Paths.contains(E) || bare(E) != E)
      continue;
    const auto *Call = dyn_cast<CallExpr>(E);
    const auto *Member = dyn_cast<MemberExpr>(E);
    const bool IsLookUp = isa<ArraySubscriptExpr>(E) ||
                          (Call && isInLibrary(*Call->getDirectCallee()));
    if (kindOf(E) == Kind::Element && IsLookUp) {
      const std::optional<Position> At = positionOf(E);
      if (!At || !At->IndexAsWritten ||
          variableOf(At->IndexAsWritten) != Driver ||
          !isStable(At->Array, During))
        return false;
      forEachStmt(At->Array, [&](const Stmt *Part) { Paths.insert(Part); });
      Arrays.insert(textOf(At->Array->getSourceRange(), AST));
      HasPointer |= kindOf(At->Array) != Kind::Vector;
    } else if (Call && isInLibrary(*Call->getDirectCallee())) {
      if (!isFunctionOfValues(*Call))
        return false;
    } else if (const VarDecl *Named =
                   isa<DeclRefExpr>(E) ? variableOf(E) : nullptr) {
      if (Named != Driver && IsOutside(*Named) && !carriesNothing(E, *Named))
        return false;
    } else if (Member && isa<FieldDecl>(Member->getMemberDecl())) {
      const bool IsOfElement =
          isPartOfType(AST.getCanonicalTagType(cast<TagDecl>(
                           Member->getMemberDecl()->getDeclContext())),
                       AST.getCanonicalTagType(Tag), AST);
      const bool IsOwnObject =
          isa<CXXThisExpr>(bare(Member->getBase())) &&
          (!IsOfElement || isWithin(E->getBeginLoc(), Loop, SM));
      if (E->getType()->isPointerType() || E->getType().isVolatileQualified() ||
          (IsOwnObject &&
           (IsOfElement || !carriesNothing(E, *Member->getMemberDecl()))))
        return false;
    } else if (isCursor(E) && isa<BinaryOperator>(E)) {
      return false;
    }
  }
  // Two vectors are the same or apart, but two pointers may be a step apart.
  return !(HasPointer && Arrays.size() > 1) && !isMovable(Method);
}

/// Returns the declarations that take a vector's pointers and size out of the
/// loop.
std::string Walker::hoistColumns(const Stmt *Loop, const Reach &During) {
  const auto *Range = dyn_cast<CXXForRangeStmt>(Loop);
  std::vector<const Expr *> Mentions;
  std::vector<const CallExpr *> Sizes;
  if (Range && Indexed.contains(Range->getLoopVariable()))
    Mentions.push_back(Range->getRangeInit());
  forEachStmt(Range ? Range->getBody() : Loop, [&](const Stmt *S) {
    const auto *Call = dyn_cast<CallExpr>(S);
    if (!Call || !objectOf(*Call) || kindOf(objectOf(*Call)) != Kind::Vector)
      return;
    if (libraryName(Call->getDirectCallee()) == "size")
      Sizes.push_back(Call);
    else if (Call->getDirectCallee()->getOverloadedOperator() == OO_Subscript)
      Mentions.push_back(objectOf(*Call));
  });
  const auto TextOf = [&](const Expr *E) {
    return textOf(E->getSourceRange(), AST);
  };
  const Stmt *Block = Parents.lookup(Loop);
  const std::string Columns = localName("columns", Block),
                    Count = localName("count", Block);
  if (Mentions.empty() || Columns.empty() || During.Resizes ||
      kindOf(Mentions[0]) != Kind::Vector || !isStable(Mentions[0], During) ||
      !isPlain(Mentions[0]) ||
      Mentions[0]->IgnoreImpCasts()->getType().isConstQualified() ||
      TextOf(Mentions[0]).find_first_of("[>") != StringRef::npos ||
      llvm::any_of(usesIn(Mentions[0]), [&](const DeclRefExpr *Use) {
        return isWithin(Use->getDecl()->getLocation(), Loop, SM);
      }))
    return "";
  NewLocals[Block] = Columns;
  const std::string Name = TextOf(Mentions[0]).str();
  for (const Expr *Each : Mentions)
    if (TextOf(Each) == Name && isPlain(Each))
      rewrite(Vectors, Each->getSourceRange(), Columns);
  llvm::erase_if(Sizes, [&](const CallExpr *Each) {
    return Count.empty() || TextOf(objectOf(*Each)) != Name || !isPlain(Each);
  });
  for (const CallExpr *Each : Sizes)
    rewrite(Vectors, Each->getSourceRange(), Count);
  need(Vectors, Part::Vector, "data");
  need(Vectors, Part::Functions, "hoisted");
  return "const auto " + Columns + " = " + Name + ".data();\n" +
         (Sizes.empty() ? ""
                        : "const auto " + Count + " = " + Name + ".size();\n");
}

void Walker::helpVectoriser(const Stmt *Loop, bool IsForGcc) {
  const std::optional<Region> Keyword = regionOf(Loop->getBeginLoc());
  if (!Keyword || !driverOf(Loop) || !isPlain(Loop) || !Parents.lookup(Loop))
    return;
  const StringRef Text = fileOf(*Keyword);
  const Region Margin{Keyword->File, lineStart(Text, Keyword->Begin),
                      Keyword->Begin};
  if (!Text.slice(Margin.Begin, Margin.End).trim().empty() ||
      !SourceText(AST, *Loop).directiveBefore(Keyword->Begin).empty())
    return;
  const Reach During(bodyOf(Loop), *this);
  bool Stores = false, StoresBytes = false, IsFixed = true;
  llvm::DenseSet<const Decl *> Fields;
  for (const Stmt *S : During.Code) {
    const auto *E = dyn_cast<Expr>(S);
    if (E && (kindOf(E) == Kind::Vector || isa<DeclRefExpr, MemberExpr>(E)))
      IsFixed &= kindOf(E) != Kind::Vector && kindOf(E) != Kind::Pointer;
    if (const MemberExpr *Field = E ? asField(E) : nullptr) {
      Fields.insert(Field->getMemberDecl());
      Stores |= !isReadOnly(Field);
      StoresBytes |= !isReadOnly(Field) && Field->getType()->isCharType();
    }
  }
  if (const auto *Range = dyn_cast<CXXForRangeStmt>(Loop))
    IsFixed = kindOf(Range->getRangeInit()) == Kind::Array ||
              kindOf(Range->getRangeInit()) == Kind::StdArray;
  const bool Promises = IsForGcc && Stores && Fields.size() > 1 && !IsFixed &&
                        hasIndependentPasses(Loop);
  const std::string Indent = Text.slice(Margin.Begin, Margin.End).str();
  const std::string Hoisted =
      StoresBytes && isa<CompoundStmt>(Parents.lookup(Loop))
          ? hoistColumns(Loop, During)
          : "";
  std::string Before;
  for (const StringRef Line : llvm::split(StringRef(Hoisted).rtrim(), '\n'))
    Before += Line.empty() ? "" : Indent + Line.str() + "\n";
  const std::string Promise = "#if defined(__GNUC__) && !defined(__clang__)\n"
                              "#pragma GCC ivdep\n#endif\n";
  if (Promises || !Before.empty())
    rewrite(Always, Region{Margin.File, Margin.Begin, Keyword->End},
            [=](Writer &Out) {
              return (Out.isConverted(Vectors) ? Before : "") +
                     (Promises ? Promise : "") + Indent + "for";
            });
}

} // namespace tma::analysis::columns
