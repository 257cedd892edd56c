#include "rules/analysis/arrays/flow/Family.h"

#include "rules/analysis/effects/Syntax.h"

#include "llvm/Support/Path.h"

using namespace clang;

namespace tma::arrays {
namespace {

bool holdsInline(QualType Type, const RecordDecl &Part) {
  const RecordDecl *Record =
      Type->getBaseElementTypeUnsafe()->getAsRecordDecl();
  if (!Record || !Record->getDefinition())
    return false;
  if (nameOf(*Record) == nameOf(Part))
    return true;
  const auto *Class = dyn_cast<CXXRecordDecl>(Record->getDefinition());
  return llvm::any_of(Record->fields(),
                      [&](const FieldDecl *Field) {
                        return holdsInline(Field->getType(), Part);
                      }) ||
         (Class && llvm::any_of(Class->bases(), [&](const auto &Base) {
            return holdsInline(Base.getType(), Part);
          }));
}

} // namespace

std::string castOf(llvm::StringRef Type, llvm::StringRef Operand,
                   const Stmt *Near, const Program &Code) {
  if (!Code.contextOf(Near).getLangOpts().CPlusPlus)
    return ("(" + Type + ")" + Operand).str();
  const bool HasParentheses =
      Operand.starts_with("(") && Operand.find(')') == Operand.size() - 1;
  return ("static_cast<" + Type + ">" + (HasParentheses ? "" : "(") + Operand +
          (HasParentheses ? "" : ")"))
      .str();
}

std::string placeOf(const Stmt *S, const Program &Code) {
  const SourcePosition At = Code.noteAt(S, "").Where;
  return (llvm::sys::path::filename(At.File) + ":" + llvm::Twine(At.Line))
      .str();
}

Region lineBefore(const Region &Text) {
  llvm::StringRef Before = Text.Buffer.take_front(Text.Where.Begin);
  const auto DropLine = [](llvm::StringRef Lines) {
    return Lines.take_front(Lines.rfind('\n') + 1);
  };
  for (Before = DropLine(Before); !Before.empty();) {
    const llvm::StringRef Earlier = DropLine(Before.drop_back());
    const llvm::StringRef Line = Before.drop_front(Earlier.size()).trim();
    const size_t Opening = Before.rfind("/*");
    if (Line.ends_with("*/") && Opening != llvm::StringRef::npos &&
        Before.slice(DropLine(Before.take_front(Opening)).size(), Opening)
            .trim()
            .empty())
      Before = DropLine(Before.take_front(Opening));
    else if (Line.starts_with("//") || Line.ends_with("\\"))
      Before = Earlier;
    else
      break;
  }
  const llvm::StringRef Mark = "\xEF\xBB\xBF";
  const auto At = static_cast<unsigned>(
      Before.empty() && Text.Buffer.starts_with(Mark) ? Mark.size()
                                                      : Before.size());
  return Text.with({At, At});
}

std::optional<Region> topLevelBefore(const Decl &Around) {
  const Decl *Top = &Around;
  for (;;) {
    if (const auto *Function = dyn_cast<FunctionDecl>(Top);
        Function && Function->getTemplateInstantiationPattern())
      Top = Function->getTemplateInstantiationPattern();
    if (const auto *Class = dyn_cast<CXXRecordDecl>(Top);
        Class && Class->getTemplateInstantiationPattern())
      Top = Class->getTemplateInstantiationPattern();
    const DeclContext *Scope = Top->getLexicalDeclContext();
    if (Scope->isFileContext() || isa<LinkageSpecDecl>(Scope))
      break;
    Top = Decl::castFromDeclContext(Scope);
  }
  if (Top->getDescribedTemplate())
    Top = Top->getDescribedTemplate();
  const ASTContext &AST = Top->getASTContext();
  const std::optional<Region> Start =
      regionOf(AST.getSourceManager().getExpansionLoc(Top->getBeginLoc()), AST);
  return Start ? std::optional(lineBefore(*Start)) : std::nullopt;
}

void Family::join(const Entity &Holder) {
  Holders.insert(&Holder);
  Holders.insert_range(Code.twinsOf(Holder));
}

std::optional<Note> Family::exposureOf(const Entity &Holder) const {
  const auto *Field = dyn_cast<FieldDecl>(&Holder.decl());
  if (!Field || Field->isTemplated() ||
      !(fixedLengthOf(Field->getType()) || Field->getType()->isArrayType()))
    return std::nullopt;
  // Its elements are among the bytes of the object.
  const auto Holds = [&](QualType Type) {
    return holdsInline(Type->isPointerType() ? Type->getPointeeType() : Type,
                       *Field->getParent());
  };
  for (const Stmt *S : Code.statements()) {
    const auto *Member = dyn_cast<MemberExpr>(S);
    const auto *Cast = dyn_cast<CastExpr>(S);
    const auto *Variant =
        Member ? dyn_cast<FieldDecl>(Member->getMemberDecl()) : nullptr;
    const bool Reinterprets =
        Cast &&
        llvm::is_contained({CK_BitCast, CK_LValueBitCast, CK_PointerToIntegral,
                            CK_LValueToRValueBitCast},
                           Cast->getCastKind()) &&
        Holds(Cast->getSubExpr()->getType()) != Holds(Cast->getType());
    if (!Reinterprets && !(Variant && Variant->getParent()->isUnion() &&
                           Holds(Variant->getType())))
      continue;
    const std::optional<Call> Taker = Call::of(Code.parentOf(S));
    const bool IsHarmless =
        Cast &&
        (originOf(Cast->getSubExpr(), Code).Kind == Source::Allocation ||
         (Taker &&
          (Taker->is({"free", "memset"}) ||
           (Taker->is({"memcpy"}) &&
            Holds(Taker->Arguments[0]->IgnoreParenCasts()->getType()) &&
            Holds(Taker->Arguments[1]->IgnoreParenCasts()->getType())))));
    if (!IsHarmless)
      return Code.noteAt(S, "this sees the bytes of the object that holds '" +
                                Holder.name() + "'");
  }
  return std::nullopt;
}

bool Family::grow(llvm::function_ref<bool(const Entity &)> Examine) {
  size_t Next = 0;
  while (Next < Holders.size()) {
    const Entity &Holder = Code.entity(&Holders[Next++]->decl());
    for (std::optional<Note> Hidden :
         {hiddenAccessTo(Holder, Code), exposureOf(Holder)})
      if (Hidden)
        return Text.block(std::move(*Hidden));
    if (!Examine(Holder))
      return false;
  }
  return true;
}

bool Family::refuse(const Use &Unknown) {
  const std::optional<Call> Made = Call::of(Unknown.By);
  if (Made && !Made->Name.empty() && isAsciiIdentifierStart(Made->Name.front()))
    return Text.block(Unknown.By, "'" + Made->Name +
                                      "' may depend on how the elements are "
                                      "stored");
  return Text.block(Unknown.By, "this reaches the elements in a way that "
                                "depends on how they are stored");
}

bool Family::refuse(const Source &Unknown, const Entity &Holder) {
  return Text.block(Code.knows(Unknown.Value) ? Unknown.Value : Unknown.Giver,
                    "'" + Holder.name() +
                        "' gets its elements from here, in their old layout");
}

void Family::assume(llvm::StringRef Name, const Stmt *At,
                    const llvm::Twine &What) {
  if (llvm::is_contained(Assumptions, Name))
    return;
  Assumptions.push_back(Name.str());
  Caveats.push_back(("at " + placeOf(At, Code) + ", " + What).str());
}

void Family::relyOn(const Stmt *S) {
  if (const FunctionDecl *Function = Code.functionOf(S);
      Function && !Function->isMain())
    Relied.insert(&Code.entity(Function));
}

std::string Family::keep(const std::string &Written) {
  for (llvm::StringRef Rest = Written; !Rest.empty();) {
    const llvm::StringRef Word =
        Rest.take_while([](char C) { return isAsciiIdentifierContinue(C); });
    Kept.insert(Word.str());
    Rest = Rest.substr(Word.size() + 1);
  }
  return Written;
}

std::string Family::freshName(llvm::StringRef Stem) const {
  std::string Name = Stem.str();
  for (unsigned Number = 2; All.hasIdentifier(Name); ++Number)
    Name = Stem.str() + llvm::utostr(Number);
  return Name;
}

void Family::silence(const Entity &Unused, const Expr *LastUse) {
  const ValueDecl *D = isa<MemberExpr>(LastUse)
                           ? cast<MemberExpr>(LastUse)->getMemberDecl()
                           : cast<DeclRefExpr>(LastUse)->getDecl();
  const ASTContext &AST = D->getASTContext();
  const FunctionDecl *Function = functionOf(*D);
  if (!Function) {
    const bool Warns =
        isa<FieldDecl>(D)
            ? D->getAccess() == AS_private
            : !D->isExternallyVisible() &&
                  AST.getSourceManager().isInMainFile(D->getLocation());
    const std::optional<Region> Name = regionOf(D->getLocation(), AST);
    if (Warns && Name && !isa<EnumConstantDecl>(D) && !D->isTemplated())
      Text.replace(Name->end(), AST.getLangOpts().CPlusPlus17
                                    ? " [[maybe_unused]]"
                                    : " __attribute__((unused))");
    return;
  }
  const Stmt *Before = statementAround(LastUse, Code);
  const DeclStmt *Declaration = nullptr;
  Code.forEach(Function->getBody(), [&](const Stmt *S) {
    if (isa<DeclStmt>(S) && llvm::is_contained(cast<DeclStmt>(S)->decls(), D))
      Declaration = cast<DeclStmt>(S);
  });
  const Expr *Init = cast<VarDecl>(D)->getInit();
  if (Declaration && Init && Init->isIntegerConstantExpr(AST) &&
      Declaration->isSingleDecl() && analysis::usesIn(Init).empty() &&
      Text.remove(Declaration))
    return;
  // Outside any loop, and after the declarations that C89 wants first.
  while (Before && Code.loopAround(Before) &&
         !Code.encloses(Code.loopAround(Before), Declaration))
    Before = statementAround(Code.loopAround(Before), Code);
  if (Before)
    Text.insertBefore(Before, "(void)" + Unused.name() + ";");
}

void Family::silenceUnused() {
  llvm::DenseSet<const Stmt *> Gone;
  llvm::MapVector<const Entity *, const Expr *> Named;
  for (const Stmt *Each : Dropped)
    Code.forEach(Each, [&](const Stmt *S) {
      Gone.insert(S);
      if (const auto *E = dyn_cast<Expr>(S); E && Code.named(E))
        Named.insert({Code.named(E), E});
    });
  for (const auto &[Each, Last] : Named)
    if (!Kept.contains(Each->name()) && !Code.isPattern(Last) &&
        llvm::all_of(Each->Mentions, [&](const Expr *Mention) {
          return Gone.contains(Mention);
        }))
      silence(*Each, Last);
}

Outcome Family::finish(std::string Title, std::string Proof) {
  if (!Text.blocker())
    silenceUnused();
  Entities Changed = Holders;
  Changed.insert_range(Relied);
  return conclude(Text,
                  {.Title = std::move(Title),
                   .Level = Level,
                   .Justification = Caveats.empty() ? std::move(Proof)
                                                    : llvm::join(Caveats, "; "),
                   .Assumptions = Assumptions},
                  std::move(Changed));
}

} // namespace tma::arrays
