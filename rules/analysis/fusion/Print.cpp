// The fused loop has the header of one pass, and the bodies of all, which learn
// its counter by a new name or by a declaration.
#include "rules/analysis/fusion/Fusion.h"

#include "rules/analysis/effects/Updates.h"
#include "rules/analysis/nest/Names.h"
#include "rules/analysis/rewrite/Bodies.h"
#include "rules/analysis/rewrite/Headers.h"

#include "clang/AST/ParentMap.h"

using namespace clang;
using llvm::formatv;
using llvm::StringRef;

namespace tma::fusion {
namespace {

const CXXForRangeStmt *rangeOf(const Pass &P) {
  return dyn_cast<CXXForRangeStmt>(P.loop().Source);
}

class Printer {
public:
  Printer(const Plan &Fused, NestEdit &Change)
      : Passes(Fused.Passes), Lead(&Passes[Fused.Widest]), Change(Change),
        Nest(Change.Nest), Text(Change.Text), Spell(Nest, Text),
        Scope(scopeOf(Nest.Where, Text)) {}

  llvm::Expected<std::string> print(llvm::ArrayRef<std::string> Comments) {
    if (!Nest.AST.getLangOpts().C99 && !Nest.AST.getLangOpts().CPlusPlus)
      return Nest.refuse(Lead->loop().Source, "the edit needs C99");
    for (const Pass &P : Passes)
      for (const Node *Level : P.Levels)
        if (!Text.header(Level->Source) || !Text.statement(Level->Loop->Body) ||
            (rangeOf(P) && !rangeOf(P)->getRangeInit()->isLValue()))
          return refuseMacro(Nest, Level->Source);
    chooseLead();
    std::vector<std::string> Headers;
    for (const size_t Level : llvm::seq(Lead->Levels.size()))
      Headers.push_back(header(Level));
    std::vector<std::string> Bodies;
    for (const auto [P, Comment] : llvm::zip(Passes, Comments))
      Bodies.push_back(Comment + body(P));
    std::string Code = llvm::join(Bodies, "\n");
    for (const std::string &Head : llvm::reverse(Headers))
      Code = Text.block(Head, Code);
    if (!Trailer.empty())
      Code = Text.block("", Trailer + "\n" + Code + "\n" + Rest);
    if (Failed || Spell.hasFailed())
      return Nest.refuse(Lead->loop().Source,
                         "the names in these loops clash, or are in macros");
    removeUnusedCounters();
    return Code;
  }

private:
  /// The places where a loop's text names its variable. Nothing if a macro
  /// hides one, or drops one in this build.
  std::optional<std::set<Span>> usesOf(const CountedLoop &Loop) const {
    std::set<Span> Found;
    for (const DeclRefExpr *Use : usesIn(Loop.Source)) {
      if (variableOf(Use) != Loop.Variable)
        continue;
      const std::optional<Span> At = Text.spanOf(Use->getSourceRange());
      if (!At || Text[*At] != Loop.Variable->getName())
        return std::nullopt;
      Found.insert(*At);
    }
    if (isWithin(Loop.Variable->getLocation(), Loop.Source,
                 Nest.AST.getSourceManager()))
      Found.insert(Text.spanOf(Loop.Variable->getLocation()).value_or(Span{}));
    if (Found.size() != wordsIn(Loop.Source, Loop.Variable->getName()))
      return std::nullopt;
    return Found;
  }

  /// How often a statement has a name other than as a member.
  size_t wordsIn(const Stmt *S, StringRef Name) const {
    return llvm::count_if(Text.identifiersIn(*Text.statement(S)), [&](Span At) {
      const StringRef Before = Text[{0, At.Begin}].rtrim();
      return Text[At] == Name && !Before.ends_with(".") &&
             !Before.ends_with("->");
    });
  }

