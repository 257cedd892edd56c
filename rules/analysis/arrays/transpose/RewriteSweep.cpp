// One loop over all elements becomes two, over the rows and the columns:
//
//   for (k = 0; k < n * m; k++)        for (row = 0; row < n; ++row)
//     a[k] = rand();              ->     for (col = 0; col < m; ++col)
//                                          a[col * n + row] = rand();
//
// If the order does not matter, the columns come outermost.
#include "rules/analysis/arrays/transpose/Sweeps.h"

#include "rules/analysis/effects/Syntax.h"

#include "clang/AST/StmtCXX.h"

using namespace clang;

namespace tma::arrays {
namespace {

class NestWriter {
public:
  NestWriter(const Sweep &Old, Family &Arrays, const Dimensions &Names,
             const Region &Whole)
      : Old(Old), Arrays(Arrays), Code(Arrays.Code), Text(Arrays.Text),
        Names(Names), Whole(Whole), Style(styleAround(Old.By, Code)) {
    const Stmt *Scope = Code.functionOf(Old.By)->getBody();
    const analysis::Span Within =
        Style.spanOf(Code.functionOf(Old.By)->getSourceRange())
            .value_or(
                Style.spanOf(Scope->getSourceRange()).value_or(Whole.Where));
    const auto Fresh = [&](llvm::StringRef Stem) {
      std::string Name;
      do
        Name = Style.freshName(Stem, Within);
      while (Names.Rows.Text == Name || Names.Columns.Text == Name);
      return Name;
    };
    Row = Fresh("row");
    Column = Fresh("col");
    Spare = Fresh("next");
    NewIndex = Column + " * " + Arrays.keep(Names.Rows.operand()) + " + " + Row;
    OldIndex =
        Row + " * " + Arrays.keep(Names.Columns.operand()) + " + " + Column;
  }

  bool writeCounted(const Count &Loop, bool Commutes) {
    if (!isa<DeclStmt>(Loop.Loop->getInit()) ||
        !cast<DeclStmt>(Loop.Loop->getInit())->isSingleDecl())
      return false;
    const auto Type = regionOf(
        Loop.Counter->getTypeSourceInfo()->getTypeLoc().getSourceRange(),
        Code.contextOf(Old.By));
    std::vector<const Expr *> Indices;
    for (const auto &[Array, Element] : llvm::zip(Old.Arrays, Old.Elements))
      if (Arrays.has(Array))
        Indices.push_back(Subscript::of(Element)->Index);
    if (!Type || !llvm::all_of(Indices, [&](const Expr *Index) {
          return Text.regionOf(Index) && !Index->getBeginLoc().isMacroID();
        }))
      return false;
    for (const Expr *Index : Indices)
      if (!Text.replace(Index, NewIndex))
        return false;
    const bool NeedsOld =
        analysis::countUses(Loop.Counter, Loop.Loop->getBody()) >
        Indices.size();
    Arrays.drop(Loop.Limit);
    write(NeedsOld ? "const " + Type->text().str() + " " +
                         Loop.Counter->getNameAsString() + " = " + OldIndex +
                         ";\n" + body()
                   : body(),
          Commutes, NeedsOld || !isa<Expr>(Loop.Loop->getBody()));
    return true;
  }

  bool writeRange(const CXXForRangeStmt &Loop) {
    const VarDecl &Var = *Loop.getLoopVariable();
    const auto Declared = regionOf({Var.getBeginLoc(), Var.getLocation()},
                                   Code.contextOf(Old.By));
    const std::optional<std::string> Own = element();
    if (!Declared || !Own || Loop.getInit() || isa<DecompositionDecl>(Var))
      return false;
    write(Declared->text().str() + " = " + *Own + ";\n" + body(), false, true);
    return true;
  }

