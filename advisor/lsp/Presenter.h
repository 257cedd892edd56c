// Findings and time in the protocol's terms. A report here is one that
// Workspace::reportOn() made.
#pragma once

#include "advisor/lsp/Recording.h"
#include "advisor/lsp/Texts.h"

namespace tma::editor {

/// What the editor said that it can do.
struct Abilities {
  Encoding Units = Encoding::Utf16;
  bool Markdown = false;
  /// It can refuse an edit that is for an earlier version of a document.
  bool VersionedEdits = false;
  bool RefreshesHints = false;
};

class Presenter {
public:
  Presenter(Texts &Files, const Abilities &Editor)
      : Files(Files), Editor(Editor) {}

  llvm::json::Array diagnostics(const Report &R) const;
  llvm::json::Value hover(const Report &R, const Document &In,
                          lsp::Position At) const;
  llvm::json::Array quickFixes(const Report &R, lsp::Range Selected) const;
  llvm::json::Array hints(const Recording &From, const Document &In,
                          lsp::Range Visible) const;

  /// Whether the range has any line of the finding's hot code.
  static bool touches(lsp::Range Selected, const Finding &F);

private:
  lsp::Range rangeOf(const Note &N) const;
  llvm::json::Value diagnostic(const Report &R, const Finding &F) const;
  std::string describe(const Report &R, const Finding &F) const;
  std::vector<FileChange> changesOf(const Fix &F) const;
  std::optional<llvm::json::Value> workspaceEdit(const Fix &F) const;

  Texts &Files;
  const Abilities &Editor;
};

} // namespace tma::editor