  bool mentions(const Pass &P, StringRef Name) const {
    return wordsIn(P.loop().Source, Name) > 0 ||
           llvm::any_of(usesIn(P.loop().Source), [&](const DeclRefExpr *Use) {
             return variableOf(Use)->getName() == Name;
           });
  }

  void rename(const CountedLoop &Loop, StringRef Name) {
    const std::optional<std::set<Span>> Uses = usesOf(Loop);
    Failed |= !Uses;
    for (const Span At : Uses.value_or(std::set<Span>()))
      Renames[At] = Name;
    if (Loop.Variable->getName() != Name)
      Dropped.emplace_back(Loop.Variable, Loop.Source);
  }

  /// Whether the element of \p P may go by that of \p Other.
  bool canShareElement(const Pass &P, const Pass &Other) const {
    const VarDecl *Own = P.loop().Variable, *Theirs = Other.loop().Variable;
    if (!rangeOf(P) || !rangeOf(Other) || !usesOf(P.loop()) ||
        !Own->getType()->isReferenceType() ||
        !Theirs->getType()->isReferenceType() ||
        !areSame(rangeOf(P)->getRangeInit(), rangeOf(Other)->getRangeInit(),
                 Nest.AST))
      return false;
    const QualType Type = Own->getType().getNonReferenceType();
    const QualType Shared = Theirs->getType().getNonReferenceType();
    // Whether it is const matters to all but a plain read.
    const ParentMap Parents(const_cast<Stmt *>(P.loop().Body));
    const auto IsRead = [&](const DeclRefExpr *Use) {
      const Stmt *Around = Parents.getParentIgnoreParens(Use);
      while (isa_and_nonnull<MemberExpr>(Around))
        Around = Parents.getParentIgnoreParens(Around);
      const auto *Cast = dyn_cast_or_null<ImplicitCastExpr>(Around);
      return variableOf(Use) != Own ||
             (Cast && Cast->getCastKind() == CK_LValueToRValue);
    };
    return Nest.AST.hasSameType(Type, Shared) ||
           (plain(Type) == plain(Shared) &&
            llvm::all_of(usesIn(P.loop().Body), IsRead));
  }

  /// Among passes with the same bounds, the header that suits all best.
  void chooseLead() {
    for (const Pass &P : Passes)
      if (llvm::all_of(Passes, [&](const Pass &Each) {
            return canShareElement(Each, P);
          })) {
        Lead = &P;
        SharesElement = true;
        return;
      }
    for (const Pass &P : Passes)
      if (rangeOf(*Lead) && P.Narrower.empty() && !P.Lag)
        Lead = &P;
  }

  /// Whether a pass can simply call its variable by the fused loop's name.
  bool isRenamable(const Pass &P, size_t Level) const {
    return (SharesElement ||
            (!rangeOf(P) && !rangeOf(*Lead) &&
             P.loop(Level).Counter->Type == Lead->loop(Level).Counter->Type)) &&
           usesOf(P.loop(Level));
  }

  /// Whether no pass means anything else by a name.
  bool isFree(StringRef Name) const {
    return llvm::all_of(Passes, [&](const Pass &P) {
      return !mentions(P, Name) ||
             llvm::any_of(llvm::seq(P.Levels.size()), [&](size_t Level) {
               return P.loop(Level).Variable->getName() == Name &&
                      (&P == Lead || isRenamable(P, Level) ||
                       P.loop(Level).Variable == Lead->loop(Level).Variable);
             });
    });
  }

