// Makes listings. A profile holds neither source nor machine code, so both are
// read from files, and used only if they are those that were recorded.
#pragma once

#include "advisor/annotate/Listing.h"
#include "advisor/report/Report.h"

namespace tma {

class Disassembler;

struct AnnotateOptions {
  /// Paths below it are shown relative to it.
  std::string Directory;
  /// Copies of binaries that are no longer where they were recorded.
  std::vector<std::string> Binaries;
  /// What files held before this command edited them.
  SourceTexts Originals;
};

class Annotator {
public:
  Annotator(const CostMap &Costs, AnnotateOptions Opts);
  ~Annotator();

  /// It cannot fail: what is missing is among the remarks.
  Listing list(const CostMap::Function &F);

  /// The function's file, or else its module, as the user sees it.
  std::string placeOf(const CostMap::Function &F) const;

private:
  struct Source {
    std::string Text;
    /// Empty unless the text is the one that was recorded.
    std::vector<llvm::StringRef> Lines;
    std::string Remark;
  };
  struct Binary {
    std::unique_ptr<Disassembler> Code;
    std::string Remark;
  };
  struct Stretch;

  std::string nameOf(uint32_t File) const;

  const Source &sourceOf(uint32_t File);
  void addCosts(const CostMap::Function &F, const CostMap::Line &Spent,
                ListedLine &Row) const;
  void listSource(const CostMap::Function &F, Listing &L);

  Binary &binaryOf(uint32_t Index);
  std::map<CodeAddress, Stretch> stretchesOf(const CostMap::Function &F,
                                             Listing &L);
  bool addLine(const CostMap::Function &F, Stretch &S, uint32_t Step) const;
  void listAssembly(const CostMap::Function &F, Listing &L);

  const CostMap &Costs;
  const Profile &P;
  const AnnotateOptions Opts;
  std::map<uint32_t, Source> Sources;
  std::map<uint32_t, Binary> Binaries;
};

/// The functions that the user means by a name or by FILE:LINE, hottest first.
/// There are several only for the instances of one template. The error says
/// what to type instead.
llvm::Expected<std::vector<const CostMap::Function *>>
findFunction(const CostMap &Costs, llvm::StringRef Asked,
             llvm::StringRef Directory);

} // namespace tma
