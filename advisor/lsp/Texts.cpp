#include "advisor/lsp/Texts.h"

#include "advisor/project/Files.h"

using namespace llvm;

namespace tma::editor {

uint64_t stampOf(StringRef Path) {
  sys::fs::file_status Status;
  if (sys::fs::status(Path, Status))
    return 0;
  return hash_combine(
      Status.getLastModificationTime().time_since_epoch().count(),
      Status.getSize(), Status.getUniqueID().getFile());
}

void Texts::update(const lsp::URIForFile &Uri, std::string Text,
                   int64_t Version) {
  Document New{Uri, canonicalPath(Uri.file()), std::move(Text), Version};
  Generation += New.Text != textOf(New.Path);
  std::erase_if(Open, [&](const Document &D) { return D.Uri == Uri; });
  Open.insert(Open.begin(), std::move(New));
}

void Texts::close(const lsp::URIForFile &Uri) {
  if (!find(Uri))
    return;
  const Document Closed = *find(Uri);
  std::erase_if(Open, [&](const Document &D) { return D.Uri == Uri; });
  Generation += Closed.Text != textOf(Closed.Path);
}

void Texts::refresh() {
  for (auto &[Path, File] : Disk)
    if (const uint64_t Stamp = stampOf(Path); Stamp != File.Stamp) {
      Saved Now{Stamp, contentsOf(Path)};
      Generation += Now.Text != File.Text && !documentOf(Path);
      File = std::move(Now);
    }
}

const Document *Texts::find(const lsp::URIForFile &Uri) const {
  const auto Found = std::ranges::find(Open, Uri, &Document::Uri);
  return Found == Open.end() ? nullptr : &*Found;
}

const Document *Texts::documentOf(StringRef Path) const {
  const auto Found =
      find_if(Open, [&](const Document &D) { return D.Path == Path; });
  return Found == Open.end() ? nullptr : &*Found;
}

const std::string &Texts::onDisk(const std::string &Path) {
  const auto [Entry, IsNew] = Disk.try_emplace(Path);
  if (IsNew)
    Entry->second = {stampOf(Path), contentsOf(Path)};
  return Entry->second.Text;
}

const std::string &Texts::textOf(const std::string &Path) {
  const Document *Buffer = documentOf(Path);
  return Buffer ? Buffer->Text : onDisk(Path);
}

StringRef Texts::asShown(const std::string &Path) {
  StringRef Text = textOf(Path);
  if (!documentOf(Path))
    Text.consume_front("\uFEFF");
  return Text;
}

bool Texts::hidesCarriageReturns() {
  return any_of(Open, [&](const Document &D) {
    return StringRef(onDisk(D.Path)).contains("\r\n") &&
           !StringRef(D.Text).contains('\r');
  });
}

FileContents Texts::unsaved() {
  FileContents Buffers;
  for (const Document &D : Open)
    if (textOf(D.Path) != onDisk(D.Path))
      Buffers.emplace(D.Path, D.Text);
  return Buffers;
}

lsp::URIForFile Texts::uriOf(StringRef Path) const {
  if (const Document *Buffer = documentOf(Path))
    return Buffer->Uri;
  std::string Spelling = Path.str();
  size_t Longest = 1;
  for (const Document &D : Open)
    for (const std::string &Folder : pathAndAncestors(parentOf(D.Uri.file())))
      if (const std::string Real = canonicalPath(Folder);
          Real.size() > Longest && isWithin(Path, Real)) {
        Longest = Real.size();
        Spelling = joinPath(Folder, relativeTo(Path, Real));
      }
  return expectedToOptional(lsp::URIForFile::fromFile(Spelling))
      .value_or(lsp::URIForFile());
}

std::shared_ptr<const Drift> Texts::driftOf(const std::string &Path,
                                            const std::string &Earlier) {
  const StringRef Shown = asShown(Path);
  Comparison &Last = Compared[{Path, hashSource(Earlier)}];
  if (!Last.Result || Last.ShownHash != hashSource(Shown))
    Last = {hashSource(Shown), std::make_shared<Drift>(Earlier, Shown.str())};
  return Last.Result;
}

} // namespace tma::editor
