#pragma once

#include <optional>
#include <string>
#include <vector>

namespace tma {

/// How one translation unit is compiled.
struct CompileCommand {
  std::string Directory;
  /// Absolute.
  std::string File;
  /// The file as the compiler was given it, which `__FILE__` repeats.
  std::string Spelling;
  /// Without launchers such as ccache.
  std::string Compiler;
  /// With response files expanded, and without inputs and outputs.
  std::vector<std::string> Flags;
  /// The object file, where the build names it.
  std::string Output;
  /// The build recorded this command. Otherwise it was pieced together from the
  /// debug info and makefiles, and may lack a `-D`.
  bool Known = false;
  /// Why a parse with it may not show all the code that was compiled. Empty
  /// once a guess has been held against the debug info and found no fault.
  std::optional<std::string> Doubt;
};

} // namespace tma
