#include "rules/analysis/chains/Rearrange.h"

#include "rules/advice/Locations.h"
#include "rules/analysis/effects/Syntax.h"
#include "rules/analysis/rewrite/Comments.h"

using namespace clang;
using namespace tma::analysis;
using llvm::StringRef;

namespace tma::chains {
namespace {

/// Whether it would be unclear to whom an `else` in it or after it belongs.
bool endsInIf(const Stmt *S) {
  if (isa<IfStmt>(S))
    return true;
  if (isa<Expr, CompoundStmt, DoStmt, DeclStmt, ReturnStmt>(S) ||
      S->children().empty())
    return false;
  return endsInIf(llvm::to_vector(S->children()).back());
}

/// Each `?:` converts its two sides, so mixed types convert in an order.
bool haveOneType(const Chain &Tests, const ASTContext &AST) {
  const auto TypeOf = [&](const Stmt *Arm) {
    const QualType Type = cast<Expr>(Arm)->IgnoreImpCasts()->getType();
    return AST
        .getCanonicalType(Type->isArrayType() ? AST.getArrayDecayedType(Type)
                                              : Type)
        .getUnqualifiedType();
  };
  return TypeOf(Tests.Otherwise)->isScalarType() &&
         llvm::all_of(Tests.Links, [&](const Link &Each) {
           return TypeOf(Each.Arm) == TypeOf(Tests.Otherwise);
         });
}

class Rearranger {
public:
  Rearranger(const Chain &Tests, const Arrangement &New, const ASTContext &AST)
      : Tests(Tests), New(New), AST(AST), Text(AST, Tests.range().getBegin()) {}

  std::variant<std::vector<Edit>, Note> run() {
    const Span All = written({Tests.range().getBegin(),
                              Tests.Links.back().IsInverted && !Tests.Otherwise
                                  ? Tests.Following->getEndLoc()
                                  : Tests.range().getEnd()});
    for (const StringRef Line : llvm::split(Text[All], '\n'))
      if (Line.ltrim().starts_with("#") || Line.rtrim().ends_with("\\"))
        refuse(Tests.range(), "there is a directive among the tests");
    // One statement must stay one, as it may be the body of another.
    const bool IsRow =
        llvm::any_of(llvm::drop_end(Tests.Links), [](const Link &Each) {
          return Each.If && !Each.If->getElse();
        });
    const Link &First = Tests.Links[New.Links.front()];
    if (!New.Prologue.empty() && IsRow) {
      const unsigned If = written(First.If->getIfLoc()).Begin;
      Changes[{If, If}] = New.Prologue + newLineAt(All.Begin);
    } else if (!New.Prologue.empty()) {
      surround(*First.Condition, New.Prologue + " ", "");
    }
    if (New.HintsFirst)
      surround(*Tests.Links[New.Links.front()].Condition, "__builtin_expect(",
               ", 1)");
    for (const auto &[Index, Bound] : New.Bounds)
      narrow(*Tests.Links[Index].Condition, *Bound);
    for (const Shortcut &Each : New.Shortcuts)
      if (Each.Instead.empty())
        surround(*Each.Around, Each.Before, Each.After);
      else
        Changes[written(Each.Around->getSourceRange())] = Each.Instead;
    if (Tests.Links.back().IsInverted)
      invert(Tests.Links.back());
    if (!Obstacle && llvm::is_sorted(New.Links))
      for (const auto &[Where, Added] : Changes)
        Edits.push_back(Text.replace(Where, Added));
    else if (!Obstacle)
      Tests.Kind == Chain::Form::Ifs ? moveStatements() : moveExpressions();
    if (Obstacle)
      return *Obstacle;
    return Edits;
  }

private:
  /// One link's text, with the comments above it and behind it.
  struct Piece {
    Span Code, Behind;
    std::string Above;
  };

  void refuse(SourceRange Where, StringRef Why) {
    if (!Obstacle)
      Obstacle = noteAt(Where, Why.str(), AST);
  }

  /// A macro may repeat its argument or make a string of it.
  Span written(SourceRange Range) {
    const std::optional<Span> Found = Text.spanOf(Range);
    if (!Found ||
        Found !=
            Text.spanOf(
                AST.getSourceManager().getExpansionRange(Range).getAsRange()))
      refuse(Range, "a part of this is in a macro");
    return Found.value_or(Span{});
  }

  std::string newLineAt(unsigned Offset) const {
    // An empty line would get no margin.
    return StringRef(Text.placed("\n;", Offset)).drop_back().str();
  }

  /// Inside what has been put around it before.
  void surround(const Expr &Inner, const std::string &Before,
                const std::string &After) {
    const Span Where = written(Inner.getSourceRange());
    Changes[{Where.Begin, Where.Begin}] += Before;
    if (!After.empty())
      Changes[{Where.End, Where.End}].insert(0, After);
  }

