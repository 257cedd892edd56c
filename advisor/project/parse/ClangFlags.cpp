// Only flags that are known to change the meaning of the source are passed on.
// The rest may be GCC's alone, and may come from someone else's build tree and
// load a plugin or write a file.
#include "advisor/project/parse/ClangFlags.h"

#include "advisor/project/Files.h"
#include "advisor/project/discover/GuessCommand.h"

#include "clang/Options/Options.h"
#include "llvm/Option/ArgList.h"
#include "llvm/Support/Regex.h"

namespace tma {
namespace {

bool changesMeaning(llvm::StringRef Name) {
  static const llvm::Regex Plain(
      "^-(O([0-3gsz]|fast)?|ansi|std=.*|stdlib=.*|nostdinc(\\+\\+)?|pthread|"
      "trigraphs|undef|m(32|64)|march=.*|x|target|isysroot|-sysroot(=.*)?|"
      "-target=.*|-gcc-(toolchain|install-dir)=.*)$");
  static const llvm::Regex Feature(
      "^-f(no-)?(access-control|aligned-new|asm|associative-math|blocks|"
      "builtin(-.*)?|char8_t|exceptions|fast-math|finite-math-only|"
      "fp-contract=(on|off|fast)|freestanding|gnu-keywords|gnu89-inline|"
      "math-errno|ms-extensions|openmp(-simd|=lib[a-z0-9]*)?|operator-names|"
      "pack-struct(=[0-9]+)?|pic|PIC|pie|PIE|reciprocal-math|rounding-math|"
      "rtti|short-enums|short-wchar|signed-zeros|sized-deallocation|"
      "strict-aliasing|strict-overflow|trapv|(un)?signed-char|"
      "unsafe-math-optimizations|wrapv)$");
  return Plain.match(Name) || Feature.match(Name);
}

/// Whether Clang knows the flag; with \p Group, whether it is of that kind.
bool isKnown(const std::string &Name, llvm::opt::OptSpecifier Group = {}) {
  unsigned Missing = 0, Count = 0;
  const llvm::opt::InputArgList Parsed = clang::getDriverOptTable().ParseArgs(
      {Name.c_str(), "value"}, Missing, Count,
      llvm::opt::Visibility(clang::options::ClangOption));
  const llvm::opt::Option &Option = (*Parsed.begin())->getOption();
  return Group.isValid() ? Option.matches(Group)
                         : !Option.matches(clang::options::OPT_UNKNOWN) &&
                               !Option.hasFlag(clang::options::Unsupported);
}

/// The flags, with those for a later stage of the compiler in plain form.
Words unwrapped(const Words &Flags) {
  Words Plain;
  for (const Flag &F : flagsIn(Flags))
    if (F.Name == "-Xclang" || F.Name == "-Xpreprocessor")
      Plain.push_back(F.Value.str());
    else if (F.Name.starts_with("-Wp,"))
      for (const llvm::StringRef Word : llvm::split(F.Name.substr(4), ','))
        Plain.push_back(Word.str());
    else
      F.appendTo(Plain);
  return Plain;
}

std::string gccDirectoryOf(const UnitInfo &Unit) {
  return "/usr/lib/gcc/x86_64-linux-gnu/" + gccVersionOf(Unit).str();
}

/// Has Clang take the same C++ library and standard as the user's GCC.
void matchGcc(const UnitInfo &Unit, Words &Arguments) {
  if (gccVersionOf(Unit).empty())
    return;
  const std::string Install = gccDirectoryOf(Unit);
  if (holds(Install, Unit.IsCxx ? "libstdc++.so" : "crtbegin.o"))
    llvm::append_values(Arguments, "--gcc-install-dir=" + Install, "-idirafter",
                        Install + "/include");
  // "GNU C++17 12.2.0" names the standard even where no flag does.
  const llvm::StringRef Standard = llvm::StringRef(Unit.Producer)
                                       .drop_front(strlen("GNU C"))
                                       .split(' ')
                                       .first;
  if (!Standard.ltrim('+').empty())
    Arguments.push_back("-std=gnu" + Standard.lower());
}

void addForcedInclude(const Flag &F, const CompileCommand &Command,
                      Words &Arguments) {
  // Past the driver, which would take a precompiled namesake instead.
  llvm::append_values(Arguments, "-Xclang", F.Name.str(), "-Xclang",
                      holds(Command.Directory, F.Value)
                          ? joinPath(Command.Directory, F.Value)
                          : F.Value.str());
}

} // namespace

FileContents standInsFor(const UnitInfo *Unit) {
  // Clang's header defers to GCC's, whose macros Clang cannot compile.
  const std::string Atomics =
      Unit ? gccDirectoryOf(*Unit) + "/include/stdatomic.h" : "";
  if (!llvm::sys::fs::exists(Atomics))
    return {};
  return {{Atomics, "#undef __CLANG_STDATOMIC_H\n" +
                        contentsOf(TMA_RESOURCE_DIR "/include/stdatomic.h")}};
}

Words clangArguments(const CompileCommand &Command, const UnitInfo *Unit) {
  const bool IsCxx = Unit ? Unit->IsCxx
                          : llvm::StringRef(Command.Compiler).contains("++") ||
                                !Command.File.ends_with(".c");
  // Silencing warnings also admits what GCC only warns of, such as narrowing
  // and implicit declarations, which Clang rejects by default.
  Words Arguments = {TMA_CLANG,
                     "--no-default-config",
                     "-fsyntax-only",
                     "-resource-dir",
                     TMA_RESOURCE_DIR,
                     "-Wno-everything",
                     "-ferror-limit=1",
                     "-fno-spell-checking",
                     "-fbracket-depth=4096",
                     "-fconstexpr-steps=100000000",
                     "-x",
                     IsCxx ? "c++" : "c"};
  if (Unit)
    matchGcc(*Unit, Arguments);

  const Words Flags = unwrapped(Command.Flags);
  for (const Flag &F : flagsIn(Flags)) {
    const std::string Name = F.Name.str();
    // GCC ignores the other language's standard.
    if (F.Name.starts_with("-std=") && F.Name.contains("++") != IsCxx)
      continue;
    if (F.isIncludeDirectory())
      Flag{F.Name, joinPath(Command.Directory, F.Value)}.appendTo(Arguments);
    else if (F.isForcedInclude())
      addForcedInclude(F, Command, Arguments);
    else if (F.isMacro() || (changesMeaning(Name) && isKnown(Name)) ||
             (Name.starts_with("-m") &&
              isKnown(Name, clang::options::OPT_m_x86_Features_Group)))
      F.appendTo(Arguments);
  }
  Arguments.push_back(Command.File);
  return Arguments;
}

} // namespace tma
