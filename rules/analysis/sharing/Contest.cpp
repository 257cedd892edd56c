#include "rules/analysis/sharing/Contest.h"

#include "profiler/profile/UserCode.h"
#include "rules/advice/Locations.h"
#include "rules/analysis/effects/Syntax.h"
#include "rules/analysis/sharing/Calls.h"
#include "rules/analysis/sharing/Spot.h"

#include "clang/AST/StmtOpenMP.h"
#include "clang/Lex/Lexer.h"

using namespace clang;

namespace tma::analysis::sharing {
namespace {

// Threads that work on neighbouring blocks meet at the edges, and no more.
constexpr double MinContention = 0.1;
// A line takes as long to change hands as some hundred accesses do.
constexpr double MinShareOfAccesses = 0.002;
constexpr size_t MaxThreadsNamed = 4;

using LineAndColumn = std::pair<unsigned, unsigned>;

/// A stretch of a file, in the profile's terms.
struct Extent {
  Extent(SourceRange Range, const SourceManager &SM)
      : Begin(positionOf(Range.getBegin(), SM)),
        End(endOf(Range.getEnd(), SM)) {}

  bool hasLine(const SourcePosition &At) const {
    return At.File == Begin.File && Begin.Line <= At.Line &&
           At.Line <= End.Line;
  }
  bool contains(const SourcePosition &At) const {
    const LineAndColumn Point{At.Line, At.Column};
    return hasLine(At) && (At.Column == 0 ||
                           (LineAndColumn(Begin.Line, Begin.Column) <= Point &&
                            Point <= LineAndColumn(End.Line, End.Column)));
  }

  SourcePosition Begin, End;
};

/// An expression that may be behind an instruction.
struct Candidate {
  Extent Text;
  const Expr *Object;
  bool IsPointer;
  bool Writes;
  const FunctionDecl *Function;
};

/// Whether a function may give another thread the address of its variable.
bool isLent(const VarDecl &Var, const FunctionDecl &Function) {
  bool Found = false;
  forEachStmt(Function.getBody(), [&](const Stmt *S) {
    const auto *Address = dyn_cast<UnaryOperator>(S);
    if ((Address && Address->getOpcode() == UO_AddrOf) ||
        calleeName(S) == "ref")
      Found |= countUses(&Var, S) != 0 && !Var.getType()->isPointerType() &&
               variableOf(usesIn(S).front()) == &Var;
    if (const auto *Lambda = dyn_cast<LambdaExpr>(S))
      for (const LambdaCapture &C : Lambda->captures())
        Found |= C.getCaptureKind() == LCK_ByRef && C.getCapturedVar() == &Var;
  });
  return Found;
}

/// Whether it lies in a variable that each thread has for itself.
bool isPrivate(const Expr *Object, const Spot &At) {
  Object = bare(Object);
  if (const auto *Address = dyn_cast<UnaryOperator>(Object);
      Address && Address->getOpcode() == UO_AddrOf)
    return isPrivate(Address->getSubExpr(), At);
  if (const auto *Member = dyn_cast<MemberExpr>(Object))
    return !Member->isArrow() && isa<FieldDecl>(Member->getMemberDecl()) &&
           !Member->getMemberDecl()->getType()->isReferenceType() &&
           isPrivate(Member->getBase(), At);
  if (const auto *Element = dyn_cast<ArraySubscriptExpr>(Object))
    return bare(Element->getBase())->getType()->isArrayType() &&
           isPrivate(Element->getBase(), At);
  const auto *Use = dyn_cast<DeclRefExpr>(Object);
  const VarDecl *Var = Use ? variableOf(Use) : nullptr;
  if (!Var)
    return Use || !(Object->isGLValue() || Object->getType()->isPointerType());
  if (Var->getTLSKind() != VarDecl::TLS_None)
    return true;
  if (!Var->hasLocalStorage() || Var->getType()->isReferenceType())
    return false;
  const SourceManager &SM = Var->getASTContext().getSourceManager();
  for (const Stmt *Outer : llvm::reverse(At.Around))
    if (const auto *Region = dyn_cast<OMPExecutableDirective>(Outer);
        Region && isOpenMPParallelDirective(Region->getDirectiveKind()))
      return isWithin(Var->getLocation(), Region->getRawStmt(), SM);
  return Var->getParentFunctionOrMethod() == At.Function
             ? !isLent(*Var, *At.Function)
             : !Use->refersToEnclosingVariableOrCapture();
}

class Candidates {
public:
  /// Keeps those on the lines of \p Wanted.
  Candidates(const ASTContext &AST, std::vector<SourcePosition> Wanted)
      : SM(AST.getSourceManager()), Wanted(std::move(Wanted)) {}

