// The standard algorithms. One that rearranges a whole vector in cold code runs
// unchanged on the elements, which are moved out and back. Any other runs on
// iterators that yield stand-ins, and its callback is changed to take those.
#include "rules/analysis/columns/walk/Reach.h"
#include "rules/analysis/columns/walk/Walker.h"
#include "rules/analysis/effects/Syntax.h"

using namespace clang;
using llvm::StringRef;

namespace tma::analysis::columns {
namespace {

/// These only pass the elements to a callback, or count them.
bool visitsInOrder(StringRef Name) {
  return llvm::is_contained({"accumulate", "inner_product", "for_each",
                             "count_if", "find_if", "find_if_not", "all_of",
                             "any_of", "none_of", "min_element", "max_element",
                             "is_sorted", "transform"},
                            Name);
}

bool onlyVisits(StringRef Name) {
  return visitsInOrder(Name) ||
         llvm::is_contained({"transform_reduce", "for_each_n", "lower_bound",
                             "upper_bound", "binary_search", "partition_point",
                             "equal", "distance", "next", "prev", "advance"},
                            Name);
}

bool rearranges(StringRef Name) {
  return llvm::is_contained({"sort",        "stable_sort", "partial_sort",
                             "nth_element", "shuffle",     "reverse",
                             "rotate",      "partition",   "stable_partition",
                             "remove_if",   "unique",      "generate",
                             "generate_n",  "fill",        "fill_n",
                             "iter_swap",   "make_heap",   "push_heap",
                             "pop_heap",    "sort_heap",   "inplace_merge"},
                            Name);
}

/// For std::ranges::sort, which is an object, too.
StringRef algorithmName(const CallExpr &Call) {
  const VarDecl *Object =
      isa<CXXOperatorCallExpr>(Call) ? variableOf(Call.getArg(0)) : nullptr;
  return Object && isInLibrary(*Object) ? Object->getName()
                                        : libraryName(Call.getDirectCallee());
}

} // namespace

bool isAlgorithm(StringRef Name) {
  return onlyVisits(Name) || rearranges(Name) ||
         llvm::is_contained({"copy", "copy_if", "copy_n"}, Name);
}

/// A function that is named only to be called may change its type.
void Walker::acceptName(const Expr *Callable, const FunctionDecl &Target) {
  forEachStmt(Callable, [&](const Stmt *S) {
    if (const auto *Name = dyn_cast<DeclRefExpr>(S);
        Name && Name->getDecl() == &Target)
      accept(Name);
  });
}

/// Returns whether the callback needs whole elements.
bool Walker::visitCallback(const Slot &Range, const Expr *Callback) {
  const std::vector<const FunctionDecl *> Targets = targetsOf(Callback);
  const QualType Type = Callback->getType();
  if (Targets.empty() &&
      (Type->isFunctionPointerType() || Type->isMemberPointerType() ||
       llvm::is_contained({"function", "_Bind", "_Mem_fn", "reference_wrapper"},
                          containerName(Type))))
    block(Range, Callback->getSourceRange(),
          "which function gets the elements is not known");
  bool NeedsWhole = false;
  for (const FunctionDecl *Target : Targets) {
    acceptName(Callback, *Target);
    block(slotOf(*Target), Callback->getSourceRange(),
          "this callback returns a reference or a pointer to an element");
    for (const ParmVarDecl *Each : Target->parameters()) {
      if (kindOf(Each->getType()) != Kind::Element)
        continue;
      const Slot Of = slotOf(*Each);
      const bool IsDeduced =
          !specifierOf(Each->getTypeSourceInfo()->getTypeLoc())
               .getAs<SubstTemplateTypeParmTypeLoc>()
               .isNull();
      const bool Converts = !Of.empty() && takesStandIns(*Target);
      NeedsWhole |= !Converts;
      if (Converts) {
        flow(Range, Of);
        flow(addressOf(Of), Range);
      } else if (IsDeduced || (!Of.empty() && !toleratesCopies(*Target)) ||
                 HotCode.contains(Target->getBody())) {
        block(Range, Each->getSourceRange(),
              "this parameter needs each element whole");
      }
    }
  }
  return NeedsWhole;
}

/// Where nothing is written, cbegin() and cend() save the code for `T &`.
bool Walker::narrowToConst(const CallExpr &Call) {
  std::vector<const CXXMemberCallExpr *> Ends;
  for (const Expr *Each : Call.arguments()) {
    for (const FunctionDecl *Target : targetsOf(Each))
      for (const ParmVarDecl *Parameter : Target->parameters())
        if (Parameter->getType()->isReferenceType() &&
            !Parameter->getType()->getPointeeType().isConstQualified())
          return false;
    if (!isCursor(Each))
      continue;
    const auto *End = dyn_cast<CXXMemberCallExpr>(bare(Each));
    if (!End || !isPlain(End) || ownerOf(Each) != Part::Ptr ||
        !llvm::is_contained({"begin", "end"},
                            libraryName(End->getDirectCallee())) ||
        !ownsElements(ownerOf(objectOf(*End))))
      return false;
    Ends.push_back(End);
  }
  if (isCursor(&Call))
    return false;
  for (const CXXMemberCallExpr *End : Ends) {
    const std::string Name = "c" + libraryName(End->getDirectCallee()).str();
    cover(End);
    rewrite(slotOf(End), End->getExprLoc(), Name);
    need(slotOf(End), ownerOf(objectOf(*End)), Name + " const");
  }
  return true;
}

bool Walker::visitAlgorithm(const CallExpr &Call) {
  const StringRef Name = libraryName(Call.getDirectCallee());
  const auto First = llvm::find_if(Call.arguments(), [&](const Expr *Each) {
    return isCursor(Each) && !slotOf(Each).empty();
  });
  if (!isAlgorithm(Name) || First == Call.arg_end())
    return false;
  const Slot Range = slotOf(*First);
  if (isCursor(&Call)) {
    unify(Range, slotOf(&Call));
    Explained.insert(&Call);
  }
  bool NeedsWhole = !onlyVisits(Name), HasCallback = false;
  for (const Expr *Each : Call.arguments()) {
    HasCallback |= !targetsOf(Each).empty();
    if (isCursor(Each))
      bindPointer(Range, Each->getType(), Each);
    else if (kindOf(Each) == Kind::Element && Name.starts_with("fill"))
      gather(Each);
    else
      NeedsWhole |= visitCallback(Range, Each);
  }
  const bool IsNarrowed = visitsInOrder(Name) && narrowToConst(Call);
  const bool Steps =
      llvm::is_contained({"distance", "next", "prev", "advance"}, Name);
  for (const Expr *Each : Call.arguments()) {
    if (!isCursor(Each))
      continue;
    const bool IsConst = ownerOf(Each) == Part::ConstPtr || IsNarrowed;
    const Part StandIn = IsConst ? Part::ConstRef : Part::Ref;
    need(Range, IsConst ? Part::ConstPtr : Part::Ptr,
         visitsInOrder(Name) ? "traits" : "iterator");
    if (NeedsWhole || (!HasCallback && !Steps))
      need(Range, StandIn, "value");
    if (!IsConst &&
        (!onlyVisits(Name) || (Name == "transform" && isCursor(&Call))))
      need(Range, StandIn, "=ref");
  }
  // Elements that are on their way, and lone ones, meet the callback too.
  if (HasCallback &&
      (!onlyVisits(Name) || llvm::any_of(Call.arguments(), [&](auto *Each) {
        return kindOf(Each) == Kind::Element;
      })))
    when(Range, [](Writer &Out) {
      Out.need(Part::ConstRef, "of");
      Out.need(Part::Ref, "of");
    });
  return true;
}

/// Whether nothing that the statement runs can reach the elements, other than
/// through \p Mentions, or can leave before they are put back.
bool Walker::isSelfContained(const Expr *Statement, Arguments Mentions) const {
  const Reach During(Statement, *this);
  return During.IsComplete && llvm::none_of(During.Code, [&](const Stmt *S) {
           const auto *E = dyn_cast<Expr>(S);
           if (!E || bare(E) != E || llvm::is_contained(Mentions, E))
             return false;
           const auto *Unary = dyn_cast<UnaryOperator>(E);
           const auto *Call = dyn_cast<CallExpr>(E);
           if (isa<CXXThrowExpr>(E) || kindOf(E) == Kind::Vector ||
               kindOf(E) == Kind::Span ||
               (Call &&
                llvm::is_contained({"at", "stoi", "stod", "stof", "stol"},
                                   libraryName(Call->getDirectCallee()))) ||
               (Unary && Unary->getOpcode() == UO_AddrOf &&
                (isCursor(E) || !partOf(Unary->getSubExpr()).empty())))
             return true;
           // A pointer or a reference from outside may lead to an element.
           const auto *Name = dyn_cast<DeclRefExpr>(E);
           const auto *Member = dyn_cast<MemberExpr>(E);
           const ValueDecl *Named = Name     ? Name->getDecl()
                                    : Member ? Member->getMemberDecl()
                                             : nullptr;
           if (!isa_and_nonnull<VarDecl, FieldDecl>(Named) ||
               (Named->getParentFunctionOrMethod() &&
                Named->getParentFunctionOrMethod() != Scope &&
                !Named->getDeclContext()->Encloses(Scope)))
             return false;
           const QualType Pointee = Named->getType()->getPointeeType();
           return isCursor(E) ||
                  (!Pointee.isNull() &&
                   (kindOf(Pointee) == Kind::Element ||
                    llvm::any_of(Tag->getDefinition()->fields(),
                                 [&](const FieldDecl *Field) {
                                   return !asField(E) &&
                                          AST.hasSameUnqualifiedType(
                                              Field->getType(), Pointee);
                                 })));
         });
}

bool Walker::runOnRows(const Expr *Statement) {
  const auto *Top = dyn_cast<CallExpr>(bare(Statement));
  const Expr *Object = Top ? objectOf(*Top) : nullptr;
  const bool Erases = Top && libraryName(Top->getDirectCallee()) == "erase" &&
                      Object && Top->getNumArgs() == 2;
  const auto *Call = Erases ? dyn_cast<CallExpr>(bare(Top->getArg(0))) : Top;
  if (!Call ||
      !(rearranges(algorithmName(*Call)) ||
        algorithmName(*Call) == "erase_if") ||
      algorithmName(*Call).ends_with("_heap") || !isPlain(Statement) ||
      HotCode.contains(Statement))
    return false;

  // Only the whole of a vector is worth moving: others would pay for the rest.
  std::vector<const Expr *> Mentions;
  std::set<StringRef> Ends;
  std::vector<const Expr *> Operands(Call->arg_begin(), Call->arg_end());
  if (Erases)
    llvm::append_range(Operands, Arguments{Object, Top->getArg(1)});
  for (const Expr *Each : Operands) {
    const auto *Offset = dyn_cast<CXXOperatorCallExpr>(bare(Each));
    const auto *End = dyn_cast<CallExpr>(
        Offset && isCursor(Offset) ? bare(Offset->getArg(0)) : bare(Each));
    if (kindOf(Each) == Kind::Vector) {
      Mentions.push_back(bare(Each));
      Ends.insert({"begin", "end"});
    } else if (End && kindOf(End) == Kind::Iterator && End->getNumArgs() <= 1) {
      Mentions.push_back(
          bare(End->getNumArgs() ? End->getArg(0) : objectOf(*End)));
      Ends.insert(Offset ? "" : libraryName(End->getDirectCallee()));
    }
  }
  const auto TextOf = [&](const Expr *E) {
    return textOf(E->getSourceRange(), AST);
  };
  if (!Ends.contains("begin") || !Ends.contains("end") ||
      llvm::any_of(Mentions,
                   [&](const Expr *Each) {
                     return kindOf(Each) != Kind::Vector || !isPure(Each) ||
                            !isPlain(Each) ||
                            TextOf(Each) != TextOf(Mentions.front());
                   }) ||
      !isSelfContained(Statement, Mentions))
    return false;

  Region Whole = *regionOf(Statement->getSourceRange());
  const StringRef Text = fileOf(Whole);
  const Code Old = code(Whole);
  if (!Text.substr(Whole.End).starts_with(";"))
    return false;
  ++Whole.End;
  const std::string Rows = localName("rows", Statement);
  if (Rows.empty())
    return false;
  const Expr *Front = Mentions.front();
  const std::string Vector = isa<UnaryOperator>(Front)
                                 ? "(" + TextOf(Front).str() + ")"
                                 : TextOf(Front).str();
  for (const Expr *Each : Mentions)
    rewrite(Vectors, Each->getSourceRange(), Rows);
  const std::string Margin = "\n" + marginAt(Text, Whole.Begin).str();
  rewrite(Vectors, Whole, [=](Writer &Out) {
    const std::string Indent = Out.Table.Record.Style.Indent;
    Out.need(Part::Vector, "rows");
    return "{" + Margin + Indent + "auto " + Rows + " = " + Vector +
           ".take_rows();" + Margin + Indent +
           replaceAll(Old(Out), "\n", "\n" + Indent) + ";" + Margin + Indent +
           Vector + ".put_rows(" + Rows + ");" + Margin + "}";
  });
  Skipped.insert(Statement);
  return true;
}

} // namespace tma::analysis::columns
