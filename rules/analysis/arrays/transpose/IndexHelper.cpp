// The function that tests an index as the program runs.
#include "rules/analysis/arrays/transpose/Subscripts.h"

using namespace clang;

namespace tma::arrays {

std::string Subscripts::helperFor(const Expr *Element, Level In) {
  const Region Own = *Text.regionOf(Element, In);
  const FunctionDecl *Function = Code.functionOf(Element);
  const std::optional<Region> Before = In.isValid() ? lineBefore(Own)
                                       : Function   ? topLevelBefore(*Function)
                                                    : std::nullopt;
  if (!Before || Before->File != Own.File)
    return "";
  // Each namespace of each file has its own, since any may be seen alone.
  const auto *Scope =
      Function && In.isInvalid()
          ? dyn_cast<NamespaceDecl>(Function->getLexicalDeclContext()
                                        ->getEnclosingNamespaceContext())
          : nullptr;
  const std::string Key =
      Own.File + (Scope ? Scope->getQualifiedNameAsString() : "");
  const std::string Name = Arrays.freshName(
      Helpers.empty() ? "column_major"
                      : "column_major_" + llvm::utostr(Helpers.size() + 1));
  Helper &Found =
      Helpers.try_emplace(Key, Helper{Name, *Before, Element}).first->second;
  if (Before->Where < Found.Before.Where)
    Found.Before = *Before;
  Found.Checks |= Subscript::of(Element)->IsChecked;
  return Found.Name;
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
