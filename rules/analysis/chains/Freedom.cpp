#include "rules/analysis/chains/Freedom.h"

#include "rules/advice/Locations.h"
#include "rules/advice/UserCodeVisitor.h"
#include "rules/analysis/effects/Syntax.h"

using namespace clang;
using namespace tma::conditions;

namespace tma::chains {
namespace {

/// Looks for signs that one field is a tag that tells whether another is there.
class TagSearch : public UserCodeVisitor {
public:
  TagSearch(const FieldDecl *Tag, const FieldDecl *Field)
      : UserCodeVisitor(Tag->getASTContext()), Tag(Tag), Field(Field) {
    TraverseAST(AST);
  }

  bool AreSetApart = false, AreSetTogether = false, IsOverlaid = false;

  bool VisitFunctionDecl(const FunctionDecl *D) override {
    const auto *Constructor = dyn_cast<CXXConstructorDecl>(D);
    if (!D->doesThisDeclarationHaveABody())
      return true;
    FieldSet Set;
    for (const CXXCtorInitializer *Each :
         Constructor ? llvm::to_vector_of<const CXXCtorInitializer *>(
                           Constructor->inits())
                     : llvm::SmallVector<const CXXCtorInitializer *>())
      Set.insert(Each->getAnyMember());
    search(D->getBody(), Set, /*HasNewFields=*/true);
    return true;
  }

  bool VisitInitListExpr(const InitListExpr *List) override {
    AreSetTogether |= List->getType()->getAsRecordDecl() == Tag->getParent();
    return true;
  }

  /// A header that is laid over bytes may be longer than they are.
  bool VisitExplicitCastExpr(const ExplicitCastExpr *Cast) override {
    IsOverlaid |= Cast->getCastKind() == CK_BitCast &&
                  Cast->getType()->isPointerType() &&
                  Cast->getType()->getPointeeType()->getAsRecordDecl() ==
                      Tag->getParent() &&
                  !Cast->getSubExpr()->getType()->isVoidPointerType();
    return true;
  }

private:
  using FieldSet = llvm::SmallPtrSet<const ValueDecl *, 8>;

  static void addAssigned(const Stmt *S, FieldSet &Set) {
    const auto *E = dyn_cast_or_null<Expr>(S);
    const auto *Assignment =
        E ? dyn_cast<BinaryOperator>(E->IgnoreImplicit()) : nullptr;
    if (!Assignment || Assignment->getOpcode() != BO_Assign)
      return;
    if (const auto *Member = dyn_cast<MemberExpr>(Assignment->getLHS()))
      Set.insert(Member->getMemberDecl());
    addAssigned(Assignment->getRHS(), Set);
  }

  /// \p Set has the fields that the blocks around \p S assign to.
  void search(const Stmt *S, FieldSet Set, bool HasNewFields = false) {
    if (!S)
      return;
    const size_t Before = Set.size();
    addAssigned(S, Set);
    if (isa<CompoundStmt>(S))
      for (const Stmt *Each : S->children())
        addAssigned(Each, Set);
    if ((HasNewFields || Set.size() > Before) && Set.contains(Tag))
      (Set.contains(Field) ? AreSetTogether : AreSetApart) = true;
    for (const Stmt *Each : S->children())
      search(Each, Set);
  }

