// Each line puts the flags after those that the build has, as in the trial, so
// that -O3 wins over the -O2 of a build type.
#include "advisor/project/Files.h"
#include "advisor/project/Flags.h"
#include "advisor/project/discover/BuildTree.h"
#include "advisor/project/discover/Makefile.h"
#include "advisor/project/rebuild/Method.h"

using namespace llvm;

namespace tma {
namespace {

struct Language {
  StringRef Meson, Variable;
};

std::vector<Language> languagesOf(const Project &P) {
  std::vector<Language> Used;
  for (const bool IsCxx : {false, true})
    if (any_of(P.binaries(), [&](const BinaryInfo &Binary) {
          return is_contained(
              map_range(Binary.Units, std::mem_fn(&UnitInfo::IsCxx)), IsCxx);
        }))
      Used.push_back(IsCxx ? Language{"cpp", "CXXFLAGS"}
                           : Language{"c", "CFLAGS"});
  return Used;
}

bool isForLinker(StringRef Flag) { return Flag.starts_with("-flto"); }

std::string forCMake(Words Flags) {
  Words Lines;
  // This also picks the archiver that can index such objects.
  if (std::erase_if(Flags, isForLinker))
    Lines.emplace_back("set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)");
  if (!Flags.empty())
    Lines.push_back("add_compile_options(" + join(Flags, " ") + ")");
  return join(Lines, "\n");
}

std::string forMeson(const Project &P, const Words &Flags) {
  Words Names;
  for (const Language &Each : languagesOf(P))
    Names.push_back(Each.Meson.str());
  const std::string Arguments = formatv(
      "('{0}', language: ['{1}'])", join(Flags, "', '"), join(Names, "', '"));
  return "add_project_arguments" + Arguments +
         (any_of(Flags, isForLinker)
              ? "\nadd_project_link_arguments" + Arguments
              : "");
}

/// Autoconf's flags come after any that a Makefile.am can give.
BuildLine forConfigure(const Project &P, const Words &Flags,
                       const std::string &Path) {
  const Makefile Rules(Path, parentOf(Path));
  const std::string Top = Rules.expand("$(top_srcdir)");
  const std::string Script = (Top.empty() ? "." : Top) + "/configure";
  std::string Line = Script;
  for (const Language &Each : languagesOf(P)) {
    const std::string Old = Rules.expand(("$(" + Each.Variable + ") ").str());
    Line += formatv(" {0}={1}", Each.Variable,
                    joinShell(StringRef(Old).ltrim().str() + join(Flags, " ")));
  }
  return {Line, canonicalPath(parentOf(Path), Script)};
}

/// Empty unless the flags would reach the compiler through such a variable.
std::string forMake(const Project &P, const Words &Flags,
                    const std::string &Path) {
  const std::string Text = contentsOf(Path);
  const auto Uses = [&](StringRef Variable) {
    return StringRef(Text).contains(formatv("$({0})", Variable).str()) ||
           StringRef(Text).contains(formatv("${{{0}}", Variable).str());
  };
  const bool HasOwnRecipes =
      any_of(Makefile(Path, parentOf(Path)).rules(), [](const auto &Rule) {
        return any_of(Rule.Recipe, [](StringRef Step) {
          return Step.contains(" -c ") || Step.contains(" -O");
        });
      });
  std::set<StringRef> Variables;
  for (const Language &Each : languagesOf(P))
    if (!Uses(Each.Variable) && Uses("CFLAGS"))
      Variables.insert("CFLAGS");
    else if (Uses(Each.Variable) || !HasOwnRecipes)
      Variables.insert(Each.Variable);
  if (!Variables.empty() && any_of(Flags, isForLinker))
    Variables.insert("LDFLAGS");
  Words Lines;
  for (const StringRef Variable : Variables)
    Lines.push_back(formatv("{0} += {1}", Variable, join(Flags, " ")));
  return join(Lines, "\n");
}

} // namespace

BuildLine lineToAdd(const Project &P, const Words &Flags) {
  const BuildTree &Tree = P.buildTree();
  if (!Tree.SourceDirectory.empty() && holds(Tree.Directory, "CMakeCache.txt"))
    return {forCMake(Flags), joinPath(Tree.SourceDirectory, "CMakeLists.txt")};
  if (!Tree.SourceDirectory.empty())
    return {forMeson(P, Flags), joinPath(Tree.SourceDirectory, "meson.build")};
  const std::string Directory =
      P.binaries().empty() ? "" : directoryToMakeIn(P);
  if (Directory.empty())
    return {join(Flags, " ")};
  const std::string Path = makefileIn(Directory);
  if (holds(Directory, "config.status"))
    return forConfigure(P, Flags, Path);
  if (std::string Lines = forMake(P, Flags, Path); !Lines.empty())
    return {std::move(Lines), Path};
  return {join(Flags, " ")};
}

} // namespace tma
