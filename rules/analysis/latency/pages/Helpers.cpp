#include "rules/analysis/latency/pages/Helpers.h"

#include "rules/advice/Locations.h"

#include "llvm/ADT/StringExtras.h"

using namespace clang;
using namespace tma::arrays;

namespace tma::latency {
namespace {

struct Definition {
  StringRef Name;
  /// `$` is the file's suffix, and `@` is "inline" with what it needs.
  StringRef Text;
  std::optional<Helper> Calls;
};

// Only whole huge pages are named, so small blocks cost no system call, and the
// size of a small page does not matter.
constexpr std::array<Definition, 7> Definitions{{
    {"advise_huge_pages",
     R"(/* Asks for huge pages. This must come before the memory is first touched. */
@ void *advise_huge_pages$(void *region, size_t region_bytes) {
#ifdef MADV_HUGEPAGE
  const uintptr_t huge_page = 2 << 20, from = ADDRESS;
  const uintptr_t first = (from + huge_page - 1) / huge_page * huge_page;
  const uintptr_t last = (from + region_bytes) / huge_page * huge_page;
  const int saved_errno = errno;
  if (first != 0 && first < last)
    madvise(POINTER, last - first, MADV_HUGEPAGE);
  errno = saved_errno;
#endif
  (void)region_bytes;
  return region;
})"},
    {"collapse_into_huge_pages",
     R"(/* Moves memory that is in use already to huge pages, on Linux 6.1 or later. */
@ void *collapse_into_huge_pages$(void *region, size_t region_bytes) {
#ifdef MADV_HUGEPAGE
  const uintptr_t huge_page = 2 << 20, from = ADDRESS;
  const uintptr_t first = (from + huge_page - 1) / huge_page * huge_page;
  const uintptr_t last = (from + region_bytes) / huge_page * huge_page;
  const int saved_errno = errno, madv_collapse = 25;
  if (first < last)
    madvise(POINTER, last - first, madv_collapse);
  errno = saved_errno;
#endif
  return advise_huge_pages$(region, region_bytes);
})",
     Helper::Advise},
    {"huge_memalign",
     R"(@ int huge_memalign$(void **region, size_t alignment, size_t region_bytes) {
  const int failure = posix_memalign(region, alignment, region_bytes);
  if (!failure)
    advise_huge_pages$(*region, region_bytes);
  return failure;
})",
     Helper::Advise},
    {"huge_array",
     R"(template <typename Element> Element *huge_array$(size_t length) {
  Element *elements = new Element[length];
  advise_huge_pages$(elements, length * sizeof(Element));
  return ::new (static_cast<void *>(elements)) Element[length]();
})",
     Helper::Advise},
    {"reserve_huge_pages", R"(template <typename Element>
void reserve_huge_pages$(std::vector<Element> &elements, size_t length) {
  if (elements.empty() && length > elements.capacity()) {
    elements.reserve(length);
    advise_huge_pages$(elements.data(), length * sizeof(Element));
  }
})",
     Helper::Advise},
    {"huge_vector",
     R"(template <typename Element> std::vector<Element> huge_vector$(size_t length) {
  std::vector<Element> elements;
  reserve_huge_pages$(elements, length);
  elements.resize(length);
  return elements;
})",
     Helper::Reserve},
    {"huge_vector", R"(template <typename Element>
std::vector<Element> huge_vector$(size_t length, const Element &filler) {
  std::vector<Element> elements;
  reserve_huge_pages$(elements, length);
  elements.assign(length, filler);
  return elements;
})",
     Helper::Reserve},
}};

const Definition &definitionOf(Helper Kind) {
  return Definitions[size_t(Kind)];
}

std::string replaced(StringRef Text, StringRef Old, StringRef New) {
  return llvm::join(llvm::split(Text, Old), New);
}

/// As the first line that follows an opening brace has it.
StringRef indentOf(StringRef Text) {
  for (StringRef Rest = Text; !(Rest = Rest.split('{').second).empty();)
    if (StringRef Next = Rest.ltrim('\r');
        Next.consume_front("\n") &&
        (Next.starts_with("\t") || Next.starts_with("  ")))
      return Next.take_while(isHorizontalWhitespace)
          .take_front(Next.starts_with("\t") ? 1 : 4);
  return "  ";
}

