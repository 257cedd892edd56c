// The kernel picks the size of a page when it is first touched. So the advice
// goes between an allocation and whatever fills it, and where one expression
// does both, a helper takes them apart:
//
//   malloc(n)            advise_huge_pages(malloc(n), n)
//   vector<T> v(n, x)    vector<T> v(huge_vector<T>(n, x))
//   v.resize(n)          reserve_huge_pages(v, n); v.resize(n)
//   new T[n]()           huge_array<T>(n)
//
// Constructors of the user's cannot be run later, so their pages are collapsed
// into huge ones afterwards. Advice changes no byte, so nothing here depends on
// having found the right allocations, or all of them.
#include "rules/analysis/latency/pages/PageAdvice.h"

#include "rules/analysis/arrays/flow/Family.h"
#include "rules/analysis/effects/Syntax.h"
#include "rules/analysis/latency/pages/Helpers.h"

#include "llvm/Support/FormatVariadic.h"

using namespace clang;
using namespace tma::arrays;
using llvm::formatv;

namespace tma::latency {
namespace {

/// The first argument of the template, as the user wrote it.
std::string elementIn(TypeLoc Written, const ASTContext &AST) {
  const auto Template =
      Written.getUnqualifiedLoc().getAs<TemplateSpecializationTypeLoc>();
  if (!Template || Template.getTypePtr()->isTypeAlias() ||
      Template.getNumArgs() == 0)
    return "";
  return regionOf(Template.getArgLoc(0).getSourceRange(), AST)
      .value_or(Region{})
      .text()
      .str();
}

/// Whether reserve() and resize() make the elements as the constructor does.
bool canBeResized(QualType Vector, bool Fills) {
  const auto &Arguments =
      cast<ClassTemplateSpecializationDecl>(Vector->getAsCXXRecordDecl())
          ->getTemplateArgs();
  const QualType Element = Arguments[0].getAsType();
  const CXXRecordDecl *Class = Element->getAsCXXRecordDecl();
  if (analysis::containerName(Arguments[1].getAsType()) != "allocator")
    return false;
  if (!Class || llvm::is_contained({"vector", "basic_string", "unique_ptr"},
                                   analysis::containerName(Element)))
    return true;
  if (analysis::containerName(Element) == "pair")
    return Class->hasTrivialCopyConstructor();
  return Class->hasSimpleCopyConstructor() &&
         Class->hasSimpleCopyAssignment() &&
         (!Fills || Class->isTriviallyCopyable());
}

class Adviser {
public:
  explicit Adviser(Workspace &All) : Code(All.Code), Text(Code), Library(All) {}

  Outcome run(const Allocations &Found) {
    std::optional<Note> Obstacle;
    std::set<std::string> Done;
    std::vector<std::string> Places;
    for (const Expr *Each : Found.Dynamic) {
      if (!Done.insert(textKeyOf(Each->getBeginLoc(), Code.contextOf(Each)))
               .second)
        continue;
      if (const StringRef Why = advise(Each); !Why.empty())
        Obstacle = Obstacle.value_or(Code.noteAt(Each, Why));
      else
        Places.push_back(placeOf(Each, Code));
    }
    for (const VarDecl *Each : Found.Static)
      if (advise(*Each))
        Places.push_back("the declaration of '" + Each->getNameAsString() +
                         "'");
    if (Places.empty())
      return {.Blocker = Obstacle.value_or(Note{})};
    Library.write(Text);
    llvm::sort(Places, [](StringRef A, StringRef B) {
      return A.compare_numeric(B) < 0;
    });
    Places.erase(llvm::unique(Places), Places.end());
    return conclude(
        Text,
        {.Title = "ask for huge pages at " + llvm::join(Places, ", "),
         .Justification = "the advice changes no data, and errno is kept"},
        {});
  }

private:
  static constexpr StringRef InMacro = "a macro hides this allocation";

