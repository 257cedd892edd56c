// The text of each file as the user sees it: that of its buffer if it is open,
// and else that on disk.
#pragma once

#include "advisor/lsp/Drift.h"
#include "advisor/project/Project.h"

namespace tma::editor {

struct Document {
  /// As the editor spells it.
  lsp::URIForFile Uri;
  /// Without symbolic links.
  std::string Path;
  std::string Text;
  int64_t Version = 0;
};

/// Changes when the file is written or replaced; 0 if there is none.
uint64_t stampOf(llvm::StringRef Path);

/// Paths are without symbolic links.
class Texts {
public:
  /// Opens the document, or replaces its text.
  void update(const lsp::URIForFile &Uri, std::string Text, int64_t Version);
  void close(const lsp::URIForFile &Uri);
  /// Reads those files again that have changed on disk.
  void refresh();

  /// The one that changed last comes first. Links let one file be open under
  /// several names, and its text is then that of the first.
  const std::vector<Document> &documents() const { return Open; }
  const Document *find(const lsp::URIForFile &Uri) const;
  const Document *documentOf(llvm::StringRef Path) const;

  const std::string &textOf(const std::string &Path);
  const std::string &onDisk(const std::string &Path);
  /// What positions refer to. An editor hides a file's byte order mark.
  llvm::StringRef asShown(const std::string &Path);
  /// Whether the editor was seen to hide the CR of CRLF, as Emacs does.
  bool hidesCarriageReturns();
  /// The buffers that differ from their files.
  FileContents unsaved();
  /// Counts the changes of any text that was asked for.
  uint64_t generation() const { return Generation; }

  /// Through the same symbolic links as the open documents, or the editor would
  /// take it for another file.
  lsp::URIForFile uriOf(llvm::StringRef Path) const;

  /// From an earlier text of the file to the one shown.
  std::shared_ptr<const Drift> driftOf(const std::string &Path,
                                       const std::string &Earlier);

private:
  struct Saved {
    uint64_t Stamp = 0;
    std::string Text;
  };
  struct Comparison {
    uint64_t ShownHash = 0;
    std::shared_ptr<const Drift> Result;
  };

  std::vector<Document> Open;
  std::map<std::string, Saved> Disk;
  /// By path, and the hash of the earlier text.
  std::map<std::pair<std::string, uint64_t>, Comparison> Compared;
  uint64_t Generation = 0;
};

} // namespace tma::editor
