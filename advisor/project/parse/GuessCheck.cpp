#include "advisor/project/parse/GuessCheck.h"

#include "advisor/project/Files.h"
#include "advisor/project/discover/BinaryInfo.h"
#include "advisor/project/discover/Elf.h"

#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/DebugInfo/DWARF/DWARFCompileUnit.h"

namespace dwarf = llvm::dwarf;

namespace tma {
namespace {

using Shape = GuessCheck::Shape;

/// How far a bound may be from its macro, as in `a[N + 2]`.
constexpr uint64_t MaxPadding = 4;
/// Ends the walk through damaged debug info.
constexpr unsigned MaxTypeDepth = 32;

uint64_t numberIn(llvm::DWARFDie Entry, dwarf::Attribute Name) {
  const std::optional<llvm::DWARFFormValue> Value = Entry.find(Name);
  return Value && Value->isFormClass(llvm::DWARFFormValue::FC_Constant)
             ? Value->getRawUValue()
             : 0;
}

Shape compiledShape(llvm::DWARFDie Declaration) {
  Shape Result;
  if (const uint64_t Value = numberIn(Declaration, dwarf::DW_AT_const_value))
    return {{Value}};
  llvm::DWARFDie Type = Declaration;
  for (unsigned Depth = 0; Depth < MaxTypeDepth; ++Depth) {
    Type = Type.getAttributeValueAsReferencedDie(dwarf::DW_AT_type);
    if (!Type)
      break;
    if (Type.getTag() == dwarf::DW_TAG_structure_type ||
        Type.getTag() == dwarf::DW_TAG_class_type)
      Result.ClassBytes = numberIn(Type, dwarf::DW_AT_byte_size);
    if (Type.getTag() != dwarf::DW_TAG_array_type)
      continue;
    for (const llvm::DWARFDie Range : Type.children()) {
      const uint64_t Last = numberIn(Range, dwarf::DW_AT_upper_bound);
      Result.Numbers.push_back(Last ? Last + 1
                                    : numberIn(Range, dwarf::DW_AT_count));
    }
  }
  return Result;
}

Shape parsedShape(const clang::DeclaratorDecl &Declaration) {
  const clang::ASTContext &Context = Declaration.getASTContext();
  clang::QualType Type = Declaration.getType();
  const auto *Variable = llvm::dyn_cast<clang::VarDecl>(&Declaration);
  if (Variable && !llvm::isa<clang::ParmVarDecl>(Variable) &&
      Type.isConstQualified() && Type->isIntegerType() && Variable->hasInit() &&
      !Variable->getInit()->isValueDependent()) {
    const auto Value = Variable->getInit()->getIntegerConstantExpr(Context);
    // Debug info extends the top bit as it pleases.
    return {{Value && !Value->isSignBitSet() ? Value->getLimitedValue() : 0}};
  }

  Shape Result;
  while (Type->isPointerType() || Type->isReferenceType() ||
         Type->isArrayType()) {
    const clang::ArrayType *Array = Context.getAsArrayType(Type);
    if (const auto *Fixed =
            llvm::dyn_cast_if_present<clang::ConstantArrayType>(Array))
      Result.Numbers.push_back(Fixed->getZExtSize());
    else if (Array)
      Result.Numbers.push_back(0);
    Type = Array ? Array->getElementType() : Type->getPointeeType();
  }
  if (Type->isStructureOrClassType() && !Type->isIncompleteType())
    Result.ClassBytes = Context.getTypeSizeInChars(Type).getQuantity();
  return Result;
}

bool disagree(uint64_t A, uint64_t B) { return A != 0 && B != 0 && A != B; }

class ShapeComparer final : public clang::DynamicRecursiveASTVisitor {
public:
  ShapeComparer(const std::map<GuessCheck::Key, Shape> &Shapes,
                const Attempt &Parsed)
      : Shapes(Shapes), Tunables(Parsed.Seen.Tunables),
        Sources(Parsed.Ast->getSourceManager()) {}

  bool TraverseDecl(clang::Decl *D) override {
    return !D || D->isTemplated() ||
           (D->getLocation().isValid() &&
            Sources.isInSystemHeader(D->getLocation())) ||
           clang::DynamicRecursiveASTVisitor::TraverseDecl(D);
  }

  bool VisitDeclaratorDecl(clang::DeclaratorDecl *D) override {
    const clang::PresumedLoc At = Sources.getPresumedLoc(D->getLocation());
    if (At.isInvalid() || !D->getIdentifier() ||
        D->getType()->isDependentType())
      return true;
    const auto Compiled =
        Shapes.find({llvm::sys::path::filename(At.getFilename()).str(),
                     At.getLine(), D->getName().str()});
    if (Compiled != Shapes.end())
      compare(*D, parsedShape(*D), Compiled->second);
    return !Found || Found->Remedy.empty();
  }

  std::optional<Discrepancy> Found;

private:
  void compare(const clang::DeclaratorDecl &D, const Shape &Parsed,
               const Shape &Compiled) {
    const auto Report = [&](const char *What, uint64_t Mine, uint64_t Theirs,
                            std::string Remedy) {
      if (!Found || !Remedy.empty())
        Found = {llvm::formatv("`{0}` has {1} of {2} in the binary but {3} in "
                               "the source",
                               D.getName(), What, Theirs, Mine),
                 std::move(Remedy)};
    };
    if (disagree(Parsed.ClassBytes, Compiled.ClassBytes))
      Report("a size", Parsed.ClassBytes, Compiled.ClassBytes, "");
    if (Parsed.Numbers.size() != Compiled.Numbers.size())
      return;
    for (const auto [Index, Mine, Theirs] :
         llvm::enumerate(Parsed.Numbers, Compiled.Numbers))
      if (disagree(Mine, Theirs))
        return Report(D.getType()->isIntegerType() ? "a value" : "a bound",
                      Mine, Theirs,
                      remedy(textOfNumber(D, Index), Mine, Theirs));
  }

