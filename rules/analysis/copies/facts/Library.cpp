#include "rules/analysis/copies/facts/Library.h"

#include "rules/analysis/effects/Syntax.h"
#include "rules/analysis/layout/Calls.h"

#include "clang/Basic/Builtins.h"

using namespace clang;
using llvm::is_contained;
using llvm::StringRef;

namespace tma::copies {
namespace {

bool isStandard(const Decl &D) {
  for (const DeclContext *Scope = D.getDeclContext(); Scope;
       Scope = Scope->getParent())
    if (const auto *Space = dyn_cast<NamespaceDecl>(Scope))
      if (Space->isStdNamespace() || Space->getName() == "__gnu_cxx")
        return true;
  return false;
}

bool isIterator(QualType Type) {
  const StringRef Name = libraryName(Type);
  return Name.contains("iterator") && !Name.contains("insert") &&
         !Name.contains("stream") && !Name.contains("move");
}

/// A class of the library that keeps to itself and to what it is handed.
bool isUnderstood(QualType Type) {
  const StringRef Name = libraryName(Type);
  const auto Has = [&](StringRef Part) { return Name.contains(Part); };
  return Name.empty() || isContainer(Type) || isHandle(Type) ||
         isSmartPointer(Type) ||
         (Type->getAsCXXRecordDecl()->hasDefinition() &&
          Type->getAsCXXRecordDecl()->isEmpty()) ||
         (is_contained({"pair", "tuple"}, Name) &&
          llvm::none_of(typeArguments(Type),
                        [](QualType T) { return T->isReferenceType(); })) ||
         is_contained({"variant", "complex", "bitset", "duration", "time_point",
                       "basic_ios", "ios_base"},
                      Name) ||
         llvm::any_of(std::array{"_engine", "_distribution", "stream", "_error",
                                 "_ordering", "_Set", "insert_iterator"},
                      Has);
}

bool isMutableReference(QualType Type) {
  return Type->isReferenceType() &&
         !Type.getNonReferenceType().isConstQualified();
}

/// An object such as std::ranges::sort stands for a function.
std::string algorithmOf(const Call &Made) {
  const auto *Name = Made.Name == "()" && Made.Object
                         ? dyn_cast<DeclRefExpr>(arrays::bare(Made.Object))
                         : nullptr;
  return Name && isStandard(*Name->getDecl())
             ? Name->getDecl()->getNameAsString()
         : Made.Object ? ""
                       : Made.Name;
}

bool onlyLooks(StringRef Algorithm) {
  return is_contained({"accumulate",
                       "adjacent_find",
                       "all_of",
                       "any_of",
                       "as_const",
                       "begin",
                       "binary_search",
                       "count",
                       "count_if",
                       "data",
                       "distance",
                       "end",
                       "equal",
                       "equal_range",
                       "find",
                       "find_if",
                       "find_if_not",
                       "for_each",
                       "forward",
                       "get",
                       "includes",
                       "inner_product",
                       "is_sorted",
                       "lower_bound",
                       "make_pair",
                       "make_shared",
                       "make_tuple",
                       "make_unique",
                       "max_element",
                       "min_element",
                       "mismatch",
                       "minmax_element",
                       "next",
                       "none_of",
                       "prev",
                       "lexicographical_compare",
                       "reduce",
                       "search",
                       "upper_bound",
                       "addressof",
                       "advance",
                       "printf",
                       "==",
                       "!=",
                       "<",
                       ">",
                       "<=",
                       ">=",
                       "<=>",
                       "-",
                       "+",
                       "<<"},
                      Algorithm);
}

/// Whether only its last iterator is an output.
bool copiesOut(StringRef Algorithm) {
  return Algorithm.starts_with("copy") || Algorithm.starts_with("set_") ||
         Algorithm.ends_with("_copy") ||
         is_contained({"transform", "merge", "partial_sum"}, Algorithm);
}

} // namespace

StringRef libraryName(QualType Type) {
  const CXXRecordDecl *Class =
      Type.isNull() ? nullptr : Type->getAsCXXRecordDecl();
  return Class && Class->getIdentifier() && isStandard(*Class)
             ? Class->getName()
             : "";
}

QualType memberType(QualType Class, StringRef Name) {
  const CXXRecordDecl *Record = Class->getAsCXXRecordDecl();
  if (!Record || !Record->hasDefinition())
    return {};
  for (const NamedDecl *Found :
       Record->lookup(&Record->getASTContext().Idents.get(Name)))
    if (const auto *Alias = dyn_cast<TypedefNameDecl>(Found))
      return Alias->getUnderlyingType();
  for (const CXXBaseSpecifier &Base : Record->bases())
    if (const QualType Found = memberType(Base.getType(), Name);
        !Found.isNull())
      return Found;
  return {};
}

std::vector<QualType> typeArguments(QualType Type) {
  std::vector<QualType> Types;
  if (const auto *Class = dyn_cast_or_null<ClassTemplateSpecializationDecl>(
          Type->getAsCXXRecordDecl()))
    for (const TemplateArgument &Given : Class->getTemplateArgs().asArray())
      for (const TemplateArgument &Each :
           Given.getKind() == TemplateArgument::Pack ? Given.pack_elements()
                                                     : llvm::ArrayRef(Given))
        if (Each.getKind() == TemplateArgument::Type)
          Types.push_back(Each.getAsType());
  return Types;
}

bool isString(QualType Type) { return libraryName(Type) == "basic_string"; }

bool hasCapacity(QualType Type) {
  return isString(Type) || libraryName(Type) == "vector";
}

bool isUnordered(QualType Type) {
  return libraryName(Type).starts_with("unordered_");
}

bool isMap(QualType Type) {
  return is_contained({"map", "unordered_map"}, libraryName(Type));
}

bool isContainer(QualType Type) {
  return hasCapacity(Type) || isUnordered(Type) ||
         is_contained({"array", "deque", "forward_list", "list", "map",
                       "multimap", "multiset", "optional", "priority_queue",
                       "queue", "set", "stack", "valarray"},
                      libraryName(Type));
}

bool isSmartPointer(QualType Type) {
  return is_contained({"unique_ptr", "shared_ptr"}, libraryName(Type));
}

bool isHandle(QualType Type) {
  return Type->isObjectPointerType() || Type->isVoidPointerType() ||
         isIterator(Type) ||
         is_contained({"basic_string_view", "span", "initializer_list",
                       "_Bit_reference"},
                      libraryName(Type));
}

QualType pointeeOf(QualType Handle) {
  if (Handle->isPointerType())
    return Handle->getPointeeType();
  const QualType Element = memberType(Handle, "reference");
  return Element.isNull() ? Element : Element.getNonReferenceType();
}

bool isMutableHandle(QualType Type) {
  if (!isHandle(Type) || libraryName(Type) == "basic_string_view")
    return false;
  const QualType Element = pointeeOf(Type);
  return Element.isNull() || !Element.isConstQualified();
}

QualType objectType(const Call &Made) {
  if (!Made.Object)
    return {};
  const QualType Type = Made.Object->IgnoreParenImpCasts()->getType();
  return Type->isPointerType() ? Type->getPointeeType() : Type;
}

bool isOpaque(const Call &Made) {
  const FunctionDecl &Callee = *Made.Callee;
  const auto *Method = dyn_cast<CXXMethodDecl>(&Callee);
  for (const Expr *Argument : Made.Arguments) {
    const QualType Type = Argument->IgnoreParenImpCasts()->getType();
    if (!isUnderstood(Type) ||
        (Type->isPointerType() && !isUnderstood(Type->getPointeeType())) ||
        (Type->isFunctionPointerType() &&
         analysis::callbacksIn(*Argument).empty()))
      return true;
  }
  if (Callee.isDefaulted() || (Callee.isImplicit() && Method))
    return false;
  if (isStandard(Callee))
    return StringRef(Made.Name).contains("fence") ||
           !isUnderstood(Made.Object ? objectType(Made)
                         : Method && Method->isInstance()
                             ? Method->getFunctionObjectParameterType()
                             : Callee.getReturnType());
  const StringRef Name = Made.Name;
  if (Callee.getBuiltinID())
    return Name.contains("atomic") || Name.contains("sync") ||
           Name.contains("jmp") || Name.contains("fork");
  return !Callee.isNoReturn() && !Callee.hasAttr<ConstAttr>() &&
         !Callee.hasAttr<PureAttr>() && !Name.starts_with("_mm") &&
         !is_contained({"rand", "puts", "putchar", "fputs", "fputc", "putc",
                        "fflush", "fgets", "getc", "fgetc", "getchar", "clock",
                        "clock_gettime", "time", "qsort", "bsearch", "new",
                        "delete"},
                       Name);
}

bool hasState(const Call &Made) {
  const FunctionDecl &Callee = *Made.Callee;
  const StringRef Name = Made.Name;
  const unsigned Builtin = Callee.getBuiltinID();
  return Callee.isExternC() && !Callee.isNoReturn() &&
         !Callee.hasAttr<ConstAttr>() && !Callee.hasAttr<PureAttr>() &&
         !(Builtin &&
           Callee.getASTContext().BuiltinInfo.isConstWithoutErrnoAndExceptions(
               Builtin)) &&
         !Name.starts_with("mem") && !Name.starts_with("str") &&
         !Name.ends_with("alloc") && Name != "free";
}

bool mayFail(const Call &Made) {
  return (Made.Callee->isNoReturn() && Made.Name != "__assert_fail") ||
         StringRef(Made.Name).starts_with("sto") ||
         is_contained({"at", "value", "substr"}, Made.Name);
}

bool onlyTunesCapacity(const Stmt *Asks, const arrays::Program &Code) {
  if (!Call::of(Asks)->is({"capacity"}))
    return false;
  const Stmt *Outer = Asks;
  while (isa_and_nonnull<Expr>(Outer)) {
    if (analysis::assignmentTarget(Outer) ||
        (Call::of(Outer) && !Call::of(Outer)->IsLibrary))
      return false;
    if (Call::of(Outer) && Call::of(Outer)->is({"reserve"}))
      return true;
    Outer = Code.parentOf(Outer);
  }
  const auto *If = dyn_cast_or_null<IfStmt>(Outer);
  const auto *Then =
      If && !If->getElse() ? dyn_cast<Expr>(If->getThen()) : nullptr;
  return Then && Call::of(arrays::bare(Then))
                     .value_or(Call())
                     .is({"reserve", "shrink_to_fit"});
}

Use useOf(const Expr *Operand, const Call &Made) {
  if (Operand == Made.Object) {
    const auto *Method = cast<CXXMethodDecl>(Made.Callee);
    const QualType Type = objectType(Made);
    if (Method->isConst() || Method->isStatic() ||
        isa<CXXConversionDecl>(Method))
      return Use::Reads;
    if ((isMap(Type) || libraryName(Type).ends_with("set")) &&
        is_contained({"[]", "insert", "emplace", "try_emplace"}, Made.Name))
      return Use::Extends;
    const bool Accesses =
        isContainer(Type) &&
        is_contained({"[]", "at", "front", "back", "top", "data", "begin",
                      "end", "rbegin", "rend", "find", "lower_bound",
                      "upper_bound", "equal_range", "value", "*", "->"},
                     Made.Name);
    return Accesses ? Use::Reads : Use::Writes;
  }
  const size_t Index =
      llvm::find(Made.Arguments, Operand) - Made.Arguments.begin();
  if (Index >= Made.Callee->getNumParams() ||
      !isMutableReference(Made.Callee->getParamDecl(Index)->getType()))
    return Use::Reads;
  if (Operand->isXValue())
    return Use::Writes;
  // These take an lvalue by a forwarding reference, only to pass it on.
  const std::string Algorithm = algorithmOf(Made);
  const bool PassesOn =
      StringRef(Made.Name).contains("emplace") ||
      is_contained({"insert", "insert_or_assign", "="}, Made.Name) ||
      (isa<CXXConstructorDecl>(Made.Callee) && isStandard(*Made.Callee)) ||
      (onlyLooks(Algorithm) && Algorithm != "<<") || Algorithm == "move" ||
      (copiesOut(Algorithm) && Index == 0);
  return PassesOn ? Use::Reads : Use::Writes;
}

bool writesThrough(const Expr *Operand, const Call &Made) {
  if (!isMutableHandle(Operand->getType()))
    return false;
  if (Operand == Made.Object)
    return libraryName(objectType(Made)) == "_Bit_reference" &&
           useOf(Operand, Made) == Use::Writes;
  const std::string Algorithm = algorithmOf(Made);
  if (copiesOut(Algorithm))
    return Operand ==
           *llvm::find_if(llvm::reverse(Made.Arguments), [](const Expr *Each) {
             return isHandle(Each->getType()) ||
                    libraryName(Each->getType()).contains("iterator");
           });
  if (Made.Object && Algorithm.empty())
    return Made.Name == "copy" ||
           !(isContainer(objectType(Made)) || isHandle(objectType(Made)));
  return !isa<CXXConstructorDecl>(Made.Callee) && !onlyLooks(Algorithm);
}

} // namespace tma::copies