  std::string oppositeOf(const BinaryOperator &Bound) {
    const Span All = written(Bound.getSourceRange());
    // With a NaN, `x >= 1` is not the opposite of `x < 1`.
    if (Bound.getLHS()->getType()->isFloatingType())
      return ("!(" + Text[All] + ")").str();
    const StringRef Opposite = BinaryOperator::getOpcodeStr(
        BinaryOperator::negateComparisonOp(Bound.getOpcode()));
    return Text.touchedUp(All,
                          {{written(Bound.getOperatorLoc()), Opposite.str()}});
  }

  /// Exchanges the last arm and the default, each a plain statement or a block.
  void invert(const Link &Last) {
    std::array Arms{Last.Arm,
                    Tests.Otherwise ? Tests.Otherwise : Tests.Following};
    if (!llvm::all_of(Arms, llvm::IsaPred<CompoundStmt>))
      for (const Stmt *&Arm : Arms) {
        if (const auto *Block = dyn_cast<CompoundStmt>(Arm);
            Block && Block->size() == 1)
          Arm = Block->body_front();
        if (!isa<Expr, ReturnStmt, BreakStmt, ContinueStmt>(Arm))
          refuse(Arm->getSourceRange(), "the default is the frequent case");
      }
    const auto Own = Text.statement(Arms[0]), Default = Text.statement(Arms[1]);
    if (!Own || !Default ||
        !Text.commentsIn({Own->End, Text.commentAfter(Default->End).End})
             .empty())
      return refuse(Arms[1]->getSourceRange(),
                    "the default is the frequent case");
    Changes[written(boundOf(Last)->getSourceRange())] =
        oppositeOf(*boundOf(Last));
    Changes[*Own] = Text.placed(Text.code(*Default), Own->Begin);
    Edits.push_back(
        Text.replace(*Default, Text.placed(Text.code(*Own), Default->Begin)));
  }

  void narrow(const Expr &Test, const BinaryOperator &Bound) {
    const auto *Top = dyn_cast<BinaryOperator>(Test.IgnoreImplicit());
    // A shortcut may bring an `||`.
    const bool IsLoose =
        isa<ConditionalOperator, CallExpr>(Test.IgnoreImplicit()) ||
        (Top && !Top->isComparisonOp() && Top->getOpcode() != BO_LAnd);
    surround(Test, oppositeOf(Bound) + (IsLoose ? " && (" : " && "),
             IsLoose ? ")" : "");
  }

  /// A condition of several lines stays aligned with its start.
  std::string movedBy(int Columns, const Link &Moved, Span Code) {
    Touchups Shifted = Changes;
    const Span Test = written(Moved.Condition->getSourceRange());
    for (unsigned At = Test.Begin + 1; At < Test.End; ++At) {
      const StringRef Margin = Text.marginAt(At);
      const unsigned End = At + Margin.size();
      if (Text.startOfLine(At) != At || Columns == 0)
        continue;
      if (Columns > 0)
        Shifted[{End, End}].insert(0, Columns, ' ');
      else if (Margin.ends_with(std::string(-Columns, ' ')))
        Shifted[{End + Columns, End}];
    }
    return Text.touchedUp(Code, Shifted);
  }

