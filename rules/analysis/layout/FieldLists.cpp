#include "rules/analysis/layout/FieldLists.h"

#include "rules/advice/Subject.h"
#include "rules/advice/UserCodeVisitor.h"

#include "llvm/Support/Regex.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;
using llvm::SaveAndRestore;

namespace tma::analysis {
namespace {

using Form = FieldList::Form;

/// isExplicit() holds even where the braces are left out.
bool hasBraces(const InitListExpr &Semantic) {
  return Semantic.getSyntacticForm() != nullptr;
}

/// The first or last value that is written for an object; null if none is.
const Expr *writtenIn(const Expr *Value, bool First) {
  if (!Value || isa<ImplicitValueInitExpr, CXXDefaultInitExpr, NoInitExpr>(
                    Value->IgnoreImplicit()))
    return nullptr;
  const auto *List = dyn_cast<InitListExpr>(Value);
  if (!List || hasBraces(*List))
    return Value;
  const Expr *Found = nullptr;
  for (const Expr *Part : List->inits())
    if (const Expr *Leaf = writtenIn(Part, First); Leaf && !(First && Found))
      Found = Leaf;
  return Found;
}

/// The size of the parameter pack that a function forwards.
size_t packSizeOf(const FunctionDecl &Callee) {
  const TemplateArgumentList *All = Callee.getTemplateSpecializationArgs();
  if (All)
    for (const TemplateArgument &Each : All->asArray())
      if (Each.getKind() == TemplateArgument::Pack)
        return Each.pack_size();
  return 0;
}

class ListFinder : public UserCodeVisitor {
public:
  ListFinder(const RecordDecl *Record, const ASTContext &AST)
      : UserCodeVisitor(AST), Record(Record) {}

  FieldLists Found;

  bool TraverseDecl(const Decl *D) override {
    const auto *Callee = dyn_cast_or_null<FunctionDecl>(D);
    const auto *Class = dyn_cast_or_null<CXXRecordDecl>(D);
    const auto *Var = dyn_cast_or_null<VarDecl>(D);
    const bool IsInstance =
        (Callee && Callee->isTemplateInstantiation()) ||
        (Class && Class->getTemplateInstantiationPattern()) ||
        (Var && Var->getTemplateInstantiationPattern());
    const SaveAndRestore InTemplate(Instantiation, IsInstance && !Instantiation
                                                       ? cast<NamedDecl>(D)
                                                       : Instantiation);
    const SaveAndRestore InFunction(Function, Callee ? Callee : Function);
    return UserCodeVisitor::TraverseDecl(D);
  }

  bool TraverseInitListExpr(const InitListExpr *List) override {
    if (List->isSyntacticForm() && List->getSemanticForm())
      List = List->getSemanticForm();
    const SaveAndRestore InBraces(
        Braces, hasBraces(*List) ? List->getSyntacticForm() : Braces);
    if (List->getType()->isVoidType())
      addUndecided(*List);
    else if (!List->isTransparent() && isRecord(List->getType()))
      addInitializer(*List);
    else if (hasBraces(*List))
      addOther(List->getLBraceLoc());
    return llvm::all_of(List->children(),
                        [&](const Stmt *Part) { return TraverseStmt(Part); });
  }

  bool VisitCXXParenListInitExpr(const CXXParenListInitExpr *E) override {
    if (!isRecord(E->getType()))
      return addOther(E->getBeginLoc());
    addValues(add(Form::Positions, E->getBeginLoc()),
              *E->getType()->getAsRecordDecl(), E->getInitExprs(),
              E->getEndLoc());
    return true;
  }

  bool VisitCXXConstructExpr(const CXXConstructExpr *E) override {
    addForwarded(*E->getConstructor(), {}, *E);
    return addOther(E->getParenOrBraceRange().getBegin()) &&
           addOther(E->getBeginLoc());
  }

  bool VisitCallExpr(const CallExpr *E) override {
    if (const FunctionDecl *Callee = E->getDirectCallee())
      addForwarded(*Callee, {E->getArgs(), E->getNumArgs()}, *E);
    return true;
  }