  bool writeCall(const Call &Made) {
    const std::optional<std::string> Own = element();
    const std::optional<std::string> Last = Text.operand(Made.Arguments.back());
    const QualType Type = Made.Arguments.back()->getType();
    if (!Own || !Last ||
        !isa_and_nonnull<CompoundStmt>(Code.parentOf(statement())))
      return false;
    const ASTContext &AST = Code.contextOf(Old.By);
    if (Made.is({"iota"}) && Type->isIntegerType() &&
        AST.getIntWidth(Type) >= 32 &&
        Made.Arguments.back()->isEvaluatable(AST)) {
      const bool IsZero = Text.plain(*Last) == "0";
      write(*Own + " = " +
                castOf(Type.getAsString(AST.getPrintingPolicy()),
                       "(" + (IsZero ? "" : *Last + " + ") + OldIndex + ")",
                       Old.By, Code) +
                ";",
            true, false);
    } else if (Made.is({"generate"})) {
      write(*Own + " = " + Spare + "();", false, false,
            "auto " + Spare + " = " + *Text.quote(Made.Arguments.back()) +
                ";\n");
    } else if (Made.is({"fwrite", "fread"}) &&
               isPure(Made.Arguments.back(), Code) &&
               Text.regionOf(Made.Arguments[1])) {
      write(Made.Name + "(&" + *Own + ", sizeof " + *Own + ", 1, " + *Last +
                ");",
            false, false);
    } else {
      return false;
    }
    Arrays.drop(Made.Arguments[1]);
    return true;
  }

  /// The sum is computed before the statement that has the call.
  bool writeSum(const Call &Made) {
    const Stmt *Own = statementAround(Old.By, Code);
    const std::optional<std::string> Element = element();
    const std::optional<std::string> Start = Text.quote(Made.Arguments.back());
    bool MayMove = isa<Expr, DeclStmt, ReturnStmt>(Own) &&
                   Made.Arguments.size() == 3 &&
                   Made.Arguments.back()->isEvaluatable(Code.contextOf(Own));
    Code.forEach(Own, [&](const Stmt *S) {
      const std::optional<Call> Other = Call::of(S);
      const auto *Binary = dyn_cast<BinaryOperator>(S);
      const bool IsAround = Code.encloses(S, Old.By);
      MayMove &=
          IsAround
              ? !isa<ConditionalOperator>(S) &&
                    !(Binary &&
                      (Binary->isLogicalOp() || Binary->isCommaOp())) &&
                    !(isa<DeclStmt>(S) && !cast<DeclStmt>(S)->isSingleDecl())
              : Code.encloses(Old.By, S) || (!analysis::assignmentTarget(S) &&
                                             (!Other || Other->is({"<<"}) ||
                                              isPure(cast<Expr>(S), Code)));
    });
    const std::string Sum = Arrays.freshName("total");
    return MayMove && Element && Start && Text.statement(Own) &&
           Text.replace(Old.By, Sum) &&
           Text.insertBefore(
               Own, "auto " + Sum + " = " + *Start + ";\n" +
                        nest(Sum + " = " + Sum + " + " + *Element + ";", false,
                             false));
  }

private:
  const Stmt *statement() const {
    const Stmt *S = Old.By;
    while (isa_and_nonnull<FullExpr>(Code.parentOf(S)))
      S = Code.parentOf(S);
    return S;
  }

  std::optional<std::string> element() {
    const Expr *Array = originOf(Old.Arrays.front(), Code).Value;
    const std::optional<std::string> Name = Text.operand(Array);
    const bool IsHandle =
        Array->getType()->isPointerType() &&
        !elementTypeOf(Array->getType()->getPointeeType()).isNull();
    if (!Name || IsHandle || !isPure(Array, Code))
      return std::nullopt;
    return *Name + "[" + NewIndex + "]";
  }

  /// The statements of the old body, one level deeper.
  std::string body() {
    const Stmt *Body = analysis::bodyOf(Old.By);
    const Region All = *Text.statement(Body);
    llvm::StringRef Inner = All.text();
    if (isa<CompoundStmt>(Body))
      Inner = Inner.drop_front().drop_back().trim();
    const auto Begin = static_cast<unsigned>(Inner.data() - All.Buffer.data());
    const std::string Indent = Style.indented("x");
    return Text.quote(
        All.with({Begin, Begin + static_cast<unsigned>(Inner.size())}),
        llvm::StringRef(Indent).drop_back());
  }

