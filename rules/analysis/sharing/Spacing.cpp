#include "rules/analysis/sharing/Spacing.h"

#include "rules/advice/Locations.h"
#include "rules/analysis/effects/Syntax.h"

#include "clang/Lex/Lexer.h"

using namespace clang;

namespace tma::analysis::sharing {
namespace {

CharSourceRange fileRange(SourceRange Tokens, const ASTContext &AST) {
  return Lexer::makeFileCharRange(CharSourceRange::getTokenRange(Tokens),
                                  AST.getSourceManager(), AST.getLangOpts());
}

} // namespace

const std::string AlignmentSyntax::C11 = "_Alignas(64)";

void AlignmentSyntax::meet(const LangOptions &Language) {
  // GCC before 13 has no `alignas` in C, whatever the standard.
  HasKeyword &= Language.CPlusPlus11;
  HasC11 &= Language.C11;
}

std::string AlignmentSyntax::specifier() const {
  static_assert(CacheLineBytes == 64);
  return HasKeyword ? "alignas(64)" : HasC11 ? C11 : attribute();
}

std::string AlignmentSyntax::attribute() {
  return "__attribute__((aligned(64)))";
}

std::string paddingField(llvm::StringRef Name, uint64_t Bytes,
                         const SourceText &Text) {
  return llvm::formatv("char {0}[{1}]; {2}", Name, Bytes,
                       Text.comment("Keeps threads on separate cache lines."));
}

bool isTooLongToSpace(QualType Type, const ASTContext &AST) {
  constexpr uint64_t MaxElements = 4096;
  if (containerName(Type) == "array")
    Type = Type->getAsRecordDecl()->field_begin()->getType();
  const ConstantArrayType *Array = AST.getAsConstantArrayType(Type);
  if (!Array)
    return false;
  // Rows of numbers are spaced as wholes.
  return (AST.getBaseElementType(Type)->isRecordType()
              ? AST.getConstantArrayElementCount(Array)
              : Array->getZExtSize()) > MaxElements;
}

std::optional<Edit> replace(SourceRange Tokens, std::string Code,
                            const ASTContext &AST) {
  const SourceManager &SM = AST.getSourceManager();
  const CharSourceRange Range = fileRange(Tokens, AST);
  if (Range.isInvalid())
    return std::nullopt;
  const auto [File, Offset] = SM.getDecomposedLoc(Range.getBegin());
  return Edit{pathOf(File, SM), Offset,
              SM.getFileOffset(Range.getEnd()) - Offset, std::move(Code)};
}

std::optional<Edit> insertBefore(SourceLocation Token, std::string Code,
                                 const ASTContext &AST) {
  SourceLocation Start = Token;
  if (Token.isMacroID() &&
      !Lexer::isAtStartOfMacroExpansion(Token, AST.getSourceManager(),
                                        AST.getLangOpts(), &Start))
    Start = Token;
  std::optional<Edit> Made = replace(Start, std::move(Code), AST);
  if (Made)
    Made->Length = 0;
  return Made;
}

std::optional<Edit> insertAfter(SourceRange Tokens, std::string Code,
                                const ASTContext &AST) {
  std::optional<Edit> Made = replace(Tokens, std::move(Code), AST);
  if (Made)
    Made->Offset += std::exchange(Made->Length, 0);
  return Made;
}

std::string textOf(SourceRange Tokens, const ASTContext &AST) {
  return Lexer::getSourceText(fileRange(Tokens, AST), AST.getSourceManager(),
                              AST.getLangOpts())
      .str();
}

void EditList::add(std::optional<Edit> Made, SourceRange About) {
  if (!Made)
    block(About, "this would have to change, and it comes from a macro");
  else if (!llvm::is_contained(Result.Edits, *Made))
    Result.Edits.push_back(std::move(*Made));
}

void EditList::block(SourceRange Where, const llvm::Twine &Reason) {
  if (!Result.Blocker)
    Result.Blocker = noteAt(Where, Reason.str(), AST);
}

} // namespace tma::analysis::sharing
