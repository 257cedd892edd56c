#include "advisor/cli/Commands.h"
#include "advisor/cli/Console.h"
#include "advisor/lsp/Server.h"

#include <unistd.h>

using namespace llvm;

namespace tma {

Expected<int> lspCommand(const Arguments &Args) {
  if (describeRules(Args.Rules).empty())
    return createStringError("--rules '" + Args.Rules +
                             "' selects no rule; `tma-advise explain` lists "
                             "them");
  if (isatty(STDIN_FILENO))
    tell(Severity::Note, "this is a language server, for an editor to start; "
                         "Ctrl-D ends it");
  editor::serve({.ProfilePath = Args.Input,
                 .BuildDirectory = Args.BuildDirectory,
                 .Rules = Args.Rules,
                 .Assumptions = Args.Verifying.Assumptions});
}

} // namespace tma
