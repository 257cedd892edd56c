// A member function that is called on an element moves to the stand-in for a
// reference, where its body means the same, since the fields keep their names.
// The record keeps a copy of a one-line query, and of what cold code, its
// constructors or its operators call.
#include "rules/advice/Locations.h"
#include "rules/analysis/columns/walk/Reach.h"
#include "rules/analysis/columns/walk/Walker.h"
#include "rules/analysis/effects/Syntax.h"

using namespace clang;
using llvm::StringRef;

namespace tma::analysis::columns {
namespace {

Slot originalOf(const FunctionDecl &Method) { return "kept " + keyOf(Method); }

Part newHome(const CXXMethodDecl &Method) {
  return Method.isConst() ? Part::ConstRef : Part::Ref;
}

} // namespace

bool Walker::isMovable(const FunctionDecl *Function) const {
  const auto *Member = dyn_cast_or_null<CXXMethodDecl>(Function);
  return Member && isRecord(Member->getParent()) && Member->getIdentifier() &&
         Member->isImplicitObjectMemberFunction() &&
         !isa<ClassTemplateSpecializationDecl>(Member->getParent()) &&
         Member->getRefQualifier() == RQ_None &&
         !Member->getPrimaryTemplate() &&
         llvm::none_of(Member->redecls(), [](const FunctionDecl *Each) {
           return Each->getLocation().isMacroID();
         });
}

/// Whether its text is right for a lone record, whatever else changes.
bool Walker::isSelfReliant(const CXXMethodDecl &Member) const {
  if (!Member.hasBody() || !signatureOf(Member).empty())
    return false;
  return llvm::all_of(Reach(Member.getBody(), *this).Code,
                      [&](const Stmt *S) {
                        const auto *E = dyn_cast<Expr>(S);
                        return !E || kindOf(E) == Kind::None ||
                               isa<CXXThisExpr>(bare(E));
                      }) &&
         llvm::all_of(Member.parameters(), [&](const ParmVarDecl *Each) {
           return kindOf(Each->getType()) == Kind::None;
         });
}

void Walker::visitMethodCall(const CXXMemberCallExpr &Call) {
  const CXXMethodDecl &Callee = *Call.getMethodDecl();
  const auto &Member = *cast<MemberExpr>(Call.getCallee()->IgnoreParens());
  const Expr *Base = Member.getBase();
  const Slot This = thisOf(Callee), Object = slotBehind(Member);
  // Cold code that only reads makes do with a copy, and the function may stay.
  if (!Object.empty() && !isReference(Object) && !Member.isArrow() &&
      Callee.isConst() && !WarmCode.contains(&Call) && isPlain(&Call) &&
      isSelfReliant(Callee) &&
      (Form.isTrivial() || !isa<CXXMethodDecl>(Scope)) &&
      toleratesCopies(Callee)) {
    Known.Seeds.insert(originalOf(Callee));
    return gather(Base);
  }
  accept(Base);
  flow(Object, This);
  flow(addressOf(This), addressOf(Object));
  const auto *Caller = dyn_cast<FunctionDecl>(Scope);
  if (isMovable(Method)) {
    flow(This, thisOf(*Method));
    flow(originalOf(*Method), originalOf(Callee));
  } else if (Method || !Caller || !takesStandIns(*Caller)) {
    Known.Seeds.insert(originalOf(Callee));
    return;
  }
  if (isa<CXXThisExpr>(bare(Base)))
    return;
  if (Member.isArrow()) {
    need(Object, ownerOf(Base), "->");
    need(Object, referenceOf(ownerOf(Base)), "->");
  }
  // A lone record is seen through a stand-in, too.
  const Code Wrapped = qualified(newHome(Callee)) +
                       (Member.isArrow() ? "(*" : "(") + code(Base) + ")." +
                       Callee.getName().str();
  if (const std::optional<Region> Where = regionOf(Member.getSourceRange()))
    rewrite(This, *Where,
            [=, IsSelfReliant = isSelfReliant(Callee),
             Original = originalOf(Callee), Home = newHome(Callee),
             Same = code(*Where)](Writer &Out) {
              if (Out.isConverted(Object) ||
                  (IsSelfReliant && Out.isConverted(Original)))
                return Same(Out);
              Out.need(Home, "of");
              return Wrapped(Out);
            });
}

void Walker::moveMethod(const CXXMethodDecl &Moving) {
  const Slot This = thisOf(Moving), Original = originalOf(Moving);
  const Part Home = newHome(Moving);
  flow(addressOf(This), This);
  // A one-line query is a part of what the record is.
  if (const auto *Body = dyn_cast_or_null<CompoundStmt>(Moving.getBody());
      Body && Body->size() == 1 && Moving.isConst() && Moving.hasInlineBody() &&
      Moving.getAccess() == AS_public && isSelfReliant(Moving))
    Known.Seeds.insert(Original);
  std::optional<Region> Whole = regionOf(Moving.getSourceRange());
  const std::optional<Region> Name = regionOf(Moving.getLocation());
  if (!Whole || !Name)
    return block(This, Moving.getLocation(), "a macro defines this function");
  const StringRef Text = fileOf(*Whole);
  bool NeedsAllTypes =
      llvm::any_of(Moving.parameters(), [&](const ParmVarDecl *Each) {
        return kindOf(Each->getType()) != Kind::None &&
               kindOf(Each->getType()) != Kind::Element;
      });
  if (Moving.doesThisDeclarationHaveABody())
    forEachStmt(Moving.getBody(), [&](const Stmt *S) {
      const auto *E = dyn_cast<Expr>(S);
      NeedsAllTypes |= E && !isa<CXXThisExpr>(bare(E)) &&
                       kindOf(E) != Kind::None && kindOf(E) != Kind::Element;
      if (const VarDecl *Local = E ? variableOf(E) : nullptr;
          Local && Local->isStaticLocal())
        when(This,
             [=, Why = noteAt(
                     Local->getLocation(),
                     "a copy of this function would not share this variable",
                     AST)](Writer &Out) {
               if (Out.isConverted(Original))
                 Out.block(Why);
             });
    });

  if (Moving.isOutOfLine()) {
    rewrite(This, Moving.getQualifierLoc().getAsTypeLoc().getSourceRange(),
            qualified(Home));
    return rewrite(This, *Whole, [=, Whole = *Whole](Writer &Out) {
      return (Out.isConverted(Original) ? Out.original(Whole).str() + "\n\n"
                                        : "") +
             Out.text(Whole);
    });
  }

  // It takes its comment, its semicolon and its line with it.
  const Region Function = *Whole;
  if (Text.substr(Whole->End).ltrim(" \t").starts_with(";"))
    Whole->End = Text.find(';', Whole->End) + 1;
  const StringRef Before =
      Text.slice(lineStart(Text, Whole->Begin), Whole->Begin).trim();
  const StringRef After =
      Text.slice(Whole->End, lineEnd(Text, Whole->End)).trim();
  const bool StartsLine =
      Before.empty() || (Before.starts_with("[[") && Before.ends_with("]]"));
  const bool FillsLines =
      StartsLine && (After.empty() || After.starts_with("//"));
  if (FillsLines)
    Whole = Region{Whole->File, startWithComments(Text, Whole->Begin),
                   static_cast<unsigned>(Text.find('\n', Whole->End) + 1)};
  const std::string Margin =
      FillsLines ? "" : Form.Style.Margin + Form.Style.Indent;
  const std::optional<Region> Body =
      NeedsAllTypes && Moving.doesThisDeclarationHaveABody()
          ? regionOf(Moving.getBody()->getSourceRange())
          : std::nullopt;
  Region Removed = *Whole;
  // Of the empty lines around it, one stays.
  if (FillsLines &&
      Text.slice(lineStart(Text, Removed.Begin - 1), Removed.Begin)
          .trim()
          .empty() &&
      (Text.slice(Removed.End, lineEnd(Text, Removed.End)).trim().empty() ||
       Text.substr(Removed.End).ltrim().starts_with("}")))
    Removed.Begin = lineStart(Text, Removed.Begin - 1);
  rewrite(This, Removed, [=, Whole = *Whole](Writer &Out) {
    const auto Between = [&](unsigned Begin, unsigned End) {
      return Out.text({Whole.File, Begin, End});
    };
    MovedMethod Moved{Home, Margin + Out.text(Whole)};
    if (Body) {
      Moved.InClass =
          Margin + StringRef(Between(Whole.Begin, Body->Begin)).rtrim().str() +
          ";";
      Moved.Afterwards =
          "inline " +
          replaceAll(Between(Function.Begin, Name->Begin), "inline ", "") +
          Out.type(Home) + "::" + Between(Name->Begin, Function.End);
    }
    Out.need(Home);
    if (!llvm::is_contained(Out.Moved, Moved))
      Out.Moved.push_back(Moved);
    return Out.isConverted(Original) ? Out.original(Removed).str() : "";
  });
}

/// What the record declares is out of sight from the stand-in.
void Walker::qualifyMember(const NamedDecl &Member, SourceLocation Use) {
  const auto *Function = dyn_cast<CXXMethodDecl>(&Member);
  if (isMovable(Method) &&
      isRecord(Member.getDeclContext()->getRedeclContext()) &&
      !isa<FieldDecl>(Member) && !(Function && !Function->isStatic()) &&
      !Member.isImplicit())
    rewrite(thisOf(*Method), Use, Form.Name + "::" + Member.getName().str());
}

} // namespace tma::analysis::columns