  std::string header(size_t Level) {
    const CountedLoop &Loop = Lead->loop(Level);
    if (rangeOf(*Lead) && !SharesElement) {
      const Expr *Range = rangeOf(*Lead)->getRangeInit();
      const bool IsArray = Range->getType()->isArrayType();
      return formatv(
          "for ({0} {1} = 0; {1} < {2}; ++{1})",
          IsArray ? "unsigned long" : "std::size_t",
          Names.emplace_back(Text.freshName("i", Scope)),
          formatv(IsArray ? "sizeof {0} / sizeof *{0}" : "{0}.size()",
                  Spell.operand(Range)));
    }
    const StringRef Own = Loop.Variable->getName();
    const auto *For = dyn_cast<ForStmt>(Loop.Source);
    for (const VarDecl *Var :
         For ? declaredBy(For->getInit()) : std::vector<const VarDecl *>())
      for (const Pass &P : Passes)
        Failed |=
            Var != Loop.Variable && &P != Lead && mentions(P, Var->getName());
    Names.push_back(isFree(Own) ? Own.str() : Text.freshName(Own, Scope));
    if (Names.back() == Own)
      return Text.code(*Text.header(Loop.Source), Renames);
    rename(Loop, Names.back());
    Touchups Changes = Renames;
    if (For && !isa<DeclStmt>(For->getInit()) && !Failed)
      Changes[*usesOf(Loop)->begin()] =
          Spell.typeOf(*Loop.Variable) + " " + Names.back();
    return Text.code(*Text.header(Loop.Source), Changes);
  }

  /// What tells the body of a pass which iteration it is in.
  std::string introduction(const Pass &P, size_t Level) {
    const CountedLoop &Loop = P.loop(Level);
    const std::string &Name = Names[Level];
    if (const CXXForRangeStmt *Range = rangeOf(P); Range && !SharesElement) {
      const std::optional<Span> Declared =
          Text.spanOf({Loop.Variable->getBeginLoc(), Range->getColonLoc()});
      Failed |= !Declared;
      return formatv("{0} = {1}[{2}];\n",
                     Text[Declared.value_or(Span{0, 1})].drop_back().rtrim(),
                     Spell.operand(Range->getRangeInit()), Name);
    }
    const StringRef Own = Loop.Variable->getName();
    if (&P == Lead ||
        (Loop.Variable == Lead->loop(Level).Variable && Own == Name))
      return "";
    if (isRenamable(P, Level)) {
      rename(Loop, Name);
      return "";
    }
    if (!countUses(Loop.Variable, Loop.Body) && !wordsIn(Loop.Body, Own)) {
      Dropped.emplace_back(Loop.Variable, Loop.Source);
      return "";
    }
    const std::string Type = Spell.typeOf(*Loop.Variable);
    const bool Declares = isa<DeclStmt>(cast<ForStmt>(Loop.Source)->getInit());
    Failed |= P.Levels.size() > 1;
    return formatv("{0}{1} = {2};\n", Declares ? "const " + Type + " " : "",
                   Own, Spell.cast(Type, Name));
  }

  /// Whether what the body declares could be seen by another pass.
  bool needsScope(const Pass &P, bool IsIntroduced) const {
    std::vector<const VarDecl *> Declared;
    if (IsIntroduced)
      Declared.push_back(P.loop().Variable);
    for (const Node *Child : P.Levels.back()->Children)
      llvm::append_range(Declared, declaredBy(Child->Source));
    return llvm::any_of(Declared, [&](const VarDecl *Var) {
      return !Var || llvm::any_of(Passes, [&](const Pass &Other) {
        return &Other != &P && mentions(Other, Var->getName());
      });
    });
  }

  std::string statements(const Pass &P, StringRef Introduction) const {
    std::string Code;
    for (const auto [Outer, Inner] :
         llvm::zip(P.Levels, llvm::drop_begin(P.Levels)))
      Code += Text.commentsIn(
          {Text.header(Outer->Source)->End, Text.header(Inner->Source)->Begin});
    Code += Introduction.str() +
            statementsOf(*P.Levels.back()->Source, Text, Renames);
    if (P.Levels.back()->Loop->Continues && (&P != &Passes.back() || P.Lag))
      return Text.block("do", Code) + " while (0);";
    return Code;
  }

