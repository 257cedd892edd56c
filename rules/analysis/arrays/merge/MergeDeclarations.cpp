// The first declaration of a bundle becomes that of the array of structs.
#include "rules/analysis/arrays/merge/Merger.h"

#include "rules/analysis/effects/Syntax.h"

using namespace clang;

namespace tma::arrays {
namespace {

/// All that is declared in one statement with \p D.
std::vector<const DeclaratorDecl *> groupOf(const DeclaratorDecl &D) {
  std::vector<const DeclaratorDecl *> Group;
  for (const Decl *Each : D.getLexicalDeclContext()->decls())
    if (isa<VarDecl, FieldDecl>(Each) && Each->getBeginLoc() == D.getBeginLoc())
      Group.push_back(cast<DeclaratorDecl>(Each));
  if (!llvm::is_contained(Group, &D))
    Group = {&D};
  return Group;
}

/// From the stars before its name to the end of its initialiser.
std::optional<Region> declaratorOf(const DeclaratorDecl &D) {
  const ASTContext &AST = D.getASTContext();
  std::optional<Region> Own = regionOf({D.getLocation(), D.getEndLoc()}, AST);
  if (!Own)
    return Own;
  for (llvm::StringRef Before = Own->Buffer.take_front(Own->Where.Begin);;) {
    Before = Before.rtrim();
    if (Before.consume_back("*") || Before.consume_back("&"))
      Own->Where.Begin = Before.size();
    else if (!Before.consume_back("const") &&
             !Before.consume_back("__restrict__") &&
             !Before.consume_back("__restrict") &&
             !Before.consume_back("restrict"))
      return Own;
  }
}

std::string storageOf(const DeclaratorDecl &D) {
  if (const auto *Field = dyn_cast<FieldDecl>(&D))
    return Field->isMutable() ? "mutable " : "";
  const auto &Var = cast<VarDecl>(D);
  return std::string(Var.getStorageClass() == SC_Static   ? "static "
                     : Var.getStorageClass() == SC_Extern ? "extern "
                                                          : "") +
         (Var.isInlineSpecified() ? "inline " : "") +
         (!Var.getTLSKind()                           ? ""
          : D.getASTContext().getLangOpts().CPlusPlus ? "thread_local "
                                                      : "_Thread_local ");
}

const Expr *initOf(const DeclaratorDecl &D) {
  const auto *Field = dyn_cast<FieldDecl>(&D);
  return Field ? Field->getInClassInitializer() : cast<VarDecl>(D).getInit();
}

/// What follows the name and the brackets.
std::optional<Region> tailOf(const DeclaratorDecl &D) {
  const ASTContext &AST = D.getASTContext();
  const SourceLocation TypeEnd =
      D.getTypeSourceInfo()->getTypeLoc().getEndLoc();
  const auto Head = regionOf(
      D.getType()->isArrayType() && D.getLocation() < TypeEnd ? TypeEnd
                                                              : D.getLocation(),
      AST);
  const auto Whole = declaratorOf(D);
  return Head && Whole && Head->Where.End < Whole->Where.End && initOf(D)
             ? std::optional(Whole->with({Head->Where.End, Whole->Where.End}))
             : std::nullopt;
}

} // namespace

std::string
Merger::initializerOf(llvm::ArrayRef<const DeclaratorDecl *> Together) {
  const auto *const Written = llvm::find_if(
      Together, [](const auto *D) { return tailOf(*D).has_value(); });
  if (Written == Together.end())
    return "";
  const QualType Type = Together.front()->getType();
  if (!Type->isReferenceType() && fixedLengthOf(Type) &&
      !Type->isPointerType() &&
      originOf(initOf(**Written), Code).Kind == Source::Nothing)
    return Together.front()->getASTContext().getLangOpts().CPlusPlus ? " = {}"
                                                                     : " = {0}";
  return Text.quote(*tailOf(**Written));
}

std::optional<std::string>
Merger::declarationOf(llvm::ArrayRef<const DeclaratorDecl *> Together,
                      const Entity &Leader) {
  const DeclaratorDecl &First = *Together.front();
  const ASTContext &AST = First.getASTContext();
  const auto FormOf = [&](const DeclaratorDecl *D) {
    const QualType Type = D->getType().getNonReferenceType();
    const Entity &Holder = Code.entity(D);
    return std::tuple(
        D->getType()->isReferenceType(), Type->isPointerType(),
        Type->isArrayType(), analysis::containerName(heldType(Holder)),
        fixedLengthOf(heldType(Holder)), storageOf(*D), D->getAccess());
  };
  if (!llvm::all_equal(llvm::map_range(Together, FormOf)) ||
      (Together.size() > 1 && First.getType()->isVariableArrayType()) ||
      (First.getType()->isReferenceType() &&
       !First.getType()->getPointeeType()->isRecordType()) ||
      (isa<VarDecl>(First) && First.getQualifier()))
    return std::nullopt;
  const auto AllAre = [&](auto Test) { return llvm::all_of(Together, Test); };
  const QualType Held = heldType(Leader);
  const std::string Name = First.getName().empty() ? "" : nameOf(Leader);
  const std::string Element =
      (AllAre([&](const DeclaratorDecl *D) {
        return elementTypeOf(heldType(Code.entity(D))).isConstQualified();
      })
           ? "const "
           : "") +
      Record.Name;
  const Expr *Size =
      dimensionsOf(First).empty() ? nullptr : dimensionsOf(First).front();
  const auto Length =
      Size ? regionOf(Size->getSourceRange(), AST) : std::nullopt;
  const std::string Count =
      Length ? Length->text().str()
      : First.getType()->isIncompleteArrayType() || !fixedLengthOf(Held)
          ? ""
          : llvm::utostr(*fixedLengthOf(Held));
  std::string Written;
  if (Held->isPointerType()) {
    Written = Element + " *" + Name;
  } else if (Held->isArrayType()) {
    Written = Element + " " + Name + "[" + Count + "]";
  } else {
    const bool IsConstant = AllAre([&](const DeclaratorDecl *D) {
      return heldType(Code.entity(D)).isConstQualified();
    });
    const QualType Type = First.getType();
    Written = (IsConstant ? "const " : "") +
              containerOf(Leader, fixedLengthOf(Held) ? Element + ", " + Count
                                                      : Element) +
              (Type->isLValueReferenceType()   ? " &"
               : Type->isRValueReferenceType() ? " &&"
               : Type->isPointerType()         ? " *"
                                               : " ") +
              Name;
  }
  return storageOf(First) + Written + initializerOf(Together);
}

bool Merger::replaceDeclarators(llvm::ArrayRef<const DeclaratorDecl *> Together,
                                const std::string &New) {
  const ASTContext &AST = Together.front()->getASTContext();
  for (const DeclaratorDecl *D : Together) {
    const std::vector<const DeclaratorDecl *> Group = groupOf(*D);
    const auto IsMerged = [&](const DeclaratorDecl *Each) {
      return llvm::is_contained(Together, Each);
    };
    if (*llvm::find_if(Group, IsMerged) != D)
      continue;
    std::optional<Region> Whole = regionOf(
        {Group.front()->getBeginLoc(), Group.back()->getEndLoc()}, AST);
    if (!Whole || D->getLocation().isMacroID() || D->hasAttr<CleanupAttr>() ||
        !llvm::all_of(Group, [](const auto *Each) {
          return declaratorOf(*Each).has_value();
        }))
      return Text.block(*D, "a macro hides the declaration of '" +
                                D->getName() + "'");
    const llvm::StringRef Specifiers =
        Whole
            ->with(
                {Whole->Where.Begin, declaratorOf(*Group.front())->Where.Begin})
            .text()
            .rtrim();
    // The others keep their order, since an initialiser may use those before
    // it.
    std::vector<std::string> Statements;
    bool IsOpen = false;
    for (const DeclaratorDecl *Each : Group) {
      if (Each == Together.front())
        Statements.push_back(New);
      if (IsMerged(Each))
        IsOpen &= Each != Together.front();
      else if (std::exchange(IsOpen, true))
        Statements.back() += ", " + Text.quote(*declaratorOf(*Each));
      else
        Statements.push_back(Specifiers.str() + " " +
                             Text.quote(*declaratorOf(*Each)));
    }
    const llvm::StringRef Rest = Whole->Buffer.substr(Whole->Where.End).ltrim();
    if (!Statements.empty())
      Text.replace(*Whole, analysis::SourceText(AST, D->getBeginLoc())
                               .placed(llvm::join(Statements, ";\n"),
                                       Whole->Where.Begin));
    else if (Rest.starts_with(";"))
      Text.remove(Whole->with(
          {Whole->Where.Begin,
           static_cast<unsigned>(Whole->Buffer.size() - Rest.size() + 1)}));
    else
      return Text.block(*D, "a macro hides the declaration of '" +
                                D->getName() + "'");
  }
  return true;
}

bool Merger::rewrite(llvm::ArrayRef<const DeclaratorDecl *> Together,
                     const Entity &Leader) {
  const DeclaratorDecl &First = *Together.front();
  if (Together.size() == 1 && First.getType()->getContainedAutoType())
    return true;
  const std::optional<std::string> New = declarationOf(Together, Leader);
  if (!New)
    return Text.block(First, "'" + Leader.name() +
                                 "' and its fellows are not declared alike");
  if (!isa<ParmVarDecl>(First))
    return replaceDeclarators(Together, *New);
  for (const DeclaratorDecl *D : Together) {
    const auto Old = regionOf(D->getSourceRange(), D->getASTContext());
    if (!Old)
      return Text.block(*D, "a macro hides the declaration of '" +
                                D->getName() + "'");
    if (D == &First)
      Text.replace(*Old, *New);
    else
      Unlisted.push_back(*Old);
  }
  return true;
}

void Merger::removeInitializers(const Bundle &Together) {
  std::set<const FunctionDecl *> Seen;
  for (const Entity *Member : Together)
    for (const Expr *Init : Member->Initializers) {
      const auto *Constructor =
          dyn_cast_or_null<CXXConstructorDecl>(Code.functionOf(Init));
      if (!Constructor || Code.parentOf(Init) || Code.isPattern(Init) ||
          !Seen.insert(Constructor).second)
        continue;
      bool IsFirst = true;
      int Order = 0;
      for (const CXXCtorInitializer *Each : Constructor->inits()) {
        if (!Each->isWritten() || !Each->getMember() ||
            !llvm::is_contained(Together, &Code.entity(Each->getMember())))
          continue;
        const ASTContext &AST = Constructor->getASTContext();
        const auto Whole = regionOf(Each->getSourceRange(), AST);
        const auto Name = regionOf(Each->getMemberLocation(), AST);
        if (std::exchange(Order, Each->getSourceOrder()) >
            Each->getSourceOrder())
          Text.block(Each->getInit(), "the members are not initialised in the "
                                      "order in which they are written");
        else if (!Whole || !Name)
          Text.blockInMacro(Each->getInit());
        else if (std::exchange(IsFirst, false))
          Text.replace(*Name, nameOf(*Member));
        else
          Unlisted.push_back(*Whole);
      }
    }
}

bool Merger::rewrite(const Bundle &Together) {
  const Entity &Leader = *Together.front();
  if (Leader.decl().isTemplated())
    return true;
  if (isa<FieldDecl>(Leader.decl()) && Together.size() > 1)
    removeInitializers(Together);
  // Each declaration of the first has the others' beside it.
  std::set<const ValueDecl *> Taken;
  for (const ValueDecl *Own : Leader.Declarations) {
    std::vector<const DeclaratorDecl *> Beside;
    for (const Entity *Member : Together)
      for (const ValueDecl *D : Member->Declarations)
        if (D->getLexicalDeclContext() == Own->getLexicalDeclContext() &&
            (Member != &Leader || D == Own) &&
            storageOf(*cast<DeclaratorDecl>(D)) ==
                storageOf(*cast<DeclaratorDecl>(Own)) &&
            Taken.insert(D).second) {
          Beside.push_back(cast<DeclaratorDecl>(D));
          break;
        }
    llvm::sort(Beside, [](auto *A, auto *B) {
      return A->getLocation() < B->getLocation();
    });
    if (Beside.size() != Together.size())
      return Text.block(*Own, "'" + Leader.name() +
                                  "' is declared here without its fellows");
    if (!rewrite(Beside, Leader))
      return false;
  }
  return llvm::all_of(Together, [&](const Entity *Member) {
    return llvm::all_of(Member->Declarations, [&](const ValueDecl *D) {
      return Taken.contains(D) ||
             Text.block(*D, "'" + Member->name() +
                                "' is declared here without its fellows");
    });
  });
}

bool Merger::define() {
  // What comes first in a unit; and of those, one that a header has.
  std::map<const ASTContext *, const ValueDecl *> Firsts;
  for (const Entity *Holder : Arrays.Holders)
    for (const ValueDecl *D : Holder->Declarations)
      if (const ValueDecl *&Known = Firsts[&D->getASTContext()];
          !Known ||
          D->getASTContext().getSourceManager().isBeforeInTranslationUnit(
              D->getLocation(), Known->getLocation()))
        Known = D;
  const auto Rank = [](const ValueDecl *D) {
    const ASTContext &AST = D->getASTContext();
    return std::tuple(AST.getSourceManager().isInMainFile(D->getLocation()),
                      !isa<FieldDecl>(D), textKeyOf(D->getLocation(), AST));
  };
  const ValueDecl &First =
      *std::ranges::min_element(Firsts, {}, [&](const auto &Each) {
         return Rank(Each.second);
       })->second;
  const ASTContext &AST = First.getASTContext();
  const analysis::SourceText Style =
      styleAround(Arrays.Holders.front()->Mentions.front(), Code);
  // A type of the class or the template keeps the struct in there too.
  const bool IsInner = llvm::any_of(Record.Types, [](QualType Type) {
    const NamedDecl *Named = Type->getAs<TypedefType>()
                                 ? static_cast<const NamedDecl *>(
                                       Type->getAs<TypedefType>()->getDecl())
                                 : Type->getAsTagDecl();
    return Type->isDependentType() ||
           (Named &&
            !Named->getDeclContext()->getRedeclContext()->isFileContext());
  });
  const std::optional<Region> Start = regionOf(First.getBeginLoc(), AST);
  const std::optional<Region> At = IsInner && Start && !isa<ParmVarDecl>(First)
                                       ? lineBefore(*Start)
                                       : topLevelBefore(First);
  if (!At || !Start)
    return Text.block(First, "there is no place for the struct before '" +
                                 First.getName() + "'");
  const analysis::SourceText Here(AST, First.getBeginLoc());
  const std::string Margin =
      IsInner ? Here.marginAt(Start->Where.Begin).str() : "";
  Text.replace(*At, Margin + Here.placed(Record.definition(Style) +
                                             (IsInner ? "\n" : "\n\n"),
                                         IsInner ? Start->Where.Begin : 0));
  return true;
}

} // namespace tma::arrays