  /// Why it cannot be done; else empty.
  StringRef advise(const Expr *E) {
    const ASTContext &AST = Code.contextOf(E);
    const FunctionDecl *Function = Code.functionOf(E);
    Here = {E->getBeginLoc(), &AST};
    const std::optional<Call> Made = Call::of(E);
    const bool IsConstruction = isa<CXXConstructExpr>(E);
    if ((!IsConstruction && !wholeOf(E)) ||
        !llvm::all_of(countsOf(E), [&](const Expr *Count) {
          return Text.regionOf(Count).has_value();
        }))
      return InMacro;
    if (Function && Function->isConstexprSpecified())
      return "a constexpr function cannot give advice";
    if (IsConstruction)
      return construction(*cast<CXXConstructExpr>(E));
    if (Made && Made->is({"posix_memalign"})) {
      Text.replace(*Text.regionOf(cast<CallExpr>(E)->getCallee()),
                   use(Helper::Memalign));
      return "";
    }
    if (!llvm::all_of(countsOf(E),
                      [&](const Expr *Count) { return isPure(Count, Code); }))
      return "the size cannot be computed twice; give it a variable first";
    if (Made && Made->Object)
      return sizing(E, *Made);
    if (const VarDecl *Old =
            Made && Made->is({"realloc"})
                ? analysis::variableOf(Made->Arguments[0]->IgnoreParenCasts())
                : nullptr;
        Old && analysis::countUses(Old, Made->Arguments[1]) > 0)
      return "the size is read from the block that is freed";
    const std::string Whole = wholeOf(E)->text().str();
    if (Made && Made->is({"mmap"}) &&
        (!StringRef(Whole).contains("MAP_ANON") ||
         StringRef(Whole).contains("HUGETLB")))
      return "only anonymous memory gets transparent huge pages";
    if (Made && !E->getType()->isRecordType()) {
      const auto Counts = countsOf(E);
      const std::string Bytes =
          Counts.size() == 1
              ? textOf(Counts[0])
              : (Counts[1]->IgnoreImpCasts()
                             ->getType()
                             ->isUnsignedIntegerType() &&
                         AST.getTypeSize(
                             Counts[1]->IgnoreImpCasts()->getType()) >=
                             AST.getTypeSize(AST.getSizeType())
                     ? operand(Counts[0])
                     : castOf("size_t", operand(Counts[0]), E, Code)) +
                    " * " + operand(Counts[1]);
      return replace(
          E, formatv("{0}({1}, {2})", use(Helper::Advise), Whole, Bytes));
    }
    return objects(E, Made);
  }

  /// `new T[n]` and std::make_unique.
  StringRef objects(const Expr *E, const std::optional<Call> &Made) {
    const ASTContext &AST = Code.contextOf(E);
    const auto *New = dyn_cast<CXXNewExpr>(E);
    const auto Counts = countsOf(E);
    const auto *Name =
        Made ? dyn_cast<DeclRefExpr>(
                   cast<CallExpr>(E)->getCallee()->IgnoreParenImpCasts())
             : nullptr;
    if (!New &&
        (!Name || !Name->hasExplicitTemplateArgs() ||
         Made->is({"make_shared"}) || (Counts.empty() && Made->written() > 0)))
      return "this makes its object and touches it in one step";
    const std::string Written =
        regionOf(New ? New->getAllocatedTypeSourceInfo()
                           ->getTypeLoc()
                           .getSourceRange()
                     : Name->getTemplateArgs()[0].getSourceRange(),
                 AST)
            .value_or(Region{})
            .text()
            .str();
    StringRef Type = Written;
    Type.consume_back("[]");
    const QualType Element = pointeeOf(E->getType());
    if (Type.empty() || Type.contains('[') || Type.contains('(') ||
        Element->isArrayType() || Element.hasQualifiers())
      return "the type of these elements is hard to spell";
    const std::string Length =
        Counts.empty() ? "" : "[" + textOf(Counts[0]) + "]";
    const bool Zeroes =
        New ? New->hasInitializer() && New->getInitializationStyle() !=
                                           CXXNewInitializationStyle::None
            : Made->is({"make_unique"});
    const bool HasValues =
        New && Zeroes && originOf(E, Code).Kind != Source::Allocation;
    const bool IsTrivial = Element.isTrivialType(AST) && !HasValues;
    std::string Pointer;
    if (IsTrivial && Zeroes && !Counts.empty() &&
        !(New && (New->getNumPlacementArgs() > 0 || New->isGlobalNew()))) {
      Pointer =
          formatv("{0}<{1}>({2})", use(Helper::Array), Type, textOf(Counts[0]));
    } else {
      const std::string Plain =
          New ? wholeOf(E)->text().str()
              : ("new " + Type + Length + (Zeroes ? "()" : "")).str();
      Pointer =
          formatv("static_cast<{0} *>({1}({2}, {3}sizeof({0})))", Type,
                  use(IsTrivial && !Zeroes ? Helper::Advise : Helper::Collapse),
                  Plain, Counts.empty() ? "" : operand(Counts[0]) + " * ");
    }
    return replace(
        E, New ? Pointer
               : formatv("std::unique_ptr<{0}>({1})", Written, Pointer).str());
  }