  std::string trailing(const Pass &P) {
    const CountedLoop &Loop = P.loop();
    const auto &For = *cast<ForStmt>(Loop.Source);
    const std::string Own =
        Text.freshName(Loop.Counter->Name + "_behind", Scope);
    rename(Loop, Own);
    const auto Code = [&](const Stmt *S) {
      const std::optional<Span> At = Text.spanOf(S->getSourceRange());
      Failed |= !At;
      return Text.code(At.value_or(Span{}), Renames);
    };
    Trailer = formatv("{0} {1} = {2};", Spell.typeOf(*Loop.Variable), Own,
                      Code(counterOf(For).second));
    const std::string Head =
        formatv("for (; {0}; {1})", Code(For.getCond()), Code(For.getInc()));
    Rest = Text.block(Head, statementsOf(For, Text, Renames));
    const std::string Behind =
        formatv(false,
                *P.Lag == 0   ? "{0} <= {1}"
                : *P.Lag == 1 ? "{0} < {1}"
                              : "{0} < {1} && {1} - {0} >= {2}",
                Own, Names.front(), *P.Lag);
    return Text.ifElse(Behind + " && " + Code(For.getCond()),
                       statements(P, "") + "\n" + Code(For.getInc()) + ";", "");
  }

  std::string body(const Pass &P) {
    if (P.Lag)
      return trailing(P);
    std::string Introduction;
    for (const size_t Level : llvm::seq(P.Levels.size()))
      Introduction += introduction(P, Level);
    const std::string Code = statements(P, Introduction);
    const Symbol *Counter =
        Nest.symbols().counter(Names.front(), Lead->loop().Counter->Type);
    std::vector<std::string> Tests;
    for (const Polynomial &Bound : P.Narrower)
      Tests.push_back(Spell.test(
          Bound.substitute(P.loop().Counter, Polynomial::of(Counter)),
          Counter));
    if (!Tests.empty())
      return Text.ifElse(llvm::join(Tests, " && "), Code, "");
    return needsScope(P, !Introduction.empty()) ? Text.block("", Code) : Code;
  }

  /// Counters that were declared further up.
  void removeUnusedCounters() {
    const Stmt *Body = Nest.Where.Function->getBody();
    const auto IsUnused = [&](const Decl *D) {
      size_t Gone = 0;
      for (const auto &[Var, Loop] : Dropped)
        if (Var == D && !Var->hasInit() && isa<ForStmt>(Loop) &&
            !isa<DeclStmt>(cast<ForStmt>(Loop)->getInit()))
          Gone += countUses(D, Loop);
      return Gone > 0 && Gone == countUses(D, Body) &&
             !llvm::is_contained(Names, cast<VarDecl>(D)->getName());
    };
    forEachStmt(Change.HasFallback ? nullptr : Body, [&](const Stmt *S) {
      const auto *Declaration = dyn_cast<DeclStmt>(S);
      for (Edit &Removal : Declaration ? Text.remove(*Declaration, IsUnused)
                                       : std::vector<Edit>())
        if (Removal.Offset < Text.startOfLine(Change.Whole.Begin))
          Change.Result.Edits.push_back(std::move(Removal));
    });
  }

  llvm::ArrayRef<Pass> Passes;
  const Pass *Lead;
  NestEdit &Change;
  const LoopNest &Nest;
  SourceText &Text;
  Speller Spell;
  const Span Scope;

  /// All passes range over one container, and so can the fused loop.
  bool SharesElement = false;
  /// Of the fused loop's variable at each level.
  std::vector<std::string> Names;
  Touchups Renames;
  /// Variables, and loops that no longer name them.
  std::vector<std::pair<const VarDecl *, const Stmt *>> Dropped;
  /// Of a pass that lags: its counter, and the loop that ends its work.
  std::string Trailer, Rest;
  bool Failed = false;
};

} // namespace

llvm::Expected<std::string> print(const Plan &Fused,
                                  llvm::ArrayRef<std::string> Comments,
                                  NestEdit &Change) {
  return Printer(Fused, Change).print(Comments);
}

} // namespace tma::fusion
