#include "rules/analysis/vectors/Cure.h"

#include "rules/advice/Locations.h"
#include "rules/analysis/rewrite/Headers.h"
#include "rules/analysis/vectors/Apart.h"
#include "rules/analysis/vectors/Bounds.h"
#include "rules/analysis/vectors/Callees.h"
#include "rules/analysis/vectors/Fission.h"
#include "rules/analysis/vectors/Kernel.h"
#include "rules/analysis/vectors/Pieces.h"

#include "clang/AST/Attr.h"
#include "clang/AST/StmtOpenMP.h"

using namespace clang;
using llvm::Error;
using llvm::StringRef;

namespace tma::analysis {
namespace {

/// Whether a C function can have clones, with no other change.
bool takesAttribute(const FunctionDecl &Function) {
  const SourceManager &SM = Function.getASTContext().getSourceManager();
  bool Can = !Function.isMain() && !Function.isInlined() &&
             !Function.isVariadic() &&
             // Clang takes clones with hardly any other attribute.
             llvm::all_of(Function.attrs(), std::mem_fn(&Attr::isImplicit));
  forEachStmt(*Function.getTranslationUnitDecl(), [&](const Stmt *S) {
    const auto *Use = dyn_cast<DeclRefExpr>(S);
    Can &= !(Use && declaresSameEntity(Use->getDecl(), &Function) &&
             SM.isBeforeInTranslationUnit(Use->getLocation(),
                                          Function.getLocation())) &&
           !(isa<OMPExecutableDirective>(S) &&
             isWithin(S->getBeginLoc(), Function.getBody(), SM));
  });
  return Can;
}

/// A pragma would also vouch for memory that the iterations reuse, such as an
/// array that the body or a callee declares, or a variable in a closure.
bool hasScratchMemory(const LoopNest &Nest, const Node &Loop) {
  if (Nest.AST.getLangOpts().CPlusPlus &&
      !llvm::all_of(assignedIn(Loop.Source), [&](const VarDecl *Var) {
        return Nest.isDeclaredInside(Var);
      }))
    return true;
  for (const Node &N : Nest.nodes())
    for (const auto &[E, Seen] : N.Does.Evaluated)
      if (const Place &At = Seen.Gives.Target;
          N.isWithin(Loop) && At.Root == Place::Private && !At.Steps.empty())
        return true;
  return llvm::any_of(inlinableInto(Loop.Source).Parts, [](const Stmt *S) {
    const auto *Declaration = dyn_cast<DeclStmt>(S);
    return Declaration && llvm::any_of(Declaration->decls(), [](const Decl *D) {
             const auto *Var = dyn_cast<VarDecl>(D);
             return Var && !Var->getType()->isScalarType() &&
                    !Var->getType()->isReferenceType();
           });
  });
}

class Curer {
public:
  Curer(const LoopNest &Nest, const Stmt &Loop, const Recipe &Chosen)
      : Nest(Nest), Loop(Nest.find(&Loop)), Chosen(Chosen), Edit(Nest),
        Text(Edit.Text), Top(Nest.Where, Text) {}

  llvm::Expected<Cure> run() {
    if (Error Refused = Chosen.Depth == Recipe::AsWritten ? keep()
                        : Chosen.Depth == Recipe::Bounded ? bound()
                                                          : rewrite())
      return Refused;
    if (Error Refused = write())
      return Refused;
    describe();
    // What goes to one place must get there in its order.
    std::vector<tma::Edit> &Edits = Edit.Result.Edits;
    std::ranges::stable_sort(Edits, {}, &tma::Edit::Offset);
    for (size_t At = Edits.size() - 1; At > 0; --At)
      if (Edits[At - 1].Offset == Edits[At].Offset &&
          Edits[At - 1].Length == 0) {
        Edits[At].Text.insert(0, Edits[At - 1].Text);
        Edits.erase(Edits.begin() + static_cast<ptrdiff_t>(At - 1));
      }
    Result.Made = Edit.Result;
    return Result;
  }

private:
  const FunctionDecl &function() const { return *Nest.Where.Function; }
  bool isCxx() const { return Nest.AST.getLangOpts().CPlusPlus; }
  Error refuse(const llvm::Twine &Why) const {
    return Nest.refuse(Edit.Root.Source, Why);
  }