  StringRef construction(const CXXConstructExpr &E) {
    const Call Made = *Call::of(&E);
    const ASTContext &AST = Code.contextOf(&E);
    const bool Fills = Made.written() == 2;
    if (Made.written() > 2 || !canBeResized(E.getType(), Fills) ||
        (Fills &&
         analysis::containerName(Made.Arguments[1]->getType()) == "allocator"))
      return "these elements cannot be made after their storage has been "
             "reserved";
    const std::optional<Region> Parentheses =
        regionOf(E.getParenOrBraceRange(), AST);
    const Stmt *Parent = Code.parentOf(&E);
    while (isa_and_nonnull<CXXBindTemporaryExpr>(Parent))
      Parent = Code.parentOf(Parent);
    const auto *Cast = dyn_cast_or_null<CXXFunctionalCastExpr>(Parent);
    std::optional<Region> Arguments =
        Cast ? Text.regionOf(Made.Arguments.front())
        : Parentheses && Parentheses->text().starts_with("(")
            ? std::optional(Parentheses->with(
                  {Parentheses->Where.Begin + 1, Parentheses->Where.End - 1}))
            : std::nullopt;
    if (!Arguments)
      return InMacro;

    const auto *Temporary = dyn_cast<CXXTemporaryObjectExpr>(&E);
    const Entity *Holder = useOf(&E, Code).Target;
    const auto *Named =
        Holder ? dyn_cast<DeclaratorDecl>(&Holder->decl()) : nullptr;
    const TypeSourceInfo *Written = Cast        ? Cast->getTypeInfoAsWritten()
                                    : Temporary ? Temporary->getTypeSourceInfo()
                                    : Named     ? Named->getTypeSourceInfo()
                                                : nullptr;
    std::string Element = Written ? elementIn(Written->getTypeLoc(), AST) : "";
    // A member's type may be spelled with names that its constructor lacks.
    const FunctionDecl *Function = Code.functionOf(&E);
    if (isa_and_nonnull<FieldDecl>(Named) && !Cast && !Temporary && Function &&
        (Element.empty() ||
         (Function->isTemplateInstantiation() && Function->isOutOfLine())))
      Element =
          formatv("typename decltype(this->{0})::value_type", Named->getName());
    if (const auto Type = Written ? regionOf(Written->getTypeLoc()
                                                 .getUnqualifiedLoc()
                                                 .getSourceRange(),
                                             AST)
                                  : std::nullopt;
        Element.empty() && Type)
      Element = "typename " + Type->text().str() + "::value_type";
    if (Element.empty() || Written->getType()->getContainedDeducedType())
      return "the type of these elements is hard to spell";
    Text.replace(*Arguments,
                 formatv("{0}<{1}>({2})",
                         use(Fills ? Helper::FilledVector : Helper::Vector),
                         Element, Arguments->text()));
    return "";
  }