  void moveStatements() {
    std::vector<Piece> Pieces;
    for (const auto [Index, Each] : llvm::enumerate(Tests.Links)) {
      const std::optional<Span> Arm = Text.statement(Each.Arm);
      if (!Arm)
        return refuse(Each.Arm->getSourceRange(),
                      "a part of this is in a macro");
      if (endsInIf(Each.Arm) && New.Links[Index] != Index)
        refuse(Each.Arm->getSourceRange(),
               "this needs braces, or an `else` might change hands");
      if (Each.If->getElse())
        written(Each.If->getElseLoc());
      const unsigned Begin = written(Each.If->getIfLoc()).Begin;
      Pieces.push_back(
          {{Begin, Arm->End},
           Text.commentAfter(Arm->End),
           Index ? Text.commentsIn({Pieces.back().Behind.End, Begin}) : ""});
    }
    // A comment above the first test may be about all, unless others have one.
    Span All{Pieces.front().Code.Begin, Pieces.back().Behind.End};
    if (llvm::any_of(Pieces, [](const Piece &P) { return !P.Above.empty(); })) {
      const Span Above = commentsAbove(Text, All.Begin);
      Pieces.front().Above = Text.commentsIn(Above);
      All.Begin = Above.Begin;
    }

    const auto GapAfter = [&](size_t Index) {
      const IfStmt *If = Tests.Links[Index].If;
      return Text[{Pieces[Index].Behind.End,
                   If->getElse() ? written(If->getElseLoc()).Begin
                                 : Pieces[Index + 1].Code.Begin}]
          .take_while(llvm::isSpace);
    };
    const size_t Gaps = Pieces.size() - !Tests.Otherwise;
    const bool Cuddles = llvm::any_of(llvm::seq(Gaps), [&](size_t Index) {
      return Text[Pieces[Index].Code].ends_with("}") &&
             !GapAfter(Index).contains('\n');
    });
    const auto ColumnOf = [&](unsigned Offset) {
      return int(Offset - Text.startOfLine(Offset));
    };
    const std::string NewLine = newLineAt(All.Begin);

    std::string Result;
    for (const auto [Slot, Index] : llvm::enumerate(New.Links)) {
      const Piece &Moved = Pieces[Index];
      for (const StringRef Line : llvm::split(Moved.Above, '\n'))
        Result += Line.empty() ? "" : Line.str() + NewLine;
      if (Slot > 0 && Tests.Links[Slot - 1].If->getElse())
        Result += "else ";
      const size_t LineStart = Result.rfind('\n') + 1;
      const int Column = (LineStart ? 0 : ColumnOf(All.Begin)) +
                         int(Result.size() - LineStart);
      Result += movedBy(Column - ColumnOf(Moved.Code.Begin), Tests.Links[Index],
                        Moved.Code);
      Result += Text[Moved.Behind];

      const bool HasComment = Moved.Behind.Begin != Moved.Behind.End ||
                              (Slot + 1 < Pieces.size() &&
                               !Pieces[New.Links[Slot + 1]].Above.empty());
      if (Slot == Gaps) {
        // A comment must not swallow what follows on the line.
        const StringRef Rest = Text[{All.End, UINT_MAX}].split('\n').first;
        Result += HasComment && !Rest.trim().empty() ? NewLine : "";
        break;
      }
      const StringRef Gap = GapAfter(Slot);
      if (Cuddles && Tests.Links[Slot].If->getElse() && !HasComment &&
          Text[Moved.Code].ends_with("}") &&
          (Slot + 1 < Pieces.size() ||
           Text.commentsIn(
                   {All.End, written(Tests.Links[Slot].If->getElseLoc()).Begin})
               .empty()))
        Result += " ";
      else
        Result += Gap.contains('\n') || !(HasComment || Cuddles) ? Gap.str()
                                                                 : NewLine;
      if (Slot + 1 == Pieces.size())
        All.End += Gap.size();
    }
    Edits.push_back(Text.replace(All, Result));
  }

  void moveExpressions() {
    if (Tests.hasArms() && !haveOneType(Tests, AST))
      refuse(Tests.range(), "the values differ in type, so their order "
                            "decides how they are converted");
    std::vector<Span> Codes;
    bool HasComments = false;
    for (const Link &Each : Tests.Links) {
      const Stmt *Last = Each.Arm ? Each.Arm : Each.Condition;
      Codes.push_back(
          written({Each.Condition->getBeginLoc(), Last->getEndLoc()}));
    }
    for (const auto [Before, After] : llvm::zip(Codes, llvm::drop_begin(Codes)))
      HasComments |= !Text.commentsIn({Before.End, After.Begin}).empty();

    for (const auto [Slot, Index] : llvm::enumerate(New.Links)) {
      const Span To = Codes[Slot], From = Codes[Index];
      Edits.push_back(Text.replace(To, Text.touchedUp(From, Changes)));
      if (!HasComments || Slot == Index)
        continue;
      const auto Behind = commentBehind(Text, From.End),
                 Room = commentBehind(Text, To.End);
      const Span Above = commentsAbove(Text, From.Begin),
                 Over = commentsAbove(Text, To.Begin);
      const bool StartsLine =
          Text[{Text.startOfLine(To.Begin), To.Begin}].trim().empty();
      if (!Behind || !Room || (!StartsLine && Above.Begin != Above.End))
        return refuse(Tests.range(), "the comments would lose their tests");
      Edits.back().Text.insert(0, Text[Above].str());
      Edits.back().Offset = Over.Begin;
      Edits.back().Length = To.End - Over.Begin;
      if (Text[*Room] != Text[*Behind])
        Edits.push_back(Text.replace(*Room, Text[*Behind].str()));
    }
  }

  const Chain &Tests;
  const Arrangement &New;
  const ASTContext &AST;
  SourceText Text;
  Touchups Changes;
  std::vector<Edit> Edits;
  std::optional<Note> Obstacle;
};

} // namespace

std::variant<std::vector<Edit>, Note>
rearrange(const Chain &Tests, const Arrangement &New, const ASTContext &AST) {
  return Rearranger(Tests, New, AST).run();
}

} // namespace tma::chains