/// With the file's indentation for each two spaces.
std::string reindented(StringRef Text, StringRef Indent) {
  std::vector<std::string> Lines;
  for (StringRef Line : llvm::split(Text, '\n')) {
    std::string &New = Lines.emplace_back();
    while (Line.consume_front("  "))
      New += Indent;
    New += Line;
  }
  return llvm::join(Lines, "\n");
}

} // namespace

std::string Helpers::use(Helper Kind, SourceLocation Where,
                         const ASTContext &AST) {
  const SourceManager &SM = AST.getSourceManager();
  Where = SM.getExpansionLoc(Where);
  const auto [Entry, IsNew] =
      Files.try_emplace(pathOf(SM.getFileID(Where), SM));
  File &Own = Entry->second;
  if (IsNew || SM.getFileOffset(Where) <
                   Own.AST->getSourceManager().getFileOffset(Own.Start)) {
    Own.AST = &AST;
    Own.Start = Where;
  }
  const auto IsTaken = [&](const Definition &D) {
    return All.hasIdentifier(D.Name.str() + Own.Suffix);
  };
  if (IsNew)
    do
      Own.Suffix = Suffixes++ ? llvm::utostr(Suffixes) : "";
    while (llvm::any_of(Definitions, IsTaken));
  for (std::optional Each(Kind); Each; Each = definitionOf(*Each).Calls)
    Own.Used.insert(*Each);
  return definitionOf(Kind).Name.str() + Own.Suffix;
}

void Helpers::write(Patch &Text) const {
  for (const File &Own : llvm::make_second_range(Files)) {
    const bool IsCxx = Own.AST->getLangOpts().CPlusPlus;
    const Region First = *regionOf(Own.Start, *Own.AST);
    const unsigned At = First.Where.Begin;
    const analysis::SourceText Style(*Own.AST, Own.Start);
    std::vector<std::vector<StringRef>> Headers{
        {"<errno.h>", "<cerrno>"},
        {"<stddef.h>", "<cstddef>", "<stdlib.h>", "<cstdlib>"},
        {"<stdint.h>", "<cstdint>"}};
    if (Own.Used.contains(Helper::Array))
      Headers.push_back({"<new>", "<memory>"});
    if (Own.Used.contains(Helper::Reserve))
      Headers.push_back({"<vector>"});
    std::string New;
    for (const std::vector<StringRef> &AnyOf : Headers)
      if (std::vector<Edit> Added;
          !Style.include(AnyOf, At, Added) || !Added.empty())
        New += "#include " + AnyOf.front().str() + "\n";
    // In strictly standard C, the C library hides madvise().
    const auto Misc = Own.AST->Idents.find("__USE_MISC");
    const bool IsStrict = !IsCxx && (Misc == Own.AST->Idents.end() ||
                                     !Misc->getValue()->hadMacroDefinition());
    New += IsStrict ? "#ifdef __linux__\n#include <linux/mman.h>\nint "
                      "madvise(void *, size_t, int);\n#endif"
                    : "#ifdef __linux__\n#include <sys/mman.h>\n#endif";
    for (const Helper Each : Own.Used)
      New += "\n\n" + definitionOf(Each).Text.str();
    New = replaced(New, "$", Own.Suffix);
    New = replaced(New, "@",
                   IsCxx                        ? "inline"
                   : Own.AST->getLangOpts().C99 ? "static inline"
                                                : "static");
    New = replaced(New, "ADDRESS",
                   IsCxx ? "reinterpret_cast<uintptr_t>(region)"
                         : "(uintptr_t)region");
    New = replaced(New, "POINTER",
                   IsCxx ? "reinterpret_cast<void *>(first)" : "(void *)first");
    const Edit Added =
        Style.insertAfterIncludes(reindented(New, indentOf(First.Buffer)), At);
    Text.replace(First.with({Added.Offset, Added.Offset}), Added.Text);
  }
}

} // namespace tma::latency
