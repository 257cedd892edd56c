// The subcommands, one to a file. Each returns the exit status.
#pragma once

#include "advisor/cli/Arguments.h"

namespace tma {

llvm::Expected<int> runCommand(const Arguments &Args);
llvm::Expected<int> recordCommand(const Arguments &Args);
llvm::Expected<int> importCommand(const Arguments &Args);
llvm::Expected<int> reportCommand(const Arguments &Args);
llvm::Expected<int> exportCommand(const Arguments &Args);
llvm::Expected<int> optimizeCommand(const Arguments &Args);
llvm::Expected<int> mergeCommand(const Arguments &Args);
llvm::Expected<int> diffCommand(const Arguments &Args);
llvm::Expected<int> lspCommand(const Arguments &Args);
llvm::Expected<int> explainCommand(const Arguments &Args);
llvm::Expected<int> machineCommand(const Arguments &Args);
llvm::Expected<int> doctorCommand();

} // namespace tma
