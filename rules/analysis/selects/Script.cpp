#include "rules/analysis/selects/Script.h"

#include "rules/advice/Locations.h"

#include "clang/AST/ASTLambda.h"
#include "clang/Basic/CharInfo.h"
#include "llvm/Support/FormatVariadic.h"

using namespace clang;
using namespace tma::analysis;

namespace tma::selects {
namespace {

/// Stands for the macro until the style is chosen. No source has this byte.
constexpr char Placeholder = '\0';

struct Macro {
  llvm::StringLiteral Name, Manner, Comment, Body;
};

// In each body, sel_a and sel_b hold the operands. {0} is the condition with a
// hint, and {1} hides a mask.
constexpr std::array<Macro, 4> Macros{{
    {"SELECT_HINTED", "with a hint",
     "c ? a : b, with a hint that c cannot be predicted.",
     "{0} ? sel_a : sel_b;"},
    {"SELECT_MOVED", "with conditional moves",
     "c ? a : b. The empty asm keeps the compiler from making a branch of it.",
     R"(__asm__("" : "+r"(sel_a), "+r"(sel_b));
sel_b = {0} ? sel_a : sel_b;
__asm__("" : "+r"(sel_b));
sel_b;)"},
    {"SELECT_MASKED", "with masks",
     "c ? a : b by a mask, so that the compiler makes no branch of it.",
     R"(__UINT64_TYPE__ sel_x = 0, sel_y = 0, sel_mask = 0ULL - (c);{1}
__builtin_memcpy(&sel_x, &sel_a, sizeof sel_a);
__builtin_memcpy(&sel_y, &sel_b, sizeof sel_b);
sel_y ^= (sel_x ^ sel_y) & sel_mask;
__builtin_memcpy(&sel_b, &sel_y, sizeof sel_b);
sel_b;)"},
    {"SELECT_INDEXED", "by indexing",
     "c ? a : b. The empty asm keeps the compiler from making a branch of it.",
     R"(__typeof__(sel_a) sel_both[] = {sel_b, sel_a};
__SIZE_TYPE__ sel_which = (c);
__asm__("" : "+r"(sel_which));
sel_both[sel_which];)"},
}};

bool mentions(StringRef Code, StringRef Name) {
  for (size_t At = 0; (At = Code.find(Name, At)) != StringRef::npos; ++At)
    if ((At == 0 || !isAsciiIdentifierContinue(Code[At - 1])) &&
        !isAsciiIdentifierContinue(Code.substr(At + Name.size()).str()[0]))
      return true;
  return false;
}

std::string replaced(StringRef Code, StringRef Old, StringRef New) {
  return llvm::join(llvm::split(Code, Old), New);
}

/// What is left of it without all that is in brackets or quotes.
std::string outline(StringRef Code) {
  std::string Rest;
  int Depth = 0;
  for (size_t At = 0; At < Code.size(); ++At) {
    const char C = Code[At];
    if (C == '"' || (C == '\'' && (At == 0 || !isHexDigit(Code[At - 1])))) {
      for (++At; At < Code.size() && Code[At] != C; ++At)
        At += Code[At] == '\\';
      continue;
    }
    Depth += C == '(' || C == '[';
    Rest += Depth == 0 || (Depth == 1 && C == '(') ? std::string(1, C) : "";
    Depth -= C == ')' || C == ']';
  }
  return Rest;
}

Guard operand(const Guard &G, char Of) {
  const std::string Top = outline(G);
  return Top.find_first_of(Of == '&' ? "|=<>?" : "&=<>?") == std::string::npos
             ? G
             : "(" + G + ")";
}

Guard joinedBy(char Sign, const Guard &A, const Guard &B) {
  const Guard Left = operand(A, Sign), Right = operand(B, Sign);
  // GCC takes `!a & (b | c)` for a mistake.
  const bool IsSuspect = Left.starts_with('!') && Right.starts_with('(');
  return (IsSuspect ? "(" + Left + ")" : Left) + " " + Sign + " " + Right;
}

/// For an argument or an initialiser.
std::string withoutComma(const std::string &Code) {
  return StringRef(outline(Code)).contains(',') ? "(" + Code + ")" : Code;
}

/// The name under which the user would expect it; null if it has none that
/// works everywhere.
QualType spellable(QualType Type, const ASTContext &AST) {
  const auto IsOpen = [](const NamedDecl *D) {
    return D->getIdentifier() &&
           D->getDeclContext()->getRedeclContext()->isFileContext();
  };
  for (const auto *Alias = Type->getAs<TypedefType>(); Alias;
       Alias = Alias->desugar()->getAs<TypedefType>())
    if (IsOpen(Alias->getDecl()) &&
        !Alias->getDecl()->getName().starts_with("_") &&
        !Alias->desugar().hasQualifiers())
      return AST.getTypedefType(ElaboratedTypeKeyword::None, std::nullopt,
                                Alias->getDecl());
  Type = Type.getCanonicalType().getUnqualifiedType();
  if (Type->isPointerType()) {
    const QualType Pointee = spellable(Type->getPointeeType(), AST);
    return Pointee.isNull() ? Pointee : Type;
  }
  const TagDecl *Tag = Type->getAsTagDecl();
  return Type->isBuiltinType() || (Tag && IsOpen(Tag) &&
                                   !isa<ClassTemplateSpecializationDecl>(Tag))
             ? Type
             : QualType();
}

} // namespace

StringRef describe(Style How) { return Macros[size_t(How)].Manner; }

Guard both(const Guard &A, const Guard &B) {
  return A.empty() || B.empty() ? A + B : joinedBy('&', A, B);
}

Guard either(const Guard &A, const Guard &B) {
  return A.empty() || B.empty() ? "" : joinedBy('|', A, B);
}

Guard negated(const Guard &G) {
  const StringRef Rest = StringRef(G).drop_front();
  return G.starts_with('!') && tight(Rest) == Rest ? Rest.str()
                                                   : "!" + tight(G);
}

std::string tight(StringRef Code) {
  const std::string Top = replaced(outline(Code), "->", ".");
  const bool IsCast = Top.starts_with('(') && Top != "(";
  return !IsCast && llvm::all_of(Top,
                                 [](char C) {
                                   return isAsciiIdentifierContinue(C) ||
                                          StringRef(".:(").contains(C) ||
                                          C == Placeholder;
                                 })
             ? Code.str()
             : ("(" + Code + ")").str();
}

std::string addressOf(StringRef Object) {
  return Object.starts_with('*') ? Object.drop_front().str()
                                 : "&" + Object.str();
}

Script::Script(const FunctionDecl &Function, const Stmt *Loop,
               std::string Suffix)
    : Function(Function), AST(Function.getASTContext()),
      Text(AST, Loop ? *Loop : *Function.getBody()), Suffix(std::move(Suffix)) {
}

std::string Script::refuse(const Stmt *S, const llvm::Twine &Why) {
  if (!Obstacle)
    Obstacle = noteAt(S->getSourceRange(), Why.str(), AST);
  return "0";
}

void Script::add(std::string Statement) {
  Lines.push_back({std::move(Statement), ""});
}

Span Script::scope() const {
  // A lambda sees the names of the function around it.
  const Decl *Outermost = &Function;
  while (const DeclContext *Around = Outermost->getParentFunctionOrMethod())
    Outermost = Decl::castFromDeclContext(Around);
  return Text.spanOf(Outermost->getSourceRange()).value_or(Span());
}

std::string Script::freshName(StringRef Stem) {
  for (;;) {
    std::string Name = Text.freshName(Stem.str() + Suffix, scope());
    const auto Known = AST.Idents.find(Name);
    bool IsTaken = false;
    for (const DeclContext *In = Function.getParent();
         In && Known != AST.Idents.end(); In = In->getParent())
      IsTaken |= In->isLookupContext() &&
                 !In->getRedeclContext()->lookup(Known->getValue()).empty();
    if (!IsTaken)
      return Name;
  }
}

std::string
Script::declare(StringRef Stem,
                llvm::function_ref<std::string(std::string)> Write) {
  std::string Name = freshName(Stem);
  Lines.push_back({Write(Name), Name});
  return Name;
}

std::string Script::constant(StringRef Stem, QualType Type,
                             const std::string &Value) {
  return declare(Stem, [&](const std::string &Name) {
    const std::string Declarator =
        AST.getLangOpts().CPlusPlus ? "const auto " + Name
        : Type->isPointerType()     ? typed(Type, Name, Value)
                                    : "const " + typed(Type, Name, Value);
    return Declarator + " = " + withoutComma(Value) + ";";
  });
}

Guard Script::flag(StringRef Stem, const std::string &Value) {
  const bool HasBool = AST.getLangOpts().Bool || AST.getPrintingPolicy().Bool;
  return declare(Stem, [&](const std::string &Name) {
    return (HasBool ? "const bool " : "const _Bool ") + Name + " = " + Value +
           ";";
  });
}

std::string Script::select(const Guard &If, std::string Then, std::string Else,
                           QualType Type) {
  if (If.empty() || Then == Else)
    return Then;
  if (If.starts_with('!') && !negated(If).starts_with('!'))
    return select(negated(If), Else, Then, Type);
  SelectsFloats |= Type->isRealFloatingType();
  // Within itself, the macro would hide its own variables.
  for (std::string *Operand : {&Then, &Else})
    if (StringRef(*Operand).contains(Placeholder))
      *Operand =
          constant("chosen",
                   AST.isPromotableIntegerType(Type) && !Type->isEnumeralType()
                       ? AST.IntTy
                       : Type,
                   *Operand);
    else
      *Operand = withoutComma(*Operand);
  return Placeholder + ("(" + If + ", " + Then + ", " + Else + ")");
}

std::string Script::typed(QualType Type, StringRef Name, StringRef Like) const {
  const QualType Plain = spellable(Type, AST);
  // Another instantiation may have another type.
  if (!Like.empty() && (Plain.isNull() || isInTemplate()))
    return ("__typeof__(" + Like + (Name.empty() ? ")" : ") ") + Name).str();
  PrintingPolicy Policy = AST.getPrintingPolicy();
  Policy.SuppressUnwrittenScope = Policy.FullyQualifiedName = true;
  std::string Spelling = Name.str();
  (Plain.isNull() ? Type.getUnqualifiedType() : Plain)
      .getAsStringInternal(Spelling, Policy);
  return Spelling;
}

std::string Script::cast(QualType Type, const std::string &Value,
                         StringRef Like) const {
  const std::string Name = typed(Type, "", Like);
  return AST.getLangOpts().CPlusPlus
             ? "static_cast<" + Name + ">(" + Value + ")"
             : "(" + Name + ")" + tight(Value);
}

bool Script::isConstexpr() const {
  // A lambda is so wherever it can be, which seldom matters.
  const FunctionDecl *Named = &Function;
  while (Named && isLambdaCallOperator(Named))
    Named = dyn_cast_or_null<FunctionDecl>(Named->getParent()->getParent());
  return Named && Named->isConstexpr();
}

bool Script::isInTemplate() const {
  for (const DeclContext *In = &Function; In; In = In->getParent())
    if (const auto *Outer = dyn_cast<FunctionDecl>(In))
      if (Outer->isTemplateInstantiation())
        return true;
  return false;
}

std::string Script::staticConstant(QualType Type, StringRef Name,
                                   StringRef Like) const {
  const std::string Storage = isConstexpr() ? "" : "static ";
  return Storage + (Type->isPointerType()
                        ? typed(Type, "const " + Name.str(), Like)
                        : "const " + typed(Type, Name, Like));
}

std::string Script::joined() const {
  std::string Code;
  for (const Line &Each : llvm::reverse(Lines))
    if (Each.Declares.empty() || mentions(Code, Each.Declares))
      Code.insert(0, Code.empty() ? Each.Code : Each.Code + "\n");
  return Code;
}

size_t Script::selects() const { return llvm::count(joined(), Placeholder); }

std::string Script::code(Style How) const {
  return replaced(joined(), StringRef(&Placeholder, 1),
                  Macros[size_t(How)].Name);
}

std::optional<Edit> Script::definition(Style How, bool ForClang) const {
  const Macro &Wanted = Macros[size_t(How)];
  const std::string Head = "#define " + Wanted.Name.str() + "(c, a, b)";
  if (selects() == 0 || Text[{0, scope().Begin}].contains(Head))
    return std::nullopt;
  const std::string Type =
      AST.getLangOpts().CPlusPlus ? "auto" : "__typeof__(1 ? (a) : (b))";
  std::string Body = Type + " sel_a = 1 ? (a) : (b), sel_b = 0 ? (a) : (b);\n" +
                     Wanted.Body.str();
  Body = replaced(Body, "{0}",
                  ForClang ? "__builtin_unpredictable(c)"
                           : "__builtin_expect_with_probability(c, 1, 0.5)");
  // Clang makes a select, and then a branch, of any mask that it can read.
  Body = replaced(Body, "{1}",
                  ForClang ? "\n__asm__(\"\" : \"+r\"(sel_mask));" : "");
  const StringRef Works = !Wanted.Body.contains("{0}") ? "#ifdef __GNUC__"
                          : ForClang                   ? "#ifdef __clang__"
                                                       : "#if __GNUC__ >= 9";
  return Text.insertAfterIncludes(
      llvm::formatv(
          "{0}\n#undef {1}\n{2}\n{3} __extension__({{ \\\n  {4} \\\n})\n"
          "#else\n{3} ((c) ? (a) : (b))\n#endif",
          Text.comment(Wanted.Comment), Wanted.Name, Works, Head,
          replaced(Body, "\n", " \\\n  "))
          .str(),
      scope().Begin);
}

} // namespace tma::selects