  bool VisitCXXConstructorDecl(const CXXConstructorDecl *D) override {
    // Whether the order of a default copy matters follows from the types.
    if (!isRecord(D->getParent()) || D->inits().empty() ||
        (D->isDefaulted() && D->isCopyOrMoveConstructor()))
      return true;
    FieldList &List = add(Form::Names, D->getLocation());
    // Its text can be for no other class.
    List.Instantiation = nullptr;
    for (const CXXCtorInitializer *Each : D->inits()) {
      const FieldDecl *Field = Each->getMember();
      if (Each->isIndirectMemberInitializer())
        Field = cast<FieldDecl>(Each->getIndirectMember()->chain().front());
      if (Field)
        List.Items.push_back({Field->getFieldIndex(),
                              Each->isWritten() && !Instantiation
                                  ? Each->getSourceRange()
                                  : SourceRange(),
                              D->isTemplated() ? nullptr : Each->getInit()});
    }
    std::ranges::stable_sort(List.Items, {}, &FieldList::Item::Field);
    return true;
  }

  bool VisitDecompositionDecl(const DecompositionDecl *D) override {
    std::vector<FieldList::Item> Items;
    for (const BindingDecl *Name : D->flat_bindings()) {
      const auto *Member = dyn_cast_or_null<MemberExpr>(Name->getBinding());
      const auto *Field =
          Member ? dyn_cast<FieldDecl>(Member->getMemberDecl()) : nullptr;
      if (Field && isRecord(Field->getParent()))
        Items.push_back({Field->getFieldIndex(), Name->getLocation()});
    }
    if (D->getType()->isDependentType())
      addUndecided(D->getLocation());
    else if (Items.empty())
      addOther(D->getLocation());
    else
      add(Form::Positions, D->getLocation()).Items = std::move(Items);
    return true;
  }

private:
  bool isRecord(const RecordDecl *D) const {
    return Record && D && declaresSameEntity(&patternOf(*D), Record);
  }
  bool isRecord(QualType Type) const {
    return isRecord(Type->getAsRecordDecl());
  }

  FieldList &add(Form Kind, SourceLocation Where) {
    return Found.Lists.emplace_back(FieldList{
        .Kind = Kind, .Where = Where, .Instantiation = Instantiation});
  }

  bool addOther(SourceLocation Where) {
    if (Instantiation && Where.isValid())
      Found.OfOtherTypes.push_back(Where);
    return true;
  }

  void addUndecided(const InitListExpr &List) {
    if (List.getNumInits() > 1)
      addUndecided(List.getLBraceLoc());
  }

  void addUndecided(SourceLocation Where) {
    if (Record && Function && Function->isTemplated() && !Instantiation &&
        Lexer::getSourceText(SM.getExpansionRange(Function->getSourceRange()),
                             SM, AST.getLangOpts())
            .contains(nameOf(*Record)))
      Found.Undecided.push_back(Where);
  }

  /// What the compiler fills in for a class is placed at \p End.
  static void addValues(FieldList &List, const RecordDecl &Of,
                        llvm::ArrayRef<const Expr *> Values,
                        SourceLocation End) {
    const auto *Class = dyn_cast<CXXRecordDecl>(&Of);
    Values = Values.drop_front(
        std::min<size_t>(Values.size(), Class ? Class->getNumBases() : 0));
    for (const FieldDecl *Field : Of.fields()) {
      if (Field->isUnnamedBitField() || Values.empty())
        continue;
      const Expr *Value = Values.consume_front();
      FieldList::Item &Item = List.Items.emplace_back(
          FieldList::Item{.Field = Field->getFieldIndex(), .Value = Value});
      const Expr *First = writtenIn(Value, true);
      if (!First || First->getBeginLoc() == End)
        continue;
      const Expr *Last = writtenIn(Value, false);
      Item.Text = {First->getBeginLoc(), Last->getEndLoc()};
      Item.LacksBraces = First != Value;
    }
  }

  void addInitializer(const InitListExpr &Semantic) {
    const RecordDecl &Of = *Semantic.getType()->getAsRecordDecl();
    FieldList &List = add(hasBraces(Semantic) ? Form::Braces : Form::Positions,
                          Semantic.getBeginLoc());
    addValues(List, Of, Semantic.inits(),
              Braces ? Braces->getRBraceLoc() : SourceLocation());
    if (!Braces)
      return;
    bool SawDesignator = false;
    for (const Expr *Written : Braces->inits()) {
      const auto *Designated = dyn_cast<DesignatedInitExpr>(Written);
      if (!Designated && SawDesignator && !hasBraces(Semantic))
        List.Problem = "mixes designators and positions";
      if (Designated)
        SawDesignator |= addDesignator(List, *Designated, Of);
    }
    if (!SawDesignator || !AST.getLangOpts().CPlusPlus)
      return;
    List.Kind = Form::Names;
    for (FieldList::Item &Item : List.Items)
      if (!std::exchange(Item.IsDesignated, false) && Item.Text.isValid())
        List.Problem = "mixes designators and positions";
  }