  const FieldDecl *Tag, *Field;
};

bool mayBeAbsent(const FieldDecl *Field, bool ViaPointer,
                 const FieldDecl *Tag) {
  if (Tag == Field || !Tag->getType()->isScalarType())
    return false;
  const TagSearch Found(Tag, Field);
  return Tag->getParent() == Field->getParent()
             ? Found.AreSetApart ||
                   (ViaPointer && (Found.IsOverlaid || !Found.AreSetTogether))
             : Found.AreSetApart;
}

} // namespace

Freedom::Freedom(const Chain &Tests, const FunctionDecl &Function)
    : Tests(Tests), Function(Function), Meaning(Function.getASTContext()) {
  Formula Known;
  for (const Link &Each : Tests.Links) {
    TestFacts &New =
        Facts.emplace_back(TestFacts{effortOf(*Each.Condition, Function)});
    // What was so before an effect need not be so after it.
    if (New.Takes.Effect) {
      Known = true;
      continue;
    }
    const Formula Holds = Meaning.holds(Each.Condition);
    New.Settles = Tests.settlesByFailing(Each) ? !Holds : Holds;
    New.IsDefined = Meaning.isDefined(Each.Condition);
    New.Fields = std::exchange(Meaning.Fields, {});
    New.Before = Known;
    const BinaryOperatorKind Joint = Tests.hasArms()                  ? BO_Comma
                                     : Tests.Kind == Chain::Form::And ? BO_LAnd
                                                                      : BO_LOr;
    if (!Each.IsInverted)
      New.Shortcuts =
          shortcutsIn(Each.Condition, Joint, Known, Meaning, Function);
    Meaning.Fields.clear();
    Known = Known && New.IsDefined && !New.Settles;
  }
}

const BinaryOperator *Freedom::boundBefore(size_t Test) const {
  if (!Tests.hasArms() || Test == 0 || Tests.Links[Test].IsInverted ||
      cyclesOf(Test - 1) > CheapCycles ||
      llvm::any_of(llvm::ArrayRef(Facts).take_front(Test),
                   [](const TestFacts &Each) { return Each.Takes.Effect; }) ||
      !Facts.front().IsDefined.implies(Facts[Test - 1].IsDefined))
    return nullptr;
  return boundOf(Tests.Links[Test - 1]);
}

const Passage &Freedom::passage(size_t Later, size_t Earlier) {
  const auto [Entry, IsNew] = Judged.try_emplace({Later, Earlier});
  if (IsNew)
    Entry->second = judge(Later, Earlier);
  return Entry->second;
}

Passage Freedom::judge(size_t Later, size_t Earlier) {
  const TestFacts &Moved = Facts[Later], &Passed = Facts[Earlier];
  const auto About = [&](size_t Test, const llvm::Twine &Message) {
    return noteAt(Tests.Links[Test].Condition->getSourceRange(), Message.str(),
                  Function.getASTContext());
  };
  for (const TestFacts &Each :
       llvm::ArrayRef(Facts).slice(Earlier, Later - Earlier + 1))
    if (Each.Takes.Effect)
      return {Each.Takes.IsEffectMeant ? Passage::Guarded : Passage::Unproven,
              *Each.Takes.Effect};

  const Formula Given = Passed.Settles && Passed.IsDefined && Passed.Before;
  const bool IsExclusive = !Tests.hasArms() || Given.implies(!Moved.Settles);
  if (!IsExclusive && boundBefore(Later) &&
      Given.implies(Facts[Later - 1].Settles) &&
      !Moved.Settles.implies(Facts[Later - 1].Settles))
    return {Passage::IfNarrowed};
  if (!IsExclusive)
    return {Passage::Unproven,
            About(Earlier, "this test comes first, and may hold together with "
                           "the one on line " +
                               llvm::Twine(About(Later, "").Where.Line))};
  if (Given.implies(Moved.IsDefined))
    return {};
  if (!(Given && objectsAreWhole()).implies(Moved.IsDefined))
    return {Tests.hasArms() ? Passage::Unproven : Passage::Guarded,
            About(Later, "this test may be safe only after those before it")};
  for (const auto &[Field, ViaPointer] : Moved.Fields)
    for (const FieldDecl *Tag : llvm::make_first_range(Passed.Fields))
      if (mayBeAbsent(Field, ViaPointer, Tag))
        return {Passage::IfWhole,
                About(Later, "'" + Field->getName() +
                                 "' is set and may be read whatever '" +
                                 Tag->getName() + "' is")};
  return {};
}

} // namespace tma::chains
