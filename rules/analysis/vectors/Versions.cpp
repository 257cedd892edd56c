// C gets `target_clones`. C++ cannot: Clang refuses it for templates, lambdas
// and virtual functions, and with GCC 12 no exception gets out of a clone. So
// there a small template runs the loop, as a lambda, after a test of the CPU.
#include "rules/analysis/vectors/Versions.h"

#include "rules/analysis/effects/Syntax.h"
#include "rules/analysis/rewrite/Comments.h"
#include "rules/analysis/vectors/Callees.h"

#include "clang/AST/Attr.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtOpenMP.h"

using namespace clang;
using llvm::StringRef;

namespace tma::analysis {
namespace {

struct Helper {
  StringRef Name, Code;
};

// By Version, after AsBuilt.
constexpr Helper ForCxx[] = {{"with_vectors", R"(#ifndef LOOPS_WITH_VECTORS
#define LOOPS_WITH_VECTORS
// Runs a loop that GCC should vectorise, which it rarely does below -O3.
template <class Loop, class... Args>
#if defined(__GNUC__) && __GNUC__ >= 12
__attribute__((optimize("O3"), flatten))
#endif
auto with_vectors(Loop loop, Args... args) { return loop(args...); }
#endif)"},
                             {"with_avx2", R"(#ifndef LOOPS_WITH_AVX2
#if defined(__x86_64__) && defined(__GNUC__)
#define LOOPS_WITH_AVX2 1
template <class Loop, class... Args>
#if __GNUC__ >= 12
__attribute__((optimize("O3")))
#endif
__attribute__((target("avx2"), flatten))
auto compiled_for_avx2(Loop loop, Args... args) { return loop(args...); }
#else
#define LOOPS_WITH_AVX2 0
#endif
// Runs a loop with 256-bit vectors if the CPU has them. The results are the same.
template <class Loop, class... Args> auto with_avx2(Loop loop, Args... args) {
#if LOOPS_WITH_AVX2
  if (__builtin_cpu_supports("avx2"))
    return compiled_for_avx2(loop, args...);
#endif
  return loop(args...);
}
#endif)"},
                             {"with_avx512", R"(#ifndef LOOPS_WITH_AVX512
#if LOOPS_WITH_AVX2 && !defined(__FMA__) && (defined(__clang__) || __GNUC__ >= 12)
#define LOOPS_WITH_AVX512 1
template <class Loop, class... Args>
#if __GNUC__ >= 12
__attribute__((optimize("O3", "fp-contract=off")))
#endif
__attribute__((target("avx512f,avx512bw,avx512dq,avx512vl"), flatten))
auto compiled_for_avx512(Loop loop, Args... args) { return loop(args...); }
#else
#define LOOPS_WITH_AVX512 0
#endif
// Likewise with 512-bit vectors.
template <class Loop, class... Args> auto with_avx512(Loop loop, Args... args) {
#if LOOPS_WITH_AVX512
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl"))
    return compiled_for_avx512(loop, args...);
#endif
  return with_avx2(loop, args...);
}
#endif)"}};

// Clones need the loader's indirect functions. Before Clang 18, those of static
// functions with one name clash across files.
constexpr Helper ForC[] = {{"VECTORIZED_BY_GCC", R"(#ifndef VECTORIZED_BY_GCC
/* Marks a function that GCC should vectorise, which it rarely does below -O3. */
#if defined(__GNUC__) && __GNUC__ >= 12
#define VECTORIZED_BY_GCC __attribute__((optimize("O3")))
#else
#define VECTORIZED_BY_GCC
#endif
#endif)"},
                           {"CLONED_FOR_AVX2", R"(#ifndef CLONED_FOR_AVX2
/* Gives a function 256-bit vectors if the CPU has them. The results are the same. */
#if !defined(__x86_64__) || !defined(__GLIBC__) || defined(__SANITIZE_THREAD__)
#define CLONED_FOR_AVX2
#elif defined(__clang__) && __clang_major__ >= 18
#define CLONED_FOR_AVX2 __attribute__((target_clones("avx2", "default")))
#elif defined(__GNUC__) && __GNUC__ >= 12
#define CLONED_FOR_AVX2 __attribute__((target_clones("avx2", "default"), optimize("O3")))
#else
#define CLONED_FOR_AVX2
#endif
#endif)"},
                           {"CLONED_FOR_AVX512", R"(#ifndef CLONED_FOR_AVX512
/* Gives a function the widest vectors that the CPU has. The results are the same. */
#if !defined(__x86_64__) || !defined(__GLIBC__) || defined(__SANITIZE_THREAD__) || \
    defined(__FMA__)
#define CLONED_FOR_AVX512
#elif defined(__clang__) && __clang_major__ >= 18
#define CLONED_FOR_AVX512 __attribute__((target_clones("arch=x86-64-v4", "avx2", "default")))
#elif defined(__GNUC__) && __GNUC__ >= 12
#define CLONED_FOR_AVX512 \
  __attribute__((target_clones("arch=x86-64-v4", "avx2", "default"), optimize("O3", "fp-contract=off")))
#else
#define CLONED_FOR_AVX512
#endif
#endif)"}};

constexpr Helper Independence{"INDEPENDENT_ITERATIONS",
                              R"x(#ifndef INDEPENDENT_ITERATIONS
/* Marks a loop in which no iteration touches what another one writes. */
#if defined(__clang__)
#pragma clang diagnostic ignored "-Wpass-failed"
#define INDEPENDENT_ITERATIONS _Pragma("clang loop vectorize(assume_safety)")
#elif defined(__GNUC__)
#define INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#else
#define INDEPENDENT_ITERATIONS
#endif
#endif)x"};

constexpr Helper NoFusing{
    "#pragma clang fp contract(off)",
    R"(#if defined(__clang__) && defined(__x86_64__) && !defined(__FMA__)
/* The build has no fused multiply-add, so its AVX-512 code must have none. */
#pragma clang fp contract(off)
#endif)"};

bool isProduct(const Expr *E) {
  E = E->IgnoreParenCasts();
  if (const auto *Sign = dyn_cast<UnaryOperator>(E))
    return isProduct(Sign->getSubExpr());
  const auto *Binary = dyn_cast<BinaryOperator>(E);
  return Binary &&
         (Binary->getOpcode() == BO_Mul || Binary->getOpcode() == BO_MulAssign);
}

} // namespace

Preamble::Preamble(const Site &In, const SourceText &Text)
    : AST(In.Function->getASTContext()), Text(Text),
      IsInMainFile(
          AST.getSourceManager().isInMainFile(In.Node->getBeginLoc())) {
  const SourceManager &SM = AST.getSourceManager();
  const SourceLocation Site = SM.getExpansionLoc(In.Node->getBeginLoc());
  const auto DeclarationAround = [&](SourceLocation Loc) -> SourceLocation {
    for (const Decl *D : AST.getTranslationUnitDecl()->decls())
      if (const CharSourceRange Range =
              SM.getExpansionRange(D->getSourceRange());
          Range.isValid() &&
          SM.isPointWithin(Loc, Range.getBegin(), Range.getEnd()))
        return Range.getBegin();
    return {};
  };
  const std::optional<Span> Start = Text.spanOf(DeclarationAround(Site));
  if (!Start)
    return;
  Top = Text.startOfLine(commentsAbove(Text, Start->Begin).Begin);
  // The last #include may stand within braces, as in `extern "C" { ... }`.
  const unsigned After = Text.insertAfterIncludes("", *Top).Offset;
  IsAfterIncludes =
      After < *Top &&
      DeclarationAround(
          SM.getComposedLoc(SM.getFileID(Site), std::max(After, 1U) - 1))
          .isInvalid();
}

Edit Preamble::insertion(StringRef Lines) const {
  return IsAfterIncludes
             ? Text.insertAfterIncludes(Lines, *Top)
             : Text.replace({*Top, *Top},
                            Text.placed((Lines + "\n\n").str(), *Top));
}

void Preamble::addOnce(StringRef Mark, StringRef Code) {
  if (!Text[{0, Top.value_or(0)}].contains(Mark) &&
      !llvm::is_contained(Parts, Code))
    Parts.push_back(Code.str());
}

std::string Preamble::add(Version Wanted) {
  const bool IsCxx = AST.getLangOpts().CPlusPlus;
  if (Wanted == Version::AsBuilt)
    return "";
  if (IsCxx && Wanted == Version::Avx512)
    add(Version::Avx2);
  if (!IsCxx && Wanted != Version::Optimized) {
    const auto Library = AST.Idents.find("__GLIBC__");
    if (Library == AST.Idents.end() ||
        !Library->getValue()->hadMacroDefinition())
      addOnce("<limits.h>", "#include <limits.h>");
  }
  const Helper &Chosen = (IsCxx ? ForCxx : ForC)[static_cast<int>(Wanted) - 1];
  addOnce(Chosen.Code.split('\n').first, Chosen.Code);
  return Chosen.Name.str();
}

std::string Preamble::addIndependence() {
  addOnce(Independence.Code.split('\n').first, Independence.Code);
  return Independence.Name.str();
}

bool Preamble::forbidFusing(const Stmt *Code, bool ByOldGcc) {
  const Inlinable All = inlinableInto(Code);
  const unsigned From = insertion("").Offset;
  bool Multiplies = false, Adds = false, Subtracts = false, NeedsPragma = false;
  for (const Stmt *S : All.Parts) {
    const auto *Binary = dyn_cast<BinaryOperator>(S);
    if (!Binary || !Binary->getRHS()->getType()->hasFloatingRepresentation())
      continue;
    const BinaryOperatorKind Op =
        Binary->isCompoundAssignmentOp()
            ? BinaryOperator::getOpForCompoundAssignment(Binary->getOpcode())
            : Binary->getOpcode();
    if (Binary->getType()->isComplexType())
      return false;
    Multiplies |= Op == BO_Mul;
    Adds |= Op == BO_Add;
    Subtracts |= Op == BO_Sub;
    const FPOptions Mode = Binary->getFPFeaturesInEffect(AST.getLangOpts());
    if (Mode.allowFPContractAcrossStatement())
      return false;
    if (!BinaryOperator::isAdditiveOp(Op) ||
        !Mode.allowFPContractWithinStatement() ||
        !(isProduct(Binary->getLHS()) || isProduct(Binary->getRHS())))
      continue;
    // The pragma holds for the rest of the file, so a header cannot have it.
    const std::optional<Span> At = Text.spanOf(
        AST.getSourceManager().getExpansionLoc(Binary->getOperatorLoc()));
    if (!IsInMainFile || !At || At->Begin < From ||
        Binary->hasStoredFPFeatures())
      return false;
    NeedsPragma = true;
  }
  // Whatever it is told, GCC 12.2 fuses what looks like a complex product.
  if (ByOldGcc && Multiplies && Adds && Subtracts)
    return false;
  // The linker may inline a function of another unit, and its products too.
  const auto IsForeign = [&](const Stmt *S) {
    const auto *Call = dyn_cast<CallExpr>(S);
    const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
    return Call &&
           !(Callee &&
             (Callee->hasBody() || Callee->getBuiltinID() ||
              AST.getSourceManager().isInSystemHeader(Callee->getLocation())));
  };
  if (llvm::any_of(All.Parts, IsForeign))
    return false;
  if (!NeedsPragma)
    return true;
  // It would also reach a function that asks for FMA by itself.
  if (Text[{From, ~0U}].contains("fma"))
    return false;
  addOnce(NoFusing.Name, NoFusing.Code);
  return true;
}

void Preamble::writeTo(std::vector<Edit> &Edits) const {
  if (!Parts.empty())
    Edits.push_back(insertion(llvm::join(Parts, "\n\n")));
}

bool sumsInAnyOrder(const Stmt *Code, const ASTContext &AST) {
  bool HasPragma = false, HasFloats = false;
  for (const Stmt *S : inlinableInto(Code).Parts) {
    if (const auto *Hinted = dyn_cast<AttributedStmt>(S))
      for (const Attr *Each : Hinted->getAttrs())
        if (const auto *Hint = dyn_cast<LoopHintAttr>(Each))
          HasPragma |= Hint->getOption() <= LoopHintAttr::InterleaveCount &&
                       Hint->getState() != LoopHintAttr::AssumeSafety;
    const auto *Binary = dyn_cast<BinaryOperator>(S);
    HasFloats |= Binary && Binary->getType()->hasFloatingRepresentation();
    HasPragma |= isa<OMPExecutableDirective>(S) ||
                 (Binary && !AST.getLangOpts().AllowFPReassoc &&
                  Binary->getFPFeaturesInEffect(AST.getLangOpts())
                      .getAllowFPReassociate());
  }
  return HasPragma && HasFloats;
}

bool hasVersions(const Site &Loop) {
  const FunctionDecl &Function = *Loop.Function;
  if (Function.hasAttr<TargetAttr>() || Function.hasAttr<TargetClonesAttr>())
    return true;
  // An attribute may be empty for the compiler that parses the file here, and
  // a lambda is run where its name is used.
  const auto *Named =
      dyn_cast_or_null<FunctionDecl>(Function.getNonClosureContext());
  const SourceManager &SM = Function.getASTContext().getSourceManager();
  const SourceText Text(Function.getASTContext(), *Loop.Node);
  if (const auto Name =
          Text.spanOf(SM.getExpansionLoc(Function.getLocation()))) {
    const StringRef Ahead = Text[{0, Name->Begin}];
    const StringRef Head = Ahead.substr(Ahead.find_last_of(";}#") + 1);
    if (Ahead.contains("#pragma GCC target") || Head.contains("((optimize(") ||
        llvm::any_of(ForC,
                     [&](const Helper &H) { return Head.contains(H.Name); }))
      return true;
  }
  bool IsRun = false;
  forEachStmt(Named ? Named->getBody() : nullptr, [&](const Stmt *S) {
    const auto *Call = dyn_cast<CallExpr>(S);
    const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
    if (!Callee || Call->getNumArgs() == 0 ||
        llvm::none_of(ForCxx, [&](const Helper &H) {
          return Callee->getNameAsString() == H.Name;
        }))
      return;
    const CXXRecordDecl *Closure =
        Call->getArg(0)->getType()->getAsCXXRecordDecl();
    IsRun |= Closure && Closure->Encloses(&Function);
  });
  return IsRun;
}

} // namespace tma::analysis
