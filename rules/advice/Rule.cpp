#include "rules/advice/Rule.h"

#include "rules/advice/Locations.h"

LLVM_INSTANTIATE_REGISTRY(tma::RuleRegistry)

namespace tma {

Finding Rule::findingAt(const Site &Where, std::string Message) {
  const clang::SourceManager &SM =
      Where.Function->getASTContext().getSourceManager();
  return {.Where = positionOf(Where.Node->getBeginLoc(), SM),
          .EndLine = endOf(Where.Node->getEndLoc(), SM).Line,
          .Function = Where.Function->getQualifiedNameAsString(),
          .Share = Where.Measured.Share,
          .Message = std::move(Message)};
}

} // namespace tma
