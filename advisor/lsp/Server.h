// The language server. docs/editors.md describes what it does.
#pragma once

#include "advisor/lsp/Recording.h"

namespace tma::editor {

/// Talks to an editor on stdin and stdout, and ends the process when that is
/// over, without waiting for a parser that may still be running.
[[noreturn]] void serve(const Settings &Given);

} // namespace tma::editor
