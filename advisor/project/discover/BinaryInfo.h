// What an executable or shared library tells of how it was built.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <optional>
#include <set>
#include <string>
#include <vector>

namespace tma {

/// A source file that left a trace in the debug info.
struct SeenFile {
  /// As the compiler found it, so perhaps relative.
  std::string Spelling;
  std::string Path;
};

struct UnitInfo {
  SeenFile Main;
  std::string Directory;
  std::string Producer;
  bool IsCxx = false;
  /// Those that are not the system's.
  std::vector<SeenFile> Headers;
  /// The `-D` and `-U` flags, which `-g3` records.
  std::optional<std::vector<std::string>> MacroFlags;
  std::string Binary;
  /// In the binary's .debug_info; none if only a profile describes the unit.
  std::optional<uint64_t> Offset;
};

struct BinaryInfo {
  std::string Path;
  std::vector<UnitInfo> Units;
  /// Those that held a system header.
  std::set<std::string> SystemDirectories;

  bool IsLibrary = false;
  bool IsPositionIndependent = false;
  bool IsStatic = false;
  bool CallsAssert = false;
  /// As `-fuse-ld` calls it; empty for the GNU linker.
  std::string Linker;
  std::string Soname;
  std::vector<std::string> Needed;
  /// DT_RUNPATH or DT_RPATH.
  std::string SearchPath;
  /// Where in the file the DT_RPATH tag is, if that is what it has.
  std::optional<uint64_t> RpathTagOffset;

  /// The search path's directories, with $ORIGIN filled in.
  std::vector<std::string> libraryDirectories() const;
};

/// Reads no debug info. None unless it is a 64-bit ELF program or library.
std::optional<BinaryInfo> readLinkage(llvm::StringRef Path);

/// Adds the C, C++ and assembly units, with their paths as they were recorded.
void readUnits(BinaryInfo &Binary);

} // namespace tma