  void consider(const Spot &At) {
    const auto *E = dyn_cast<Expr>(At.Node);
    if (!E || !At.Function || E->getBeginLoc().isInvalid())
      return;
    if (const Expr *Target = assignmentTarget(E))
      add(At, Target, /*IsPointer=*/false, /*Writes=*/true);
    if (const auto *Atomic = dyn_cast<AtomicExpr>(E))
      add(At, Atomic->getPtr(), /*IsPointer=*/true, /*Writes=*/true);
    if (const auto *Load = dyn_cast<ImplicitCastExpr>(E);
        Load && Load->getCastKind() == CK_LValueToRValue)
      add(At, Load->getSubExpr(), /*IsPointer=*/false, /*Writes=*/false);
    if (const std::optional<Invocation> Call = invocationAt(*E))
      if (Call->Callee && !Call->Entry && !isAccessor(*E))
        for (const Expr *Each : llvm::concat<const Expr *const>(
                 llvm::ArrayRef(Call->Object), Call->Arguments))
          if (Each)
            argument(At, *Each);
  }

  /// The smallest that holds the position, else the nearest on its line.
  const Candidate *at(const SourcePosition &Where, bool Writes) const {
    const auto Misfit = [&](const Candidate &C) {
      const int Length = int(C.Text.End.Line - C.Text.Begin.Line) * 1000 +
                         int(C.Text.End.Column - C.Text.Begin.Column);
      const bool Holds = C.Text.contains(Where);
      return std::tuple(
          !Holds, C.Writes != Writes,
          Holds ? Length : std::abs(int(C.Text.Begin.Column - Where.Column)));
    };
    const Candidate *Best = nullptr;
    for (const Candidate &C : All)
      if (C.Text.hasLine(Where) && (C.Writes || !Writes) &&
          (!Best || Misfit(C) < Misfit(*Best)))
        Best = &C;
    return Best;
  }

private:
  void argument(const Spot &At, const Expr &Value) {
    const bool IsPointer = Value.getType()->isPointerType();
    const QualType Used =
        IsPointer ? Value.getType()->getPointeeType() : Value.getType();
    if (IsPointer || Value.isLValue())
      add(At, &Value, IsPointer, !Used.isConstQualified());
  }

  void add(const Spot &At, const Expr *Object, bool IsPointer, bool Writes) {
    const bool IsPointerValue = IsPointer &&
                                bare(Object)->getType()->isPointerType() &&
                                !isa<UnaryOperator>(bare(Object));
    const Extent Text(At.Node->getSourceRange(), SM);
    if (llvm::any_of(Wanted, [&](const auto &P) { return Text.hasLine(P); }) &&
        (IsPointerValue || !isPrivate(Object, At)))
      All.push_back({Text, bare(Object), IsPointer, Writes, At.Function});
  }