  Error keep() {
    if (!isCxx() && takesAttribute(function()))
      return Error::success();
    const std::optional<Span> Whole =
        Nest.Where.isLoop() ? Text.statement(Edit.Root.Source)
                            : Text.spanOf(Edit.Root.Source->getSourceRange());
    if (!Whole || Edit.Root.Source->getBeginLoc().isMacroID())
      return refuseMacro(Nest, Edit.Root.Source);
    // A pragma within the loops moves with them.
    for (const StringRef Line : llvm::split(Text[*Whole], '\n'))
      if ((Line.ltrim().starts_with("#") &&
           (!Line.contains("pragma") || Line.contains("omp"))) ||
          Line.rtrim().ends_with("\\") || Line.contains("R\""))
        return refuse("the loops contain a preprocessor directive");
    Error Refused = Edit.checkText(Span{Whole->Begin, Whole->Begin});
    Edit.Whole = *Whole;
    Code = Text.code(*Whole);
    return Refused;
  }

  Error bound() {
    if (Error Refused = Edit.checkText())
      return Refused;
    const std::optional<HoistedBound> Found = hoistBound(Nest, Text);
    if (!Found)
      return refuse("nothing in this loop can move out of it");
    Locals = {Found->Value};
    Code = Text.code(Edit.Whole, Found->Changes);
    Result.Causes = {
        noteAt(Found->Call->getSourceRange(),
               "this is computed again in each iteration, since for all the "
               "compiler knows a store changes it",
               Nest.AST)};
    return Error::success();
  }

  Error rewrite() {
    if (!Loop || !Loop->Loop || !Edit.Root.Loop)
      return refuse(
          "this is not a 'for' loop that counts between fixed bounds");
    if (Error Refused = Edit.checkText())
      return Refused;
    const bool IsApart = Chosen.Depth != Recipe::Hoisted;
    if (Error Refused = keepApart(Edit, IsApart))
      return Refused;
    // Pointers that gain nothing as parameters stay as they are.
    NestEdit Trial(Nest);
    Trial.Whole = Edit.Whole;
    Trial.Needs = Edit.Needs;
    Hoisted.emplace(Edit, IsApart && Hoisting(Trial, IsApart).restricts());
    Locals = Hoisted->Locals;
    size_t Aliases = 0;
    for (const auto &[Seen, Kind] : Hoisted->Causes)
      if (isWithinLoop(Seen)) {
        Result.Causes.push_back(Seen);
        ++(Kind <= Hoisting::Accumulation ? Aliases : Result.Reach.first);
        Result.HelpsScalarCode |=
            Kind == Hoisting::Accumulation || Kind == Hoisting::RepeatedCall;
      }
    if (Chosen.Depth == Recipe::Split) {
      llvm::Expected<Fission> Halves = splitAroundSerialPart(Edit, *Hoisted);
      if (!Halves)
        return Halves.takeError();
      Code = Halves->Code;
      addCause(Halves->Serial->Source,
               "this must see the iterations in turn, which holds back the "
               "rest of the loop",
               "split the loop around its serial part");
      return Error::success();
    }
    const bool IsTold = splitLoop();
    Result.Reach.second = IsTold ? SIZE_MAX : Aliases;
    if (Deeds.empty() && Hoisted->Locals.empty() && Hoisted->Changes.empty())
      return refuse("nothing in this loop can move out of it");
    return Error::success();
  }

  bool isWithinLoop(const Note &Seen) const {
    const SourceManager &SM = Nest.AST.getSourceManager();
    return positionOf(Loop->Source->getBeginLoc(), SM).Line <=
               Seen.Where.Line &&
           Seen.Where.Line <= endOf(Loop->Source->getEndLoc(), SM).Line;
  }

  void addCause(const Stmt *At, StringRef Message, std::string Deed) {
    Result.Causes.push_back(
        noteAt(At->getSourceRange(), Message.str(), Nest.AST));
    Deeds.push_back(std::move(Deed));
    ++Result.Reach.first;
  }

  /// Such as a weight, or a sum, in a short loop within the hot one.
  void noteRepeatedAccess() {
    for (const Access *A : accessesIn(Nest, *Loop))
      if (A->Where.varies() && Hoisted->restricts(A->Where) &&
          llvm::any_of(
              llvm::drop_begin(A->When.Loops, Loop->When.Loops.size()),
              [&](const CountedLoop *L) { return !moves(A->Where, *L); }))
        return Result.Causes.push_back(noteAt(
            A->Source->getSourceRange(),
            "this cannot stay in a register, since for all the compiler knows "
            "the arrays overlap",
            Nest.AST));
  }

