// New types for the variables, parameters, members and results that have a
// slot.
#include "rules/advice/Locations.h"
#include "rules/analysis/columns/walk/Walker.h"
#include "rules/analysis/columns/write/Definitions.h"

using namespace clang;
using llvm::StringRef;

namespace tma::analysis::columns {
namespace {

/// A `*` or a `&` with the space around it, and its `restrict`.
Region withSpace(Region Sigil, StringRef Text) {
  Sigil.Begin = Text.take_front(Sigil.Begin).rtrim(" \t").size();
  StringRef Rest = Text.substr(Sigil.End).ltrim(" \t");
  const auto NextWord = [](StringRef From) {
    return From.take_while([](char C) { return isAsciiIdentifierContinue(C); });
  };
  if (NextWord(Rest).trim('_').equals_insensitive("restrict"))
    Rest = Rest.substr(NextWord(Rest).size()).ltrim(" \t");
  Sigil.End = Text.size() - Rest.size();
  return Sigil;
}

/// The record, with its qualifiers, at the end of pointers and arrays.
QualType innermost(QualType Type) {
  while (!Type->isRecordType())
    Type =
        Type->isArrayType()
            ? Type->getAsArrayTypeUnsafe()->getElementType().withCVRQualifiers(
                  Type.getCVRQualifiers())
            : Type->getPointeeType();
  return Type;
}

bool pointsToConst(QualType Type) { return innermost(Type).isConstQualified(); }

TypeLoc writtenType(const DeclaratorDecl &D) {
  const auto *Function = dyn_cast<FunctionDecl>(&D);
  if (Function)
    return Function->getFunctionTypeLoc()
               ? Function->getFunctionTypeLoc().getReturnLoc()
               : TypeLoc();
  return D.getTypeSourceInfo() ? D.getTypeSourceInfo()->getTypeLoc()
                               : TypeLoc();
}

QualType valueType(const DeclaratorDecl &D) {
  const auto *Function = dyn_cast<FunctionDecl>(&D);
  return Function ? Function->getReturnType() : D.getType();
}

} // namespace

/// One of the names in a declaration.
struct Walker::Declarator {
  const DeclaratorDecl *D = nullptr;
  Slot Of;
  /// The type specifier, and what it becomes if the slot is converted.
  Region Specifier;
  std::optional<Code> New;
};

void Walker::retypeHandle(const DeclaratorDecl &D, TypeLoc Type,
                          Declarator &Result) {
  const TypeLoc Base = specifierOf(Type);
  const StringRef Written = textOf(Base.getSourceRange(), AST);
  const bool IsAuto = Written == "auto";
  const bool IsReference = isReference(Result.Of);
  TypeLoc Innermost;
  for (TypeLoc Each = Type; Each != Base; Each = Each.getNextTypeLoc())
    if (Each.getAs<PointerTypeLoc>() || Each.getAs<ReferenceTypeLoc>() ||
        Each.getAs<ArrayTypeLoc>())
      Innermost = Each;
  // The specifier may be the whole pointer or reference.
  const bool IsWhole = !IsAuto && (Base.getType()->isReferenceType() ||
                                   kindOf(Base.getType()) != Kind::Element);
  const bool IsDeduced = IsAuto || Base.getAs<SubstTemplateTypeParmTypeLoc>() ||
                         Base.getAs<AutoTypeLoc>() ||
                         Base.getAs<DecltypeTypeLoc>() ||
                         Base.getAs<TypeOfExprTypeLoc>();
  if (!IsReference && IsDeduced &&
      (IsWhole || !Innermost || Result.Of == Unnamed))
    return;
  const bool IsConst = Views.contains(&D) || pointsToConst(valueType(D));
  const std::optional<Region> Sigil =
      Innermost && !IsWhole ? regionOf(Innermost.getLocalSourceRange())
                            : std::nullopt;
  if ((IsDeduced && !IsAuto) || (Innermost && !IsWhole && !Sigil) ||
      (IsAuto && isShared(Scope) && (!IsReference || !Sigil)))
    return block(Result.Of, D.getLocation(),
                 "the type of this comes from a template or a macro, and "
                 "cannot be changed for one use");
  if (IsAuto && (isShared(Scope) || isa<DecompositionDecl>(D))) {
    if (!IsConst)
      rewrite(Result.Of, *Sigil, "&&");
    return;
  }
  Result.New = qualified(IsReference ? IsConst ? Part::ConstRef : Part::Ref
                         : IsConst   ? Part::ConstPtr
                                     : Part::Ptr);
  if (!Sigil)
    return;
  if (Innermost.getAs<ArrayTypeLoc>())
    return rewrite(Result.Of, *Sigil, "");
  const StringRef Text = fileOf(*Sigil);
  const Region Wide = withSpace(*Sigil, Text);
  // Of `T **P`, the first star goes and the space stays.
  const bool NeedsSpace = !StringRef(",)>\r\n").contains(Text[Wide.End]);
  rewrite(Result.Of, Wide, NeedsSpace ? " " : "");
}

void Walker::retypeArray(const DeclaratorDecl &D, TypeLoc Type,
                         Declarator &Result) {
  // A template or `auto &` takes the new type by itself.
  if (D.getType()->isReferenceType() &&
      (specifierOf(Type).getAs<AutoTypeLoc>() ||
       (specifierOf(Type).getAs<SubstTemplateTypeParmTypeLoc>() &&
        specifierOf(Type).getType().getNonReferenceType()->isArrayType())))
    return;
  const auto Outer = Type.getUnqualifiedLoc().getAs<ConstantArrayTypeLoc>();
  ArrayTypeLoc Inner = Outer;
  while (Inner && Inner.getElementLoc().getAs<ArrayTypeLoc>())
    Inner = Inner.getElementLoc().getAs<ArrayTypeLoc>();
  const std::optional<Region> Bounds =
      Outer ? regionOf({Outer.getLBracketLoc(), Inner.getRBracketLoc()})
            : std::nullopt;
  if (!Bounds || D.getType()->isVariablyModifiedType() ||
      !Outer.getSizeExpr() || pointsToConst(D.getType()) ||
      D.hasAttr<SectionAttr>() ||
      kindOf(specifierOf(Type).getType()) != Kind::Element ||
      specifierOf(Type).getAs<SubstTemplateTypeParmTypeLoc>())
    return block(Result.Of, D.getLocation(),
                 "this array is not declared as a plain 'T name[N]' with a "
                 "constant N");
  rewrite(Result.Of, *Bounds, "");
  const StringRef Text = fileOf(*Bounds);
  const std::string Brackets = Text.slice(Bounds->Begin, Bounds->End).str();
  if (IsCxx && Inner == Outer) {
    const std::string Length = Brackets.substr(1, Brackets.size() - 2);
    Result.New =
        qualified(Part::Array) + "<" +
        (StringRef(Length).contains('>') ? "(" + Length + ")" : Length) + ">";
    return;
  }
  if (!Form.StartsAsZero)
    block(Result.Of, D.getLocation(),
          "the elements of this matrix would not be constructed");
  // All declarations of a global must agree on a tag.
  const bool NeedsTag =
      isa<VarDecl>(D) && D.hasLinkage() &&
      (D.isExternallyVisible() || llvm::range_size(D.redecls()) > 1);
  const std::string Head =
      NeedsTag ? "struct " + D.getName().str() + "_columns" : "struct";
  const std::string Margin = marginAt(Text, Bounds->Begin).str();
  Result.New = Head;
  if (!D.getPreviousDecl())
    Result.New = [=](Writer &Out) {
      const FileStyle &Style = Out.Table.Record.Style;
      const std::string Members = arrayMembers(Out.Table, Brackets);
      const std::string Line = "\n" + Margin + Style.Indent;
      return Head + (Style.BracesOnOwnLine ? "\n" + Margin : " ") + "{" + Line +
             replaceAll(StringRef(Members).rtrim(), "\n", Line) + "\n" +
             Margin + "}";
    };
}

std::optional<Walker::Declarator>
Walker::declaratorOf(const DeclaratorDecl &D) {
  visitDeducedType(D.getTypeSourceInfo(), D.getType());
  QualType Inner = valueType(D).getNonReferenceType();
  while (kindOf(Inner) == Kind::None &&
         (Inner->isPointerType() || Inner->isArrayType()))
    Inner = QualType(Inner->getPointeeOrArrayElementType(), 0);
  const Kind Is = kindOf(valueType(D));
  const TypeLoc Type = writtenType(D);
  if (!llvm::is_contained({Kind::Element, Kind::Pointer, Kind::Array},
                          kindOf(Inner)) ||
      (Is == Kind::None && kindOf(Inner) != Kind::Pointer))
    return std::nullopt;
  Declarator Result{&D, Is == Kind::None ? Unnamed : slotOf(D)};
  if (isReference(Result.Of))
    flow(addressOf(Result.Of), Result.Of);
  if (D.isImplicit() || Indexed.contains(&D) || !Type ||
      Type.getBeginLoc().isInvalid())
    return std::nullopt;
  Claimed.insert(specifierOf(Type).getBeginLoc());
  // The instantiations of a template share its text.
  if (const SourcePosition At = tma::positionOf(D.getLocation(), SM);
      isShared(Scope) && !Result.Of.empty())
    unify(Result.Of,
          llvm::formatv("text {0}:{1}:{2}", At.File, At.Line, At.Column));
  if (const auto *Field = dyn_cast<FieldDecl>(&D);
      Field && (isReference(Result.Of) || Field->getParent()->isUnion() ||
                isRecord(Field->getParent())))
    block(Result.Of, D.getLocation(),
          isRecord(Field->getParent())
              ? "the elements point to each other"
              : "a reference to an element, or a union with one, is stored");
  if (innermost(valueType(D)).isVolatileQualified())
    block(Result.Of, D.getLocation(), "these elements are volatile");
  if (const auto *Global = dyn_cast<VarDecl>(&D);
      Global && Global->hasLinkage()) {
    if (Global->isThisDeclarationADefinition() != VarDecl::DeclarationOnly)
      Known.Seeds.insert(definitionOf(D));
    blockWithout(Result.Of, definitionOf(D), D.getLocation(),
                 "'" + nameOf(D) + "' is not defined in the project");
  }
  const std::optional<Region> Base =
      regionOf(specifierOf(Type).getSourceRange());
  if (!Base) {
    block(Result.Of, D.getLocation(), "this is declared by a macro");
    return std::nullopt;
  }
  const bool IsPointerName =
      kindOf(specifierOf(Type).getType()) == Kind::Pointer;
  Result.Specifier = IsPointerName ? *Base : withConst(*Base, fileOf(*Base));
  if (Is == Kind::Array)
    retypeArray(D, Type, Result);
  else if (!Result.Of.empty())
    retypeHandle(D, Type, Result);
  return Result;
}

void Walker::retype(llvm::ArrayRef<Declarator> Together) {
  const Declarator &First = Together.front();
  const StringRef Text = fileOf(First.Specifier);
  const auto *Defined = dyn_cast_or_null<RecordDecl>(
      Tag && !isa<FunctionDecl>(First.D) ? Tag->getDefinition() : nullptr);
  const std::optional<Region> Start = regionOf(First.D->getBeginLoc());
  const std::optional<Region> Brace =
      Defined &&
              First.D->getSourceRange().fullyContains(Defined->getBraceRange())
          ? regionOf(Defined->getBraceRange().getEnd())
          : std::nullopt;
  if (Together.size() == 1 && !Brace) {
    if (First.New)
      rewrite(First.Of, First.Specifier, *First.New);
    return;
  }
  if (!Start)
    return;

  // Names that get different types need a declaration each.
  const Region Storage{Start->File, Start->Begin, First.Specifier.Begin};
  const std::string Restart = ";\n" + marginAt(Text, Start->Begin).str() +
                              Text.slice(Storage.Begin, Storage.End).str();
  const auto SpecifierOf = [&](const Declarator &Each) -> Code {
    return [Of = Each.Of, New = Each.New,
            Old = Text.slice(First.Specifier.Begin, First.Specifier.End).str()](
               Writer &Out) {
      return New && Out.isConverted(Of) ? (*New)(Out) : Old;
    };
  };
  if (Brace && First.New) {
    if (Storage.Begin < Storage.End)
      rewrite(First.Of, Storage, "");
    rewrite(First.Of, *Brace,
            ("};" + DefinitionsMark + "\n" + Restart.substr(1)).str() +
                *First.New);
  } else if (First.New) {
    rewrite(First.Of, First.Specifier, *First.New);
  }
  for (const auto &[Previous, Each] :
       llvm::zip(Together, Together.drop_front())) {
    const std::optional<Region> Own = regionOf(startOfDeclarator(*Each.D));
    const StringRef Before = Text.take_front(Own ? Own->Begin : 0).rtrim();
    if (!Before.ends_with(",")) {
      block(Each.Of, Each.D->getLocation(), "this declaration cannot be split");
      block(Previous.Of, Each.D->getLocation(),
            "this declaration cannot be split");
      continue;
    }
    const auto Comma = static_cast<unsigned>(Before.size() - 1);
    rewrite(Always, Region{Own->File, Comma, Comma + 1},
            [Restart, Left = SpecifierOf(Previous),
             Right = SpecifierOf(Each)](Writer &Out) {
              return Left(Out) == Right(Out) ? "," : Restart + Right(Out);
            });
  }
}

void Walker::retypeAll(llvm::ArrayRef<const DeclaratorDecl *> All) {
  llvm::MapVector<std::pair<const DeclContext *, SourceLocation>,
                  std::vector<Declarator>>
      Statements;
  for (const DeclaratorDecl *D : All) {
    enter(isa<FunctionDecl>(D) && isShared(cast<FunctionDecl>(D))
              ? cast<FunctionDecl>(D)
              : D->getLexicalDeclContext());
    if (std::optional<Declarator> Found = declaratorOf(*D))
      Statements[{D->getDeclContext(), D->getBeginLoc()}].push_back(*Found);
  }
  for (std::vector<Declarator> &Together :
       llvm::make_second_range(Statements)) {
    llvm::sort(Together, [](const Declarator &A, const Declarator &B) {
      return A.D->getLocation() < B.D->getLocation();
    });
    retype(Together);
  }
}

} // namespace tma::analysis::columns
