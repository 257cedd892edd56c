#include "rules/analysis/rewrite/Speller.h"

#include "rules/analysis/rewrite/Getters.h"

#include "clang/AST/DeclFriend.h"

using namespace clang;
using llvm::StringRef;

namespace tma::analysis {
namespace {

bool isThis(const Place &P) {
  return P.Root == Place::This && P.Steps.size() == 1;
}

bool isBase(const Step &S) { return S.Kind == Step::Field && !S.Member; }

Place parentOf(const Place &P) { return P.prefix(P.Steps.size() - 1); }

/// `A > B` or `A >= B`, whichever needs no `+ 1` that could overflow.
Polynomial exceeds(const Polynomial &A, const Polynomial &B) {
  const Polynomial Excess = A - B;
  return Excess.constantTerm() < 0 ? Excess : Excess - 1;
}

/// After promotion.
bool isUnsigned(const Symbol &S, const ASTContext &AST) {
  return !S.Type.isNull() && S.Type->isUnsignedIntegerOrEnumerationType() &&
         !AST.isPromotableIntegerType(S.Type);
}

/// Whether the object that a place is in may be changed through it.
bool isMutable(const Place &Object, const FunctionDecl &Function) {
  if (Object.Root == Place::This || Object.Steps.size() > 1)
    return false;
  const QualType Type = Object.Declared->getType();
  // A lambda may hold a constant copy.
  return Object.Declared->getDeclContext() == &Function &&
         !(Object.Steps.empty() ? Type : Type->getPointeeType())
              .isConstQualified();
}

} // namespace

std::string Speller::fail() {
  Failed = true;
  return "";
}

std::string Speller::cast(StringRef Type, StringRef Operand,
                          StringRef Keyword) const {
  if (Nest.AST.getLangOpts().CPlusPlus)
    return (Keyword + "<" + Type + ">(" + Operand + ")").str();
  // What binds loosely has spaces around its operators, as this class writes
  // it.
  int Depth = 0;
  const bool IsLoose = llvm::any_of(Operand, [&](char C) {
    Depth += (C == '(' || C == '[') - (C == ')' || C == ']');
    return C == ' ' && Depth == 0;
  });
  return IsLoose ? ("(" + Type + ")(" + Operand + ")").str()
                 : ("(" + Type + ")" + Operand).str();
}

std::string Speller::typeOf(const VarDecl &Var) const {
  const std::optional<Span> Declared =
      Text.spanOf({Var.getBeginLoc(), Var.getLocation()});
  if (Declared && Var.getType()->isPointerType() &&
      !Var.getType()->getContainedAutoType()) {
    const StringRef Type =
        Text[*Declared].drop_back(Var.getName().size()).rtrim();
    if (Type.ends_with("*") && Type.find_first_of(",(=") == StringRef::npos)
      return Type.str();
  }
  const TypeLoc Written = Var.getTypeSourceInfo()->getTypeLoc();
  const std::optional<Span> Where = Text.spanOf(Written.getSourceRange());
  if (Where && !Var.getType()->getContainedAutoType() &&
      !Var.getType()->isPointerType() && !Text[*Where].contains("const") &&
      !Text[*Where].contains('('))
    return Text[*Where].str();
  return plain(Var.getType()).getAsString(Nest.AST.getPrintingPolicy());
}

std::string Speller::operand(const Expr *E, const Touchups &Changes) {
  const std::optional<Span> Where = Text.spanOf(E->getSourceRange());
  if (!Where)
    return fail();
  E = E->IgnoreImplicit();
  const auto *Operator = dyn_cast<CXXOperatorCallExpr>(E);
  const bool IsTight =
      Operator
          ? llvm::is_contained({OO_Call, OO_Subscript}, Operator->getOperator())
          : isa<DeclRefExpr, MemberExpr, ArraySubscriptExpr, CallExpr,
                ParenExpr, IntegerLiteral, CXXNamedCastExpr>(E);
  const std::string Code = Text.code(*Where, Changes);
  return IsTight ? Code : "(" + Code + ")";
}

std::string Speller::variable(const VarDecl *Var) {
  // Only the nest's own text shows that a name is in scope, and how to qualify
  // it.
  for (const DeclRefExpr *Use : usesIn(Nest.root().Source))
    if (variableOf(Use) == Var && !Nest.isDeclaredInside(Var))
      return Text.spanOf(Use->getSourceRange()) ? operand(Use)
                                                : Var->getNameAsString();
  return fail();
}

bool Speller::isAccessible(const FieldDecl &Field) const {
  const auto *Class = dyn_cast<CXXRecordDecl>(Field.getParent());
  if (!Class || Field.getAccess() == AS_public)
    return true;
  for (const DeclContext *Scope = Nest.Where.Function; Scope;
       Scope = Scope->getParent()) {
    if (Scope->Equals(Class))
      return true;
    for (const FriendDecl *Friend : Class->friends())
      if (const NamedDecl *Named = Friend->getFriendDecl();
          Named && declaresSameEntity(Named, Decl::castFromDeclContext(Scope)))
        return true;
  }
  // The nest's own use of it shows that it may.
  bool IsUsed = false;
  forEachStmt(Nest.root().Source, [&](const Stmt *S) {
    const auto *Member = dyn_cast<MemberExpr>(S);
    IsUsed |= Member && Member->getMemberDecl() == &Field &&
              Field.getAccess() == AS_protected;
  });
  return IsUsed;
}

std::string Speller::select(const Place &Object, StringRef Member) {
  if (!Object.Steps.empty() && isBase(Object.Steps.back())) {
    const CXXRecordDecl *Derived =
        parentOf(Object).type()->getAsCXXRecordDecl();
    const auto Name = Nest.AST.Idents.find(Member.split('(').first);
    const bool IsHidden =
        !Derived || Derived->getNumBases() != 1 ||
        Derived->bases_begin()->getAccessSpecifier() != AS_public ||
        Name == Nest.AST.Idents.end() ||
        !Derived->lookup(Name->getValue()).empty();
    return IsHidden ? fail() : select(parentOf(Object), Member);
  }
  if (isThis(Object)) {
    bool IsImplicit = false;
    forEachStmt(Nest.root().Source, [&](const Stmt *S) {
      const auto *Use = dyn_cast<MemberExpr>(S);
      IsImplicit |= Use && Use->isImplicitAccess() &&
                    Use->getMemberDecl()->getNameAsString() == Member;
    });
    return IsImplicit ? Member.str() : ("this->" + Member).str();
  }
  if (!Object.Steps.empty() && Object.Steps.back().Index == 0) {
    const Place Holder = parentOf(Object);
    const QualType Type = Holder.type();
    if ((Type->isPointerType() &&
         plain(Type->getPointeeType()) == Object.type()) ||
        (containerName(Type) == "unique_ptr" && Object.type()->isRecordType() &&
         !Type.getAsString().ends_with("[]>")))
      return (place(Holder) + "->" + Member).str();
  }
  if (Member.consume_front("operator()"))
    return place(Object) + Member.str();
  if (Member.consume_front("operator[]"))
    return place(Object) + "[" + Member.drop_front().drop_back().str() + "]";
  return (place(Object) + "." + Member).str();
}

std::string Speller::place(const Place &Where) {
  if (Where.Steps.empty())
    return Where.Root == Place::Variable ? variable(Where.Declared) : fail();
  if (isThis(Where))
    return "(*this)";
  const Place Parent = parentOf(Where);
  const Step &Last = Where.Steps.back();
  if (isBase(Last))
    return fail();
  if (Last.Member && Last.Member->isAnonymousStructOrUnion())
    return fail();
  if (Last.Member && isAccessible(*Last.Member))
    return select(Parent, Last.Member->getName());
  if (Last.Member) {
    const std::optional<std::string> Getter = getterOf(*Last.Member);
    return Getter ? select(Parent, *Getter) : fail();
  }
  const QualType From = Parent.type();
  if (Last.Kind == Step::Pointee &&
      plain(From->getPointeeType()) != Last.Type && !Last.Type->isArrayType())
    return fail();
  if (From->isReferenceType())
    return Last.Index == 0 ? place(Parent) : fail();
  const std::string Index = value(Last.Index);
  const bool NeedsPointer = containerName(From) == "unique_ptr";
  return (NeedsPointer ? dataOf(Parent) : place(Parent)) + "[" + Index + "]";
}

std::string Speller::addressOf(const Place &Where) {
  if (isThis(Where))
    return "this";
  if (!Where.Steps.empty() && Where.Steps.back().Kind == Step::Pointee &&
      Where.Steps.back().Index == 0 && parentOf(Where).type()->isPointerType())
    return place(parentOf(Where));
  const CXXRecordDecl *Class = Where.type()->getAsCXXRecordDecl();
  const bool OverloadsAddress =
      Class &&
      !Class->lookup(Nest.AST.DeclarationNames.getCXXOperatorName(OO_Amp))
           .empty();
  const bool IsRegister =
      Where.Steps.empty() && Where.Declared->getStorageClass() == SC_Register;
  // A getter would give the address of a copy.
  const FieldDecl *Field =
      Where.Steps.empty() ? nullptr : Where.Steps.back().Member;
  if (OverloadsAddress || IsRegister || (Field && !isAccessible(*Field)))
    return fail();
  return "&" + place(Where);
}

std::string Speller::dataOf(const Place &Holder) {
  if (Holder.Root == Place::This && Holder.Steps.empty())
    return "this";
  const FieldDecl *Field =
      Holder.Steps.empty() ? nullptr : Holder.Steps.back().Member;
  if (Field && !isAccessible(*Field) && !getterOf(*Field)) {
    const Place Object = parentOf(Holder);
    const std::optional<DataGetter> Getter =
        dataGetterOf(*Field, isMutable(Object, *Nest.Where.Function));
    if (!Getter)
      return fail();
    return (Getter->GivesReference ? "&" : "") + select(Object, Getter->Call);
  }
  const QualType Type = Holder.type();
  if (Type->isPointerType())
    return place(Holder);
  if (Type->isReferenceType())
    return addressOf(Holder.indexed(Step::Pointee, Type->getPointeeType()));
  if (containerName(Type) == "valarray")
    return "std::begin(" + place(Holder) + ")";
  return select(Holder,
                containerName(Type) == "unique_ptr" ? "get()" : "data()");
}

std::string Speller::computed(const Symbol &S) {
  const std::vector<Polynomial> &Op = S.Operands;
  const auto Choice = [&](const Polynomial &Condition, const Polynomial &Then,
                          const Polynomial &Else) {
    const bool HasProduct = llvm::any_of(Op, [](const Polynomial &Each) {
      return Each.size() > 1 ||
             (Each.size() == 1 && Each.terms().begin()->first.size() > 1);
    });
    const bool HasNegative =
        Then.asConstant().value_or(0) < 0 || Else.asConstant().value_or(0) < 0;
    const Arithmetic In =
        HasNegative || (HasProduct && !isAllWide(Polynomial::of(&S)))
            ? "long"
            : arithmeticFor(Polynomial::of(&S));
    // Two symbols can have one spelling: a variable, and its unsigned value.
    if (sum(Then, In) == sum(Else, In))
      return "(" + sum(Then, In) + ")";
    return "(" + test(Condition) + " ? " + sum(Then, In) + " : " +
           sum(Else, In) + ")";
  };
  switch (S.Kind) {
  case Symbol::Counter:
  case Symbol::Constant:
    return S.Name;
  case Symbol::Stored:
    return place(S.Where);
  case Symbol::Length:
    return containerName(S.Where.type()) == "unique_ptr"
               ? fail()
               : select(S.Where, "size()");
  case Symbol::Max:
    return Choice(exceeds(Op[0], Op[1]), Op[0], Op[1]);
  case Symbol::Min:
    return Choice(exceeds(Op[1], Op[0]), Op[0], Op[1]);
  case Symbol::Select:
    return Choice(Op[0], Op[1], Op[2]);
  case Symbol::Wrapped:
    if (const Symbol *Only = Op[0].asSymbol(); Only && Only->Type == S.Type)
      return symbol(*Only, "");
    return cast(S.Type.getAsString(), sum(Op[0], "unsigned long"));
  case Symbol::Quotient:
  case Symbol::Remainder:
    return "((" + value(Op[0]) +
           (S.Kind == Symbol::Quotient ? ") / (" : ") % (") + value(Op[1]) +
           "))";
  default:
    return fail();
  }
}

std::string Speller::symbol(const Symbol &S, Arithmetic In) {
  // SIZE_MAX for "no limit" would turn negative.
  if (In == "long" && mayBeHuge(Polynomial::of(&S)))
    return fail();
  // The user's own words are best, but for a plain variable they may be a cast.
  const Origin *From = Nest.originOf(&S);
  const Expr *Source = From ? From->Source : nullptr;
  const bool IsPlain = S.Kind == Symbol::Stored && S.Where.Steps.empty();
  const bool IsSameType = Source && plain(Source->getType()) == S.Type;
  const std::string Code =
      IsSameType && !IsPlain && Text.spanOf(Source->getSourceRange())
          ? operand(Source)
          : computed(S);
  return In.empty() || (!S.Type.isNull() && S.Type.getAsString() == In)
             ? Code
             : cast(In, Code);
}

Speller::Arithmetic Speller::arithmeticFor(const Polynomial &Number) const {
  bool HasSigned = false;
  bool HasNarrowUnsigned = false;
  bool HasUnsigned = false;
  std::function<void(const Polynomial &)> Scan = [&](const Polynomial &P) {
    for (const auto &[Product, Factor] : P.terms())
      for (const Symbol *S : Product) {
        if (S->Type.isNull()) {
          llvm::for_each(S->Operands, Scan);
          continue;
        }
        const bool Unsigned = isUnsigned(*S, Nest.AST);
        HasUnsigned |= Unsigned;
        HasNarrowUnsigned |= Unsigned && !Nest.symbols().isWide(S->Type);
        HasSigned |= !Unsigned && !(S->Kind == Symbol::Constant &&
                                    S->Operands.front().constantTerm() >= 0);
      }
  };
  Scan(Number);
  return (HasUnsigned && HasSigned) || HasNarrowUnsigned ? "long" : "";
}

bool Speller::mayBeHuge(const Polynomial &Number) const {
  return Number.anySymbol([&](const Symbol &S) {
    return S.Kind == Symbol::Wrapped && Nest.symbols().isWide(S.Type) &&
           !Nest.solver().implies({}, S.Operands.front());
  });
}

bool Speller::isAllWide(const Polynomial &Number) const {
  return !Number.anySymbol([&](const Symbol &S) {
    return !S.Type.isNull() && S.Kind != Symbol::Constant &&
           !Nest.symbols().isWide(S.Type);
  });
}

std::string Speller::sum(const Polynomial &Number, Arithmetic In) {
  std::vector<std::pair<Monomial, Coefficient>> Terms(Number.terms().begin(),
                                                      Number.terms().end());
  std::ranges::stable_partition(
      Terms, [](const auto &Term) { return Term.second > 0; });
  std::string Code;
  for (const auto &[Product, Factor] : Terms) {
    llvm::SmallVector<std::string> Factors;
    for (const Symbol *S : Product) {
      // One wide operand widens the rest, unless that one is unsigned.
      const bool Leads =
          Factors.empty() &&
          (Code.empty() || Product.size() > 1 || (Factor != 1 && Factor != -1));
      const bool Differs =
          In == "long" && (S->Type.isNull() || isUnsigned(*S, Nest.AST));
      Factors.push_back(symbol(*S, Leads || Differs ? In : ""));
    }
    if (const Coefficient Size = Factor < 0 ? -Factor : Factor;
        Size != 1 || Product.empty())
      Factors.push_back(llvm::utostr(static_cast<uint64_t>(Size)));
    Code +=
        Code.empty() ? (Factor < 0 ? "-" : "") : (Factor < 0 ? " - " : " + ");
    Code += llvm::join(Factors, " * ");
  }
  return Code.empty() ? "0" : Code;
}

std::string Speller::value(const Polynomial &Number) {
  if (const Symbol *Only = Number.asSymbol()) {
    const std::string Code = symbol(*Only, "");
    return Only->Type.isNull() ? Code.substr(1, Code.size() - 2) : Code;
  }
  return sum(Number, arithmeticFor(Number));
}

std::string Speller::multiple(StringRef Unit, const Polynomial &Number) {
  if (Number == 1)
    return Unit.str();
  if (Number.terms().size() == 1 && Number.terms().begin()->second > 0)
    return (Unit + " * " + sum(Number, "")).str();
  return (Unit + " * (" + sum(Number, "long") + ")").str();
}

std::string Speller::comparison(const Polynomial &Condition,
                                bool GreaterFirst) {
  const bool IsStrict = Condition.constantTerm() < 0;
  Polynomial Greater;
  Polynomial Less;
  for (const Polynomial Rest = Condition + (IsStrict ? 1 : 0);
       const auto &[Product, Factor] : Rest.terms())
    (Factor > 0 ? Greater : Less) += {Product, Factor > 0 ? Factor : -Factor};

  const auto IsAtom = [](const Polynomial &Side) {
    return Side.asSymbol() || Side.asConstant();
  };
  // A limit such as INT_MAX must survive being added to.
  const auto MayOverflow = [](const Polynomial &Side) {
    const Polynomial Folded = Side.folded();
    return !(Folded - Folded.constantTerm()).asSymbol() && !Folded.asConstant();
  };
  const bool AnyUnsigned = Condition.anySymbol(
      [&](const Symbol &S) { return isUnsigned(S, Nest.AST); });
  Arithmetic In = arithmeticFor(Condition);
  const Symbol *A = Greater.asSymbol();
  const Symbol *B = Less.asSymbol();
  if (IsAtom(Greater) && IsAtom(Less) &&
      (!A || !B || (A->Type == B->Type && !A->Type.isNull())))
    In = "";
  // An unsigned value that stands for a negative one shows only as signed.
  if (((MayOverflow(Greater) || MayOverflow(Less)) && !isAllWide(Condition)) ||
      (AnyUnsigned && Less == 0 && !IsStrict))
    In = "long";
  // Subtracting from the other side is safe where adding to INT_MAX is not.
  for (auto [Side, Other] :
       {std::pair(&Greater, &Less), std::pair(&Less, &Greater)}) {
    const Coefficient Added = Side->constantTerm();
    if (Added <= 0 || Side->size() == 0)
      continue;
    if (mayBeHuge(*Side))
      return fail();
    if (!AnyUnsigned || !In.empty()) {
      *Side += -Added;
      *Other += -Added;
    }
  }
  const std::string Equal = IsStrict ? " " : "= ";
  return GreaterFirst ? sum(Greater, In) + " >" + Equal + sum(Less, In)
                      : sum(Less, In) + " <" + Equal + sum(Greater, In);
}

std::string Speller::test(const Polynomial &Condition) {
  const bool HasGreater = llvm::any_of(Condition.terms(), [](const auto &Term) {
    return Term.second > 0 && !Term.first.empty();
  });
  return comparison(Condition, HasGreater);
}

std::string Speller::test(const Polynomial &Condition, const Symbol *Counter) {
  return comparison(Condition, Condition.coefficientOf({Counter}) > 0);
}

} // namespace tma::analysis