  /// What is written for a declaration's value, or for one of its bounds.
  llvm::StringRef textOfNumber(const clang::Decl &D, size_t Index) const {
    llvm::StringRef Text =
        Sources.getCharacterData(Sources.getExpansionLoc(D.getLocation()));
    Text = Text.take_front(Text.find_first_of(",;\n"));
    for (size_t Bracket = 0; Bracket <= Index && Text.contains('['); ++Bracket)
      Text = Text.split('[').second;
    return Text.split(']').first;
  }

  std::string remedy(llvm::StringRef Text, uint64_t Parsed,
                     uint64_t Compiled) const {
    std::string Remedy;
    for (const auto &[Macro, Value] : Tunables)
      if (Parsed - Value <= MaxPadding &&
          (Remedy.empty() || Text.contains(Macro)))
        Remedy = llvm::formatv("-D{0}={1}", Macro, Compiled - (Parsed - Value));
    return Remedy;
  }

  const std::map<GuessCheck::Key, Shape> &Shapes;
  const std::map<std::string, uint64_t> &Tunables;
  const clang::SourceManager &Sources;
};

bool namesInstructionSet(llvm::StringRef Macro) {
  return llvm::any_of(
      std::array{"__AVX", "__BMI", "__FMA", "__POPCNT", "__SSE", "__SSSE"},
      [&](const char *Prefix) { return Macro.starts_with(Prefix); });
}

} // namespace

GuessCheck::GuessCheck(const Project &P, const UnitInfo &Unit) {
  const auto [Image, Context] = openDebugInfo(Unit.Binary);
  if (!Context || !Unit.Offset)
    return;
  llvm::DWARFUnit *Compiled = Context->getCompileUnitForOffset(*Unit.Offset);
  const auto *Table =
      Compiled ? Context->getLineTableForUnit(Compiled) : nullptr;
  if (!Table)
    return;

  // By the file's number; empty for those that cannot be compared.
  std::vector<std::string> Files(Table->Prologue.FileNames.size() + 1);
  for (auto [Index, Path] : llvm::enumerate(Files)) {
    Path = P.locate(joinPath(llvm::StringRef(Compiled->getCompilationDir()),
                             spellingOf(Table->Prologue, Index)));
    if (!isWithin(Path, P.root()) || modifiedAt(Path) > modifiedAt(Unit.Binary))
      Path.clear();
  }
  const auto FileAt = [&](uint64_t Index) {
    return Index < Files.size() ? llvm::StringRef(Files[Index]) : "";
  };
  for (const llvm::DWARFDebugLine::Row &Row : Table->Rows)
    if (!FileAt(Row.File).empty())
      LinesWithCode[Files[Row.File]].insert(Row.Line);

  llvm::DWARFUnit *Full = Compiled->getNonSkeletonUnitDIE(false).getDwarfUnit();
  if (!Full)
    return;
  for (const llvm::DWARFDebugInfoEntry &Entry : Full->dies()) {
    const llvm::DWARFDie Die(Full, &Entry);
    if (!llvm::is_contained({dwarf::DW_TAG_variable, dwarf::DW_TAG_member,
                             dwarf::DW_TAG_formal_parameter},
                            Die.getTag()) ||
        !Die.find(dwarf::DW_AT_decl_file) || !Die.find(dwarf::DW_AT_name))
      continue;
    const llvm::StringRef File = FileAt(numberIn(Die, dwarf::DW_AT_decl_file));
    if (File.empty())
      continue;
    const Shape Found = compiledShape(Die);
    const auto [Known, IsNew] = Shapes.try_emplace(
        {llvm::sys::path::filename(File).str(), Die.getDeclLine(),
         llvm::StringRef(Die.getShortName()).str()},
        Found);
    if (Known->second != Found)
      Known->second = {};
  }
}

std::optional<Discrepancy>
GuessCheck::compareLines(const Attempt &Parsed) const {
  for (const Conditionals::Skipped &Range : Parsed.Seen.SkippedRanges) {
    const auto Lines = LinesWithCode.find(Range.File);
    if (Lines == LinesWithCode.end())
      continue;
    const auto Line = Lines->second.upper_bound(Range.FirstLine);
    const bool IsInstructionSet = namesInstructionSet(Range.Macro);
    // No flag makes Clang pass for the compiler that was used.
    if (Line == Lines->second.end() || *Line >= Range.LastLine ||
        (Range.Macro.starts_with("__") && Range.Macro != "__cplusplus" &&
         !IsInstructionSet))
      continue;
    const bool Defined =
        Parsed.Ast->getPreprocessor().isMacroDefined(Range.Macro);
    return Discrepancy{
        llvm::formatv("the binary has code from {0}:{1}, which depends on {2}",
                      Range.File, *Line, Range.Macro),
        IsInstructionSet               ? "-march=native"
        : Range.Macro == "__cplusplus" ? "-std=gnu++20"
        : Range.Macro == "_OPENMP"     ? "-fopenmp"
                                       : (Defined ? "-U" : "-D") + Range.Macro};
  }
  return std::nullopt;
}

std::optional<Discrepancy> GuessCheck::compare(const Attempt &Parsed) const {
  if (std::optional<Discrepancy> Found = compareLines(Parsed))
    return Found;
  ShapeComparer Comparer(Shapes, Parsed);
  Comparer.TraverseAST(Parsed.Ast->getASTContext());
  return Comparer.Found;
}

} // namespace tma