  bool addDesignator(FieldList &List, const DesignatedInitExpr &Designated,
                     const RecordDecl &Of) const {
    const SourceRange Range = Designated.getSourceRange();
    bool IsUsed = false;
    for (const auto &Part : Designated.designators()) {
      const FieldDecl *Field =
          Part.isFieldDesignator() ? Part.getFieldDecl() : nullptr;
      for (FieldList::Item &Item : List.Items) {
        if (!Field || Field->getParent() != &Of || Item.Text.isInvalid() ||
            Item.Field != Field->getFieldIndex() ||
            (List.Kind != Form::Braces &&
             !SM.isPointWithin(Item.Text.getBegin(), Range.getBegin(),
                               Range.getEnd())))
          continue;
        if (Item.IsDesignated && AST.getLangOpts().CPlusPlus)
          List.Problem = "has nested designators";
        IsUsed = Item.IsDesignated = true;
        Item.Text = Range;
        Item.LacksBraces = false;
      }
    }
    return IsUsed;
  }

  /// How many values the library's code behind a function gives to one of the
  /// records, by position.
  size_t positionsFilledBy(const FunctionDecl *Callee) {
    const FunctionDecl *Body = nullptr;
    if (!Callee || !Callee->hasBody(Body) || !Body->isTemplateInstantiation() ||
        !SM.isInSystemHeader(Body->getLocation()))
      return 0;
    if (const auto [Known, IsNew] = Filled.try_emplace(Body, 0); !IsNew)
      return Known->second;
    size_t Most = 0;
    const auto Visit = [&](const Stmt *S) {
      const auto *Parens = dyn_cast<CXXParenListInitExpr>(S);
      const auto *List = dyn_cast<InitListExpr>(S);
      if (const auto *Call = dyn_cast<CallExpr>(S))
        Most = std::max(Most, positionsFilledBy(Call->getDirectCallee()));
      else if (const auto *Construct = dyn_cast<CXXConstructExpr>(S))
        Most = std::max(Most, positionsFilledBy(Construct->getConstructor()));
      else if (Parens && isRecord(Parens->getType()))
        Most = std::max(Most, Parens->getUserSpecifiedInitExprs().size());
      else if (List && isRecord(List->getType()) && List->getNumInits() > 0 &&
               !List->isTransparent() && writtenIn(List->getInit(0), true) &&
               List->getInit(0)->getBeginLoc() != List->getRBraceLoc())
        Most = SIZE_MAX;
    };
    std::vector<const Stmt *> Pending{Body->getBody()};
    if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(Body))
      for (const CXXCtorInitializer *Each : Constructor->inits())
        Pending.push_back(Each->getInit());
    for (size_t Next = 0; Next < Pending.size(); ++Next)
      if (const Stmt *S = Pending[Next]) {
        Visit(S);
        llvm::append_range(Pending, S->children());
      }
    return Filled[Body] = Most;
  }

  /// Since C++20, `emplace_back(1, 2)` can initialise an aggregate.
  void addForwarded(const FunctionDecl &Callee,
                    llvm::ArrayRef<const Expr *> Arguments, const Expr &Call) {
    const auto *Class = dyn_cast_or_null<CXXRecordDecl>(Record);
    const bool CanFill =
        Class && (Class->isAggregate() || Class->isDependentContext());
    const size_t Count = CanFill ? positionsFilledBy(&Callee) : 0;
    if (Count == 0) {
      if (packSizeOf(Callee) > 0)
        addOther(Call.getEndLoc());
      return;
    }
    FieldList &List = add(Form::Positions, Call.getEndLoc());
    static const llvm::Regex Forwards("emplace|^make_(unique|shared|optional)$|"
                                      "^construct_at$");
    if (Forwards.match(nameOf(Callee)) && packSizeOf(Callee) == Count &&
        Class->getNumBases() == 0 && Arguments.size() >= Count)
      addValues(List, *Record, Arguments.take_back(Count), {});
    else
      List.Problem =
          "initialises it by position inside '" + nameOf(Callee) + "'";
  }

  const RecordDecl *Record;
  const NamedDecl *Instantiation = nullptr;
  const FunctionDecl *Function = nullptr;
  /// The innermost list with braces, as it is written.
  const InitListExpr *Braces = nullptr;
  llvm::DenseMap<const FunctionDecl *, size_t> Filled;
};

} // namespace

FieldLists fieldListsOf(const RecordDecl *Record, const ASTContext &AST) {
  ListFinder Finder(Record, AST);
  Finder.TraverseAST(AST);
  return std::move(Finder.Found);
}

} // namespace tma::analysis