  /// Sets Code. Returns whether the compiler now knows all stores to be apart.
  bool splitLoop() {
    Pieces Parts(Edit, *Loop, *Hoisted);
    if (const Expr *Test = Parts.unswitch())
      addCause(Test, "this is tested in each iteration, with the same outcome",
               "move the test out");
    bool IsTold = Hoisted->restricts() &&
                  llvm::all_of(accessesIn(Nest, *Loop), [&](const Access *A) {
                    return !A->Writes || !A->Where.varies() ||
                           A->Where.storageDepth() == 0 ||
                           Hoisted->restricts(A->Where);
                  });
    if (IsTold && Result.Causes.empty())
      noteRepeatedAccess();
    if (Chosen.Depth == Recipe::Apart && Chosen.MayMark &&
        !hasScratchMemory(Nest, *Loop)) {
      const Preconditions Before = Edit.Needs;
      const Lanes Side = lanesOf(Nest, *Loop, Edit.Needs);
      const bool HasPairs = !Edit.Apart->Pairs.empty();
      if (Side.AreIndependent && !Side.Rounds && !Side.RewritesMemory &&
          (Side.Doubtful || (!IsTold && HasPairs)) &&
          (!Side.Pivot || Parts.splitAt(*Side.Pivot)) && Top.top()) {
        if (Parts.takesPragma()) {
          Parts.mark(Top.addIndependence());
          IsTold = true;
        }
        if (Side.Pivot)
          addCause(Side.Doubtful->Source,
                   "one iteration writes what all of them read here",
                   "split the loop at that iteration");
        else if (IsTold && Side.Doubtful)
          addCause(Side.Doubtful->Source,
                   "the compiler cannot tell that no other iteration writes "
                   "this element",
                   "mark the iterations as independent");
        else if (IsTold)
          Deeds.emplace_back("mark the iterations as independent");
      } else {
        Edit.Needs = Before;
      }
    }
    const std::string Loops = Parts.code();
    if (Loop == &Edit.Root && !Loops.empty()) {
      Code = Loops;
      return IsTold;
    }
    Touchups Changes = Hoisted->Changes;
    if (!Loops.empty()) {
      const Span Old = *Text.statement(Loop->Source);
      replace(Changes,
              Loop->Parent->Loop->Body == Loop->Source
                  ? Text.replaceWithBlock(Old, Loops)
                  : Text.replace(Old, Text.placed(Parts.declares()
                                                      ? Text.block("", Loops)
                                                      : Loops,
                                                  Old.Begin)));
    }
    Code = Text.code(Edit.Whole, Changes);
    return IsTold;
  }

  Error write() {
    std::optional<Guard> Test;
    if (Hoisted) {
      Edit.HasFallback = needsFallback(Edit);
      llvm::Expected<Guard> Written = Edit.guard();
      if (!Written)
        return Written.takeError();
      Test.emplace(*Written);
    }
    const bool Restricts = Hoisted && Hoisted->restricts();
    const bool HasVersion = Chosen.For != Version::AsBuilt;
    const bool MarksFunction =
        !isCxx() && HasVersion && !Restricts && takesAttribute(function());
    const SourceManager &SM = Nest.AST.getSourceManager();
    const std::optional<Span> Head =
        Text.spanOf(SM.getExpansionLoc(function().getBeginLoc()));
    if ((HasVersion || Restricts) && (!Top.top() || !Head))
      return refuse("the function starts in another file");
    const Stmt *Recompiled =
        MarksFunction ? function().getBody() : Edit.Root.Source;
    if ((HasVersion && sumsInAnyOrder(Recompiled, Nest.AST)) ||
        (Chosen.For == Version::Avx512 &&
         !Top.forbidFusing(Recompiled, Chosen.ByOldGcc)))
      return refuse("wider vectors could round differently");
    const std::string Runner = Top.add(Chosen.For);
    std::vector<tma::Edit> &Edits = Edit.Result.Edits;
    Top.writeTo(Edits);
    if (MarksFunction)
      Edits.push_back(Text.replace({Head->Begin, Head->Begin},
                                   Text.placed(Runner + "\n", 0)));
    if (Code.empty())
      return Error::success();

    Result.Rewrites = &Nest.Where;
    Kernel Own(Nest.Where, Nest.Vars, Text, Code, Locals);
    bool NeedsScope = !Locals.empty();
    if (MarksFunction || !(HasVersion || Restricts)) {
      NeedsScope |= Loop == &Edit.Root;
      if (Error Refused = Own.inPlace().moveInto(Code))
        return Refused;
    } else if (isCxx()) {
      if (Error Refused = Own.asLambda(Runner).moveInto(Code))
        return Refused;
    } else {
      Kernel::Outlined New;
      if (Error Refused = Own.asFunction(Runner).moveInto(New))
        return Refused;
      Code = New.Call;
      NeedsScope = false;
      const unsigned At = *Top.top();
      Edits.push_back(
          Text.replace({At, At}, Text.placed(New.Definition + "\n\n", At)));
      if (!Edit.HasFallback)
        removeUnused(New.Moved);
    }

    if (Test && !Test->isEmpty())
      Code = Test->around(Code, Edit.HasFallback ? Text.code(Edit.Whole) : "");
    else if (NeedsScope)
      Code = Text.block("", Code);
    if (Nest.Where.isLoop())
      Edit.replaceNest(Code, /*IsOneStatement=*/true);
    else
      Edits.push_back(
          Text.replace(Edit.Whole, Text.placed(Code, Edit.Whole.Begin)));
    return Error::success();
  }