  std::string nest(const std::string &Body, bool Commutes,
                   bool NeedsBraces) const {
    const auto Header = [&](const std::string &Counter, const Spelling &Limit) {
      return "for (" + Limit.Type + " " + Counter + " = 0; " + Counter + " < " +
             Limit.Text + "; ++" + Counter + ")";
    };
    std::string Outer = Header(Row, Names.Rows);
    std::string Inner = Header(Column, Names.Columns);
    if (Commutes)
      std::swap(Outer, Inner);
    return Outer + "\n" +
           Style.indented(NeedsBraces ? Style.block(Inner, Body)
                                      : Inner + "\n" + Style.indented(Body));
  }

  void write(const std::string &Body, bool Commutes, bool NeedsBraces,
             const std::string &Before = "") {
    // What followed on the line must not look like a part of the loops.
    const llvm::StringRef Rest = Whole.Buffer.substr(Whole.Where.End)
                                     .take_until(isVerticalWhitespace)
                                     .trim();
    const std::string Break = Rest.empty() || Rest.starts_with("/")
                                  ? ""
                                  : Style.placed("\n", Whole.Where.Begin) +
                                        Style.marginAt(Whole.Where.Begin).str();
    Text.replace(Whole, Style.placed(Before + nest(Body, Commutes, NeedsBraces),
                                     Whole.Where.Begin) +
                            Break);
  }

  const Sweep &Old;
  Family &Arrays;
  const Program &Code;
  Patch &Text;
  const Dimensions &Names;
  const Region &Whole;
  analysis::SourceText Style;
  std::string Row, Column, Spare, NewIndex, OldIndex;
};

} // namespace

bool rewriteSweep(const Sweep &Old, Family &Arrays, Subscripts &Indices,
                  Transposed &Done) {
  const Program &Code = Arrays.Code;
  const Expr *const *First =
      llvm::find_if(Old.Arrays, [&](const Expr *E) { return Arrays.has(E); });
  const Stmt *Body = analysis::bodyOf(Old.By);
  const bool Sums = Call::of(Old.By) && Call::of(Old.By)->is({"accumulate"});
  const std::optional<Region> Whole =
      Sums ? Arrays.Text.regionOf(Old.By) : Arrays.Text.statement(Old.By);
  const LangOptions &Language = Code.contextOf(Old.By).getLangOpts();
  if (!Whole || !Code.functionOf(Old.By) || Code.isPattern(Old.By) ||
      !(Language.CPlusPlus || Language.C99) ||
      Old.By->getBeginLoc().isMacroID() ||
      !styleAround(Old.By, Code).directiveBefore(Whole->Where.Begin).empty() ||
      (Body && (!Arrays.Text.statement(Body) || isBrokenOutOf(Old.By, Code))))
    return false;
  // The sizes must have their names before the loop and all through it.
  const std::optional<Dimensions> Names = Indices.dimensionsAt(*First, *First);
  const std::optional<Dimensions> Outside =
      Indices.dimensionsAt(Old.By, *First);
  if (!Names || !Outside || Names->Rows.Text != Outside->Rows.Text ||
      Names->Columns.Text != Outside->Columns.Text ||
      !llvm::all_of(Old.Arrays, [&](const Expr *Other) {
        return !Arrays.has(Other) || Indices.haveOneShape(*First, Other);
      }))
    return false;
  const bool Commutes =
      Old.Commutes &&
      llvm::all_of(Old.Arrays, [&](const Expr *E) { return Arrays.has(E); });
  NestWriter Writer(Old, Arrays, *Names, *Whole);
  const auto *Range = dyn_cast<CXXForRangeStmt>(Old.By);
  const bool IsWritten =
      Range  ? Writer.writeRange(*Range)
      : Body ? Writer.writeCounted(*Count::of(Old.By, Arrays.Vals), Commutes)
      : Sums ? Writer.writeSum(*Call::of(Old.By))
             : Writer.writeCall(*Call::of(Old.By));
  if (IsWritten && Commutes)
    Done.Unaffected.insert(Old.By);
  return IsWritten;
}

} // namespace tma::arrays