  const SourceManager &SM;
  const std::vector<SourcePosition> Wanted;
  std::vector<Candidate> All;
};

/// The user's frames behind a use, innermost first.
std::vector<SourcePosition> positionsOf(const LineUse &Use, const Profile &P) {
  std::vector<SourcePosition> Found;
  for (const CodeAddress Code :
       llvm::concat<const CodeAddress>(llvm::ArrayRef(Use.Code), Use.Callers))
    if (const Instruction *I = P.instructionAt(Code))
      for (const Frame &At : I->Frames)
        if (At.File != NoIndex && At.Line != 0 &&
            !isSystemPath(P.Files[At.File].Path))
          Found.push_back({P.Files[At.File].Path, At.Line, At.Column});
  return Found;
}

/// Whether the site is the innermost hot one around it.
bool isIn(const LineUse &Use, const Site &Hot, const UnitContext &Unit) {
  const SourceManager &SM = Unit.AST.getSourceManager();
  for (const SourcePosition &At : positionsOf(Use, Unit.Recorded)) {
    const Stmt *Innermost = nullptr;
    for (const auto &Each : Unit.Sites)
      if (Each->Measured.Share >= Unit.Opts.MinShare &&
          Extent(Each->Node->getSourceRange(), SM).contains(At) &&
          (!Innermost || isWithin(Each->Node->getBeginLoc(), Innermost, SM)))
        Innermost = Each->Node;
    if (Innermost)
      return Innermost->getSourceRange() == Hot.Node->getSourceRange();
  }
  return false;
}

/// The accesses with which the site contends for a line: for other bytes than
/// its rivals, and for the same.
std::pair<uint64_t, uint64_t> stakeIn(const SharedLine &Line, const Site &Hot,
                                      const UnitContext &Unit) {
  uint64_t False = 0, True = 0;
  for (const LineUse &Use : Line.Uses) {
    const auto Rate = Unit.Recorded.Shared.Contenders.find(Use.Code);
    if (Rate == Unit.Recorded.Shared.Contenders.end() || !isIn(Use, Hot, Unit))
      continue;
    if (Rate->second.False >= MinContention)
      False += Use.Accesses - std::min(Use.Accesses, Use.TrueAccesses);
    if (Rate->second.True >= MinContention)
      True += Use.TrueAccesses;
  }
  return {False, True};
}

double tracedAccessesOf(const Profile &P) {
  uint64_t Total = 0;
  for (const Module &M : P.Modules)
    for (const Instruction &I : llvm::make_second_range(M.Instructions))
      Total += I.Traced * I.Accesses.size();
  return double(Total);
}

bool moves(const LineUse &Use, const Profile &P) {
  const Instruction *I = P.instructionAt(Use.Code);
  return I && llvm::any_of(I->Accesses, [](const AccessPattern &A) {
           return A.Kind != AccessPattern::Shape::Fixed;
         });
}

/// Other threads may fight over the same line at another time.
void dropBystanders(std::vector<Party> &Parties) {
  std::set<uint32_t> Own;
  for (const Party &P : Parties)
    for (const uint32_t Thread : llvm::make_first_range(P.Threads))
      if (P.IsInSite)
        Own.insert(Thread);
  const auto IsOther = [&](const Party &P) {
    return llvm::none_of(llvm::make_first_range(P.Threads),
                         [&](uint32_t Thread) { return Own.contains(Thread); });
  };
  const bool FightsItself = llvm::any_of(Parties, [](const Party &P) {
    return P.IsInSite && P.Writes && P.Threads.size() > 1;
  });
  const bool HasLoneWriter = llvm::any_of(Parties, [](const Party &P) {
    return P.Writes && P.Threads.size() == 1;
  });
  std::erase_if(Parties, [&](const Party &P) {
    return IsOther(P) && (FightsItself ||
                          (HasLoneWriter && P.Writes && P.Threads.size() > 1));
  });
}

std::vector<Party> partiesOn(const SharedLine &Line, const Site &Hot,
                             const UnitContext &Unit) {
  std::vector<SourcePosition> Wanted;
  for (const LineUse &Use : Line.Uses)
    llvm::append_range(Wanted, positionsOf(Use, Unit.Recorded));
  Candidates Known(Unit.AST, std::move(Wanted));
  walk(*Unit.AST.getTranslationUnitDecl(),
       [&](const Spot &At) { Known.consider(At); });
  std::vector<Party> Parties;
  for (const LineUse &Use : Line.Uses) {
    const std::vector<SourcePosition> Frames = positionsOf(Use, Unit.Recorded);
    if (Frames.empty())
      continue;
    Party New{.Where = Frames.front()};
    const bool Writes = Use.Written != 0;
    for (const SourcePosition &At : Frames)
      if (const Candidate *C = Known.at(At, Writes)) {
        New = {At, C->Object, C->IsPointer, C->Function};
        break;
      }
    auto Same = llvm::find_if(Parties, [&](const Party &Old) {
      return Old.Writes == Writes && Old.Object == New.Object &&
             (New.Object || Old.Where == New.Where);
    });
    Party &P = Same == Parties.end() ? Parties.emplace_back(New) : *Same;
    P.Threads[Use.Thread] |= Writes ? Use.Written : Use.Read;
    P.Writes = Writes;
    P.IsInSite |= isIn(Use, Hot, Unit);
    P.Moves |= moves(Use, Unit.Recorded);
    P.Accesses += Use.Accesses;
    P.TrueAccesses += Use.TrueAccesses;
  }
  std::ranges::stable_sort(Parties, std::greater(), [](const Party &P) {
    return std::tuple(P.Writes, P.IsInSite, P.Accesses);
  });
  // The load of an update is no party of its own.
  const std::vector<Party> Before = Parties;
  std::erase_if(Parties, [&](const Party &Reader) {
    return !Reader.Writes && llvm::any_of(Before, [&](const Party &Writer) {
      return Writer.Writes &&
             (Writer.Threads == Reader.Threads ||
              (Reader.Object && Writer.Object == Reader.Object));
    });
  });
  dropBystanders(Parties);
  return Parties;
}

std::string describe(ByteMask Bytes) {
  const unsigned First = llvm::countr_zero(Bytes);
  const unsigned Last = CacheLineBytes - 1 - llvm::countl_zero(Bytes);
  return First == Last ? llvm::utostr(First)
                       : llvm::formatv("{0}-{1}", First, Last).str();
}

} // namespace

std::optional<Contest> contestIn(const Site &Hot, const UnitContext &Unit) {
  Contest Result;
  uint64_t Most = 0, Total = 0;
  for (const SharedLine &Line : Unit.Recorded.Shared.Lines) {
    const auto [False, True] = stakeIn(Line, Hot, Unit);
    Total += False + True;
    if (False + True > Most) {
      Most = False + True;
      // Readers beside a truly shared counter can still be spared.
      Result = {.Line = &Line, .IsTrue = True > 2 * False};
    }
  }
  if (!Result.Line || double(Total) < MinShareOfAccesses * Hot.Measured.Share *
                                          tracedAccessesOf(Unit.Recorded))
    return std::nullopt;
  Result.Parties = partiesOn(*Result.Line, Hot, Unit);
  return Result;
}

Note describe(const Party &P, const SharedLine &Line, const ASTContext &AST) {
  std::vector<std::string> Threads, Bytes;
  for (const auto &[Thread, Mask] : P.Threads) {
    if (Threads.size() == MaxThreadsNamed) {
      Threads.push_back(llvm::utostr(P.Threads.size() - MaxThreadsNamed) +
                        " more");
      break;
    }
    Threads.push_back(llvm::utostr(Thread) +
                      (Thread == Line.Process ? " (main)" : ""));
    if (!llvm::is_contained(Bytes, describe(Mask)))
      Bytes.push_back(describe(Mask));
  }
  const bool IsOne = Threads.size() == 1;
  const std::string What =
      !P.Object ? ""
                : (P.IsPointer ? " through " : " ") + quoted(*P.Object, AST);
  std::string Message = llvm::formatv(
      "thread{0} {1} {2}{3}{4}: bytes {5} of the line", IsOne ? "" : "s",
      listOf(Threads), P.Writes ? "write" : "read", IsOne ? "s" : "", What,
      listOf(Bytes));
  return P.Object && P.Object->getBeginLoc().isValid()
             ? noteAt(P.Object->getSourceRange(), std::move(Message), AST)
             : Note{P.Where, 0, std::move(Message)};
}

std::string listOf(llvm::ArrayRef<std::string> Words) {
  return Words.size() == 1
             ? Words.front()
             : llvm::join(Words.drop_back(), ", ") + " and " + Words.back();
}

std::string quoted(const Expr &E, const ASTContext &AST) {
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  PrintingPolicy Policy = AST.getPrintingPolicy();
  Policy.SuppressImplicitBase = true;
  E.printPretty(OS, nullptr, Policy);
  return "'" + Text + "'";
}

} // namespace tma::analysis::sharing