  void removeUnused(llvm::ArrayRef<const VarDecl *> Moved) {
    const Stmt *Body = function().getBody();
    forEachStmt(Body, [&](const Stmt *S) {
      if (const auto *Declaration = dyn_cast<DeclStmt>(S))
        llvm::append_range(
            Edit.Result.Edits, Text.remove(*Declaration, [&](const Decl *D) {
              const auto *Var = dyn_cast<VarDecl>(D);
              return llvm::is_contained(Moved, D) &&
                     countUses(D, Body) == countUses(D, Edit.Root.Source) &&
                     !(Var->hasInit() &&
                       Var->getInit()->HasSideEffects(Nest.AST));
            }));
    });
  }

  void describe() {
    Fix &Made = Edit.Result;
    std::vector<std::string> Steps;
    if (llvm::any_of(Locals, [](const Local &Each) {
          return !Each.IsRestrict && Each.Name != Each.Init;
        }))
      Steps.emplace_back("keep what it reuses in locals");
    else if (Hoisted && !Hoisted->Changes.empty() && !Hoisted->restricts())
      Steps.emplace_back("compute its indices in 64 bits");
    if (Hoisted && Hoisted->restricts())
      Steps.emplace_back("pass its arrays as 'restrict' pointers");
    llvm::append_range(Steps, Deeds);
    static constexpr StringRef Builds[] = {
        "", "have GCC vectorise it as at -O3", "give it a version for AVX2",
        "give it versions for AVX-512 and AVX2"};
    if (Chosen.For != Version::AsBuilt)
      Steps.push_back(Builds[static_cast<int>(Chosen.For)].str());
    Made.Title = Steps.size() == 1 ? Steps.front()
                                   : llvm::join(llvm::drop_end(Steps), ", ") +
                                         " and " + Steps.back();

    const auto MayFuse = [](const Stmt *S) {
      const auto *Binary = dyn_cast<BinaryOperator>(S);
      return Binary &&
             Binary->getRHS()->getType()->hasFloatingRepresentation() &&
             llvm::is_contained({BO_Mul, BO_MulAssign}, Binary->getOpcode());
    };
    const Stmt *Recompiled = isCxx() ? Edit.Root.Source : function().getBody();
    if (Nest.FusesFreely &&
        !llvm::is_contained(Made.Assumptions, "fp-contraction") &&
        llvm::any_of(inlinableInto(Recompiled).Parts, MayFuse)) {
      Made.Level = Safety::Assumed;
      Made.Assumptions.emplace_back("fp-contraction");
      Made.Justification += std::string(Hoisted ? "; " : "") +
                            "GCC may fuse other multiplications and additions "
                            "than before; -ffp-contract=off rules that out";
    } else if (Made.Level == Safety::Proven) {
      Made.Justification =
          Chosen.Depth != Recipe::AsWritten
              ? "no store reaches what has moved, and each result is "
                "computed as before"
              : "the code is the same, and no version fuses operations";
    }
  }

  const LoopNest &Nest;
  const Node *Loop;
  const Recipe &Chosen;
  NestEdit Edit;
  SourceText &Text;
  Preamble Top;
  std::optional<Hoisting> Hoisted;
  std::vector<Local> Locals;
  /// The new text of the root; empty if it is not touched.
  std::string Code;
  std::vector<std::string> Deeds;
  Cure Result;
};

} // namespace

llvm::Expected<Cure> cure(const LoopNest &Nest, const Stmt &Loop,
                          const Recipe &Chosen) {
  return Curer(Nest, Loop, Chosen).run();
}

} // namespace tma::analysis
