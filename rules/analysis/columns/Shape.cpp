#include "rules/analysis/columns/Shape.h"

#include "rules/advice/Locations.h"
#include "rules/advice/Subject.h"
#include "rules/analysis/columns/Text.h"
#include "rules/analysis/effects/Syntax.h"

#include "clang/AST/Attr.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"

using namespace clang;
using llvm::StringRef;

namespace tma::analysis::columns {
namespace {

const CXXMethodDecl *ownCopyOrDestructor(const CXXRecordDecl &Class) {
  for (const CXXMethodDecl *Method : Class.methods()) {
    const auto *Constructor = dyn_cast<CXXConstructorDecl>(Method);
    if (Method->isUserProvided() &&
        (isa<CXXDestructorDecl>(Method) || Method->isCopyAssignmentOperator() ||
         Method->isMoveAssignmentOperator() ||
         (Constructor && Constructor->isCopyOrMoveConstructor())))
      return Method;
  }
  return nullptr;
}

/// Whether no program can tell when, or how often, it is copied or destroyed.
bool isPlainValue(QualType Type, const ASTContext &AST, unsigned Depth = 0) {
  constexpr unsigned MaxDepth = 8;
  const CXXRecordDecl *Class =
      AST.getBaseElementType(Type)->getAsCXXRecordDecl();
  if (!Class || Type.isTriviallyCopyableType(AST))
    return true;
  const auto IsPlain = [&](QualType Part) {
    return isPlainValue(Part, AST, Depth + 1);
  };
  if (Depth == MaxDepth)
    return false;
  if (const StringRef Name = containerName(Type); !Name.empty())
    return llvm::is_contained({"basic_string", "vector", "array", "deque",
                               "list", "map", "set", "unordered_map",
                               "unordered_set", "pair", "optional", "allocator",
                               "unique_ptr", "shared_ptr"},
                              Name) &&
           llvm::all_of(cast<ClassTemplateSpecializationDecl>(Class)
                            ->getTemplateArgs()
                            .asArray(),
                        [&](const TemplateArgument &Argument) {
                          return Argument.getKind() != TemplateArgument::Type ||
                                 IsPlain(Argument.getAsType());
                        });
  return Class->hasDefinition() && !Class->isPolymorphic() &&
         Class->getNumBases() == 0 && !ownCopyOrDestructor(*Class) &&
         llvm::all_of(Class->fields(), [&](const FieldDecl *F) {
           return IsPlain(F->getType());
         });
}

StringRef faultOf(const FieldDecl &Field, unsigned &Owners) {
  const ASTContext &AST = Field.getASTContext();
  const QualType Type = Field.getType();
  const QualType Inner = AST.getBaseElementType(Type);
  if (Field.isUnnamedBitField() || Field.isAnonymousStructOrUnion())
    return "has no name";
  if (Type->isReferenceType() || Inner.isConstQualified() || Field.isMutable())
    return "is const, mutable or a reference";
  if (Inner.isVolatileQualified() || Inner->isAtomicType() ||
      containerName(Inner) == "atomic")
    return "is volatile or atomic";
  if (Type->isIncompleteArrayType() || Field.hasAttr<AlignedAttr>())
    return "has an open length or an alignment of its own";
  if (Type->isArrayType() && !Type.isTriviallyCopyableType(AST))
    return "is an array of objects that own something";
  if (Field.getLocation().isMacroID())
    return "is declared by a macro";
  // Within one column, pointers still let go of their objects in order.
  const bool IsOnlyOwner = containerName(Type).ends_with("_ptr") &&
                           !isPlainValue(Type, AST) && ++Owners == 1;
  return IsOnlyOwner || isPlainValue(Type, AST)
             ? ""
             : "runs code of its own when it is copied or destroyed";
}

/// A use of `this` that could keep the address of the new object, which is a
/// temporary once the fields are stored apart.
const Stmt *leakIn(const Stmt *S, llvm::SmallPtrSetImpl<const Decl *> &Seen,
                   bool IsLent = false) {
  if (!S || isa<CXXThisExpr>(S))
    return S;
  const auto IsOwnField = [](const Expr *E) {
    const auto *Member = dyn_cast<MemberExpr>(E->IgnoreParenImpCasts());
    return Member && isa<CXXThisExpr>(Member->getBase()->IgnoreImpCasts());
  };
  if (const auto *Default = dyn_cast<CXXDefaultInitExpr>(S))
    return leakIn(Default->getExpr(), Seen);
  if (const auto *Unary = dyn_cast<UnaryOperator>(S);
      Unary && Unary->getOpcode() == UO_AddrOf &&
      IsOwnField(Unary->getSubExpr()))
    return S;
  if (const auto *Member = dyn_cast<MemberExpr>(S);
      Member && IsOwnField(Member)) {
    const auto *Method = dyn_cast<CXXMethodDecl>(Member->getMemberDecl());
    if (!Method || !Seen.insert(Method).second)
      return nullptr;
    return Method->hasBody() ? leakIn(Method->getBody(), Seen) : S;
  }
  if (const auto *Decay = dyn_cast<ImplicitCastExpr>(S);
      Decay && !IsLent && Decay->getCastKind() == CK_ArrayToPointerDecay &&
      IsOwnField(Decay))
    return S;
  for (const Stmt *Child : S->children())
    if (const Stmt *Leak = leakIn(Child, Seen,
                                  isa<CallExpr, ArraySubscriptExpr>(S) ||
                                      (IsLent && isa<CastExpr>(S))))
      return Leak;
  return nullptr;
}

std::vector<const Stmt *> codeOf(const CXXConstructorDecl &Constructor) {
  const FunctionDecl *Definition = nullptr;
  std::vector<const Stmt *> Code{Constructor.getBody(Definition)};
  if (Definition)
    for (const auto *Init : cast<CXXConstructorDecl>(Definition)->inits())
      Code.push_back(Init->getInit());
  return Code;
}

/// Whether an object can be made and overwritten without anyone noticing.
bool hasIdleDefault(const CXXRecordDecl &Class) {
  const ASTContext &AST = Class.getASTContext();
  const auto IsIdle = [&](const Stmt *S) {
    const auto *Init = dyn_cast_or_null<Expr>(S);
    if (!Init)
      return !S || S->children().empty();
    const auto *Make = dyn_cast<CXXConstructExpr>(Init);
    return !Init->HasSideEffects(AST) ||
           (Make && Make->getNumArgs() == 0 &&
            Make->getConstructor()->getParent()->isInStdNamespace());
  };
  if (!Class.hasDefaultConstructor() ||
      !llvm::all_of(Class.fields(), [&](const FieldDecl *Field) {
        return IsIdle(Field->getInClassInitializer());
      }))
    return false;
  return llvm::all_of(Class.ctors(), [&](const CXXConstructorDecl *Each) {
    return !Each->isDefaultConstructor() ||
           (!Each->isDeleted() &&
            (Each->isDefaulted() ||
             (Each->hasBody() && llvm::all_of(codeOf(*Each), IsIdle))));
  });
}

const TypedefNameDecl *aliasInC(const RecordDecl &Record) {
  const auto *Alias =
      dyn_cast_or_null<TypedefNameDecl>(Record.getNextDeclInContext());
  return Alias && !isa<CXXRecordDecl>(Record) &&
                 Alias->getUnderlyingType()->getAsRecordDecl() == &Record
             ? Alias
             : nullptr;
}

std::string spellingOf(const RecordDecl &Record) {
  std::string Text = nameOf(Record);
  if (const auto *Instance =
          dyn_cast<ClassTemplateSpecializationDecl>(&Record)) {
    llvm::raw_string_ostream Out(Text);
    printTemplateArgumentList(Out, Instance->getTemplateArgs().asArray(),
                              Record.getASTContext().getPrintingPolicy());
  }
  if (isa<CXXRecordDecl>(Record) || !Record.getIdentifier())
    return Text;
  return aliasInC(Record) ? aliasInC(Record)->getName().str()
                          : "struct " + Text;
}

FieldShape shapeOf(const FieldDecl &Field) {
  const ASTContext &AST = Field.getASTContext();
  const SourceManager &SM = AST.getSourceManager();
  const RecordDecl &Record = *Field.getParent();
  const auto OffsetOf = [&](SourceLocation Loc) {
    return SM.getFileOffset(SM.getExpansionLoc(Loc));
  };
  // A type or a constant that the record declares needs its name in front.
  const auto Between = [&](unsigned Begin, unsigned End) {
    return mapWords(
        SM.getBufferData(SM.getFileID(Field.getLocation())).slice(Begin, End),
        [&](StringRef Word) {
          const auto Known = AST.Idents.find(Word);
          const bool IsMember =
              isa<CXXRecordDecl>(Record) && Known != AST.Idents.end() &&
              llvm::any_of(Record.lookup(Known->second), [](const Decl *D) {
                return !isa<FieldDecl, FunctionDecl>(D) && !D->isImplicit();
              });
          return (IsMember ? nameOf(Record) + "::" : "") + Word.str();
        });
  };
  const FieldDecl *First =
      *llvm::find_if(Record.fields(), [&](const FieldDecl *Other) {
        return Other->getBeginLoc() == Field.getBeginLoc();
      });
  const unsigned Name = OffsetOf(Field.getLocation());
  const unsigned AfterName = Name + Field.getName().size();
  const unsigned End =
      OffsetOf(Field.getTypeSourceInfo()->getTypeLoc().getEndLoc()) + 1;
  std::string Specifier = Between(OffsetOf(First->getBeginLoc()),
                                  OffsetOf(startOfDeclarator(*First)));
  std::string Prefix = Between(OffsetOf(startOfDeclarator(Field)), Name);
  std::string Suffix = End > AfterName ? Between(AfterName, End) : "";

  if (StringRef(Specifier).contains('{') ||
      isa<ClassTemplateSpecializationDecl>(Record)) {
    Specifier =
        isa<CXXRecordDecl>(Record)
            ? "decltype(" + spellingOf(Record) + "::" + nameOf(Field) + ")"
            : "__typeof__(((" + spellingOf(Record) + " *)0)->" + nameOf(Field) +
                  ")";
    Prefix = Suffix = "";
  }
  if (Field.isBitField())
    Suffix = " : " + textOf(Field.getBitWidth()->getSourceRange(), AST).str();
  return {Field.getName().str(),
          StringRef(Specifier).rtrim().str() + " " + Prefix,
          Suffix,
          Field.getType()->isArrayType(),
          Field.getType()->isBooleanType(),
          Field.isBitField(),
          Field.getType().isTriviallyCopyableType(AST)};
}

FileStyle styleOf(StringRef Text, unsigned Start, unsigned Brace,
                  unsigned Field) {
  FileStyle Style{.Margin = marginAt(Text, Start).str()};
  if (StringRef Inner = marginAt(Text, Field);
      Inner.consume_front(Style.Margin) && !Inner.empty())
    Style.Indent = Inner;
  if (Text.substr(lineEnd(Text, Start)).starts_with("\r\n"))
    Style.LineEnd = "\r\n";
  Style.BracesOnOwnLine =
      Text.slice(lineStart(Text, Brace), Brace).trim().empty();
  Style.StarsLeanLeft =
      Text.count("& ") + Text.count("* ") > Text.count(" &") + Text.count(" *");
  return Style;
}

} // namespace

bool Shape::isTrivial() const {
  return llvm::all_of(Fields, std::mem_fn(&FieldShape::IsTrivial));
}

std::optional<Note> whyInseparable(const RecordDecl &Record) {
  const ASTContext &AST = Record.getASTContext();
  const auto At = [&](const NamedDecl &D, const Twine &Fault) {
    return noteAt(D.getLocation(), ("'" + nameOf(D) + "' " + Fault).str(), AST);
  };
  if (Record.isUnion() || nameOf(Record).empty())
    return At(Record, "is a union, or has no name");
  if (Record.getBraceRange().getBegin().isMacroID())
    return At(Record, "is defined by a macro");
  if (const auto *Class = dyn_cast<CXXRecordDecl>(&Record)) {
    if (!AST.getLangOpts().CPlusPlus11)
      return At(Record, "is compiled as C++98, and the new code needs C++11");
    if (Class->getInstantiatedFromMemberClass() ||
        Class->getTemplateSpecializationKind() == TSK_ExplicitSpecialization ||
        (Class->isLocalClass() &&
         Class->isLocalClass()->isTemplateInstantiation()))
      return At(Record, "is a part of a template");
    if (Class->getNumBases() != 0 || Class->isPolymorphic())
      return At(Record, "has a base class or virtual functions");
    if (const CXXMethodDecl *Own = ownCopyOrDestructor(*Class))
      return noteAt(Own->getLocation(),
                    "this would run at other times than it does now", AST);
  }
  unsigned Owners = 0;
  for (const FieldDecl *Field : Record.fields())
    if (const StringRef Fault = faultOf(*Field, Owners); !Fault.empty())
      return At(*Field, Fault);
  std::vector<const Stmt *> Construction;
  for (const FieldDecl *Field : Record.fields())
    Construction.push_back(Field->getInClassInitializer());
  if (const auto *Class = dyn_cast<CXXRecordDecl>(&Record))
    for (const CXXConstructorDecl *Constructor : Class->ctors())
      llvm::append_range(Construction, codeOf(*Constructor));
  llvm::SmallPtrSet<const Decl *, 4> Seen;
  for (const Stmt *Code : Construction)
    if (const Stmt *Leak = leakIn(Code, Seen))
      return noteAt(Leak->getSourceRange(),
                    "the constructor may keep the address of the element", AST);
  return std::nullopt;
}

Shape shapeOf(const RecordDecl &Record) {
  const ASTContext &AST = Record.getASTContext();
  const SourceManager &SM = AST.getSourceManager();
  Shape Result{.Name = aliasInC(Record) ? spellingOf(Record) : nameOf(Record),
               .Spelling = spellingOf(Record),
               .IsCxx = isa<CXXRecordDecl>(Record),
               .HasInline = AST.getLangOpts().C99 || Result.IsCxx};
  for (const FieldDecl *Field : Record.fields())
    Result.Fields.push_back(shapeOf(*Field));
  if (const auto *Class = dyn_cast<CXXRecordDecl>(&Record)) {
    if (!Class->isExternallyVisible())
      Result.MaybeUnused = AST.getLangOpts().CPlusPlus17 ? "[[maybe_unused]] "
                                                         : "[[gnu::unused]] ";
    Result.StartsAsZero = Class->hasTrivialDefaultConstructor();
    Result.HasPrivateParts = llvm::any_of(Class->decls(), [](const Decl *D) {
      return isa<NamedDecl>(D) && !D->isImplicit() &&
             D->getAccess() != AS_public;
    });
    if (Class->isAggregate() &&
        llvm::none_of(Result.Fields, std::mem_fn(&FieldShape::IsArray)))
      Result.Assemble = Shape::Assembly::Braces;
    else if (!hasIdleDefault(*Class))
      Result.Assemble = Shape::Assembly::Constructor;
  }

  const auto OffsetOf = [&](SourceLocation Loc) {
    return SM.getFileOffset(SM.getExpansionLoc(Loc));
  };
  const auto *Instance = dyn_cast<ClassTemplateSpecializationDecl>(&Record);
  const RecordDecl &Written =
      Instance ? *Instance->getTemplateInstantiationPattern() : Record;
  const SourceRange Braces = Written.getBraceRange();
  const StringRef Text = SM.getBufferData(SM.getFileID(Braces.getBegin()));
  const unsigned Begin = OffsetOf(Written.getOuterLocStart());
  Result.Start = startWithComments(Text, Begin);
  Result.AfterBrace = OffsetOf(Braces.getBegin()) + 1;
  Result.End = Text.find(';', OffsetOf(Braces.getEnd())) + 1;
  for (unsigned *Offset : {&Result.AfterBrace, &Result.End})
    if (const StringRef Rest =
            Text.slice(*Offset, lineEnd(Text, *Offset)).trim();
        Rest.empty() || Rest.starts_with("//") ||
        (Rest.starts_with("/*") && Rest.ends_with("*/")))
      *Offset = lineEnd(Text, *Offset);
  Result.Style = styleOf(Text, Begin, OffsetOf(Braces.getBegin()),
                         OffsetOf(Record.field_begin()->getBeginLoc()));
  Result.Style.IsSpacedOut =
      Text.substr(Result.End).take_while(isWhitespace).count('\n') > 1;
  return Result;
}

} // namespace tma::analysis::columns
