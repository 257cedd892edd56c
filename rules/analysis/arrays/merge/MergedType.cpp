#include "rules/analysis/arrays/merge/Merge.h"

#include "rules/analysis/effects/Syntax.h"

using namespace clang;

namespace tma::arrays {
namespace {

/// Without what marks it as a member or a global.
llvm::StringRef stemOf(llvm::StringRef Name) {
  for (const llvm::StringRef Mark : {"m_", "g_", "s_"})
    if (Name.size() > Mark.size() && isLetter(Name[Mark.size()]))
      Name.consume_front(Mark);
  return Name.trim('_').empty() ? Name : Name.trim('_');
}

std::string capitalized(llvm::StringRef Name) {
  return llvm::convertToCamelFromSnakeCase(Name, /*capitalizeFirst=*/true);
}

/// In the words of the declaration, where a template's are `T`.
QualType writtenElementOf(const Entity &Holder, const Program &Code) {
  const Entity *Own = &Holder;
  for (const Entity *Twin : Code.twinsOf(Holder))
    if (Twin->decl().isTemplated())
      Own = Twin;
  const QualType Type = heldType(*Own);
  const auto *Container = Type->getAs<TemplateSpecializationType>();
  QualType Element = elementTypeOf(Type);
  if (Container && !Container->isTypeAlias() && !Type->isPointerType() &&
      !Container->template_arguments().empty() &&
      Container->template_arguments().front().getKind() ==
          TemplateArgument::Type)
    Element = Container->template_arguments().front().getAsType();
  if (Element.isNull())
    Element = elementTypeOf(heldType(Holder));
  if (Element->isIncompleteArrayType())
    Element = elementTypeOf(Element);
  return Element.getUnqualifiedType();
}

} // namespace

MergedType::MergedType(llvm::ArrayRef<const Entity *> Members, const Stmt *User,
                       Family &Arrays)
    : Code(Arrays.Code), AST(Code.contextOf(User)) {
  const std::string First = Members.front()->name();
  const bool IsCamel = llvm::any_of(Members, [](const Entity *Each) {
    return llvm::any_of(stemOf(Each->name()).drop_front(), isUppercase);
  });
  std::string Joined;
  std::vector<int64_t> Alignments;
  for (const Entity *Each : Members) {
    std::string Field = stemOf(Each->name()).str();
    const auto Known = AST.Idents.find(Field);
    if (llvm::is_contained(Fields, Field) ||
        (Known != AST.Idents.end() &&
         (Known->second->hadMacroDefinition() ||
          Known->second->getTokenID() != tok::identifier)))
      Field = Each->name();
    Joined += Joined.empty() ? Field
              : IsCamel      ? capitalized(Field)
                             : "_" + Field;
    Fields.push_back(Field);
    Types.push_back(writtenElementOf(*Each, Code));
    Alignments.push_back(
        Each->decl()
            .getASTContext()
            .getTypeAlignInChars(elementTypeOf(heldType(*Each)))
            .getQuantity());
    Order.push_back(Order.size());
  }
  llvm::stable_sort(Order, [&](unsigned A, unsigned B) {
    return Members.size() > 2 && Alignments[A] > Alignments[B];
  });
  if (constexpr size_t LongName = 28; Joined.size() > LongName)
    Joined = Fields.front() + (IsCamel ? "Records" : "_records");
  const size_t Start = First.find(stemOf(First));
  ArrayName = Arrays.freshName(First.substr(0, Start) + Joined +
                               First.substr(Start + stemOf(First).size()));
  // Another function's arrays of these names may get a struct too.
  const bool HasNamesake = llvm::any_of(Code.statements(), [&](const Stmt *S) {
    const VarDecl *Var =
        isa<DeclRefExpr>(S) ? analysis::variableOf(cast<Expr>(S)) : nullptr;
    return Var && !isa<ParmVarDecl>(Var) && Var->getName() == First &&
           !elementTypeOf(Var->getType()).isNull() &&
           !Arrays.Holders.contains(&Code.entity(Var));
  });
  if (HasNamesake)
    Joined += "_" + llvm::utostr(Code.noteAt(User, "").Where.Line);
  const std::string Class = capitalized(Joined);
  Name = AST.getLangOpts().CPlusPlus
             ? Arrays.freshName(Class == ArrayName ? Class + "Record" : Class)
             : "struct " + Arrays.freshName(Joined);
}

std::string MergedType::typeOf(unsigned Role, llvm::StringRef Declared) const {
  std::string Written;
  llvm::raw_string_ostream OS(Written);
  Types[Role].print(OS, AST.getPrintingPolicy(), Declared);
  return Written;
}

std::string MergedType::definition(const analysis::SourceText &Style) const {
  llvm::SmallVector<std::string> Lines;
  for (const unsigned Role : Order)
    Lines.push_back(typeOf(Role, Fields[Role]) + ";");
  const bool HasKeyword = llvm::StringRef(Name).starts_with("struct ");
  return Style.comment("These are read together, so they share a cache line.") +
         "\n" +
         Style.block((HasKeyword ? "" : "struct ") + Name,
                     llvm::join(Lines, "\n")) +
         ";";
}

std::string MergedType::element(llvm::ArrayRef<std::string> Values) const {
  llvm::SmallVector<std::string> Parts;
  for (const unsigned Role : Order)
    Parts.push_back(!Values[Role].empty()             ? Values[Role]
                    : Types[Role]->isArithmeticType() ? "0"
                                                      : "{}");
  return Name + "{" + llvm::join(Parts, ", ") + "}";
}

std::optional<std::string>
MergedType::converted(const Expr *Value, unsigned Role, Patch &Text) const {
  std::optional<std::string> Written = Text.quote(Value);
  const Expr *Own = Value->IgnoreImplicit();
  const ASTContext &Unit = Code.contextOf(Value);
  Expr::EvalResult Number;
  const bool Fits =
      Unit.hasSameUnqualifiedType(Own->getType(), Value->getType()) ||
      !Value->getType()->isArithmeticType() ||
      (Own->EvaluateAsInt(Number, Unit) &&
       Number.Val.getInt().tryExtValue().value_or(INT64_MAX) < INT8_MAX &&
       Number.Val.getInt().getExtValue() >=
           (Value->getType()->isUnsignedIntegerType() ? 0 : INT8_MIN));
  if (!Written || Fits)
    return Written;
  return "static_cast<" + typeOf(Role) + ">(" + *Written + ")";
}

} // namespace tma::arrays
