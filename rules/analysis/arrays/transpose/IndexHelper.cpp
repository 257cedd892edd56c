// The function that tests an index as the program runs.
#include "rules/analysis/arrays/transpose/Subscripts.h"

using namespace clang;

namespace tma::arrays {

std::string Subscripts::helperFor(const Expr *Element, Level In) {
  const Region Own = *Text.regionOf(Element, In);
  const ASTContext &AST = Code.contextOf(Element);
  // One place for each file, so that several fixes bring the same helper.
  Region Before = lineBefore(Own);
  for (const Decl *D : AST.getTranslationUnitDecl()->decls())
    if (!D->isImplicit() &&
        !AST.getSourceManager().isInSystemHeader(D->getLocation()))
      if (const std::optional<Region> At = topLevelBefore(*D);
          At && At->File == Own.File && At->Where < Before.Where)
        Before = *At;
  const bool Checks = Subscript::of(Element)->IsChecked;
  const std::string Stem = Checks ? "checked_column_major" : "column_major";
  // Each file has its own, since any may be seen alone.
  const auto Namesakes =
      llvm::count_if(llvm::make_second_range(Helpers),
                     [&](const Helper &Old) { return Old.Checks == Checks; });
  const std::string Name = Arrays.freshName(
      Stem + (Namesakes ? "_" + llvm::utostr(Namesakes + 1) : ""));
  return Helpers
      .try_emplace(Stem + Own.File, Helper{Name, Before, Element, Checks})
      .first->second.Name;
}

void Subscripts::writeHelpers() {
  for (const Helper &Each : llvm::make_second_range(Helpers)) {
    const LangOptions &Language = Code.contextOf(Each.User).getLangOpts();
    const analysis::SourceText Style = styleAround(Each.User, Code);
    const auto If = [&](const std::string &Test, const std::string &Result) {
      return "if (" + Test + ")\n" + Style.indented("return " + Result + ";") +
             "\n";
    };
    const std::string Body =
        "const long flat = row * columns + column;\n" +
        (Each.Checks ? If("flat < 0 || flat >= rows * columns", "flat") : "") +
        If("column >= 0 && column < columns", "column * rows + row") +
        "return flat % columns * rows + flat / columns;";
    const std::string Head = std::string(Language.CPlusPlus14 ? "constexpr"
                                         : Language.CPlusPlus ? "inline"
                                         : Language.C99       ? "static inline"
                                                              : "static") +
                             " long " + Each.Name +
                             "(long row, long column, long rows, long columns)";
    Text.replace(
        Each.Before,
        Style.placed(
            Style.comment("The place of an element in a matrix that is stored "
                          "column by column.") +
                "\n" +
                Style.comment("A column past either end of a row means the "
                              "rows beside it.") +
                "\n" + Style.block(Head, Body) + "\n\n",
            0));
  }
}

} // namespace tma::arrays
