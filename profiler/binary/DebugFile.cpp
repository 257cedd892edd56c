#include "profiler/binary/DebugFile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CRC.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace tma {

bool hasDwarf(const ElfImage &Image) {
  return Image.section(".debug_info").has_value();
}

std::unique_ptr<ElfImage> findDebugFile(const ElfImage &Image,
                                        StringRef DebugRoot) {
  const StringRef Folder = sys::path::parent_path(Image.path());
  const std::string Id = Image.buildId();
  std::vector<std::string> Candidates;
  if (!Id.empty())
    for (const StringRef Root : {DebugRoot, Folder})
      Candidates.push_back(formatv("{0}/.build-id/{1}/{2}.debug", Root,
                                   Id.substr(0, 2), Id.substr(2)));

  // A file name, padding, and that file's checksum.
  std::optional<uint32_t> Checksum;
  const auto Section = Image.section(".gnu_debuglink");
  if (const StringRef Link = Section ? contentsOf(*Section) : "";
      Link.size() > sizeof(uint32_t)) {
    Checksum = support::endian::read32le(Link.end() - sizeof(uint32_t));
    const StringRef Name = Link.split('\0').first;
    Candidates.push_back((Folder + "/" + Name).str());
    Candidates.push_back((Folder + "/.debug/" + Name).str());
    Candidates.push_back((DebugRoot + Folder + "/" + Name).str());
  }

  for (const std::string &Path : Candidates) {
    std::unique_ptr<ElfImage> File = ElfImage::open(Path);
    if (File && (Id.empty() ? crc32(arrayRefFromStringRef(
                                  File->object().getData())) == Checksum
                            : File->buildId() == Id))
      return File;
  }
  return nullptr;
}

} // namespace tma