  StringRef sizing(const Expr *E, const Call &Made) {
    const Stmt *Whole = E;
    while (isa_and_nonnull<FullExpr>(Code.parentOf(Whole)))
      Whole = Code.parentOf(Whole);
    const std::optional<Region> Old = Text.statement(Whole);
    if (!Old || !Text.regionOf(Made.Object) ||
        isa_and_nonnull<Expr, ReturnStmt>(Code.parentOf(Whole)))
      return InMacro;
    if (!isPure(Made.Object, Code) ||
        !canBeResized(Made.Object->getType(), false))
      return "this vector cannot be given its storage in a step of its own";
    const std::string Reserve =
        formatv("{0}({1}, {2});", use(Helper::Reserve), textOf(Made.Object),
                textOf(Made.Arguments.front()));
    if (isa<CompoundStmt>(Code.parentOf(Whole)))
      return Text.insertBefore(Whole, Reserve) ? "" : InMacro;
    const analysis::SourceText Style = styleAround(Whole, Code);
    const Edit Block = Style.replaceWithBlock(
        Old->Where, Reserve + "\n" + Style.code(Old->Where));
    Text.replace(Old->with({Block.Offset, Block.Offset + Block.Length}),
                 Block.Text);
    return "";
  }

  bool advise(const VarDecl &Var) {
    const ASTContext &AST = Var.getASTContext();
    const std::optional<Region> Own = regionOf(Var.getSourceRange(), AST);
    // What has an initialiser lies in the program's file.
    const bool IsZero =
        !Var.getInit() || originOf(Var.getInit(), Code).Kind == Source::Nothing;
    if (!Own || !IsZero || Var.getTLSKind() || Var.getType().isConstant(AST) ||
        Var.getType().isVolatileQualified() || Var.isStaticDataMember() ||
        Var.getLocation().isMacroID() ||
        !Own->Buffer.substr(Own->Where.End).contains(';'))
      return false;
    Here = {Var.getLocation(), &AST};
    const analysis::SourceText Style(AST, Var.getLocation());
    const unsigned End =
        Style.commentAfter(Own->Buffer.find(';', Own->Where.End) + 1).End;
    const std::string Name = Var.getNameAsString();
    std::string New =
        formatv("{0}(&{1}, sizeof {1});", use(Helper::Advise), Name);
    if (Var.isFileVarDecl())
      New = Style.block(formatv("__attribute__((constructor)) static void "
                                "huge_pages_for_{0}(void)",
                                Name)
                            .str(),
                        New);
    Text.replace(Own->with({End, End}),
                 Style.placed("\n" + New, Own->Where.Begin));
    return true;
  }

  std::string use(Helper Kind) {
    return Library.use(Kind, Here.first, *Here.second);
  }
  std::optional<Region> wholeOf(const Expr *E) const {
    std::optional<Region> Whole = Text.regionOf(E);
    // In an instantiation, Clang ends a `new` without an initialiser at its
    // keyword.
    const auto *New = dyn_cast<CXXNewExpr>(E->IgnoreImplicit());
    if (!Whole || !New || Whole->text() != "new")
      return Whole;
    const std::optional<Region> Last =
        New->getArraySize()
            ? Text.regionOf(*New->getArraySize())
            : regionOf(
                  New->getAllocatedTypeSourceInfo()->getTypeLoc().getEndLoc(),
                  Code.contextOf(E));
    if (!Last)
      return std::nullopt;
    Whole->Where.End = New->getArraySize()
                           ? Whole->Buffer.find(']', Last->Where.End) + 1
                           : Last->Where.End;
    return Whole;
  }
  std::string textOf(const Expr *E) const { return wholeOf(E)->text().str(); }
  std::string operand(const Expr *E) const {
    return (isTight(E) && !E->getBeginLoc().isMacroID()) ||
                   isa<UnaryExprOrTypeTraitExpr>(bare(E))
               ? textOf(E)
               : "(" + textOf(E) + ")";
  }
  StringRef replace(const Expr *E, const std::string &New) {
    Text.replace(*wholeOf(E), New);
    return "";
  }

  const Program &Code;
  Patch Text;
  Helpers Library;
  /// Where the edit is that is being made.
  std::pair<SourceLocation, const ASTContext *> Here;
};

} // namespace

Outcome adviseHugePages(const Allocations &Found, Workspace &All) {
  return Adviser(All).run(Found);
}

} // namespace tma::latency
