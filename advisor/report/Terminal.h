// Text that is safe to show on a terminal, in colour where the stream has it.
#pragma once

#include "llvm/ADT/Twine.h"
#include "llvm/Support/raw_ostream.h"

#include <string>
#include <vector>

namespace tma {

/// The width of a report that goes to no terminal.
constexpr unsigned DefaultColumns = 80;

/// One character as a terminal will show it.
struct Glyph {
  /// Itself, or a stand-in such as "<U+001B>" for a control character and
  /// "<FF>" for a byte that is not UTF-8. A tab stays a tab.
  std::string Shown;
  unsigned Bytes = 1;   ///< Of the original text.
  unsigned Columns = 1; ///< Of the terminal.
};

/// The first character of \p Text, which is not empty.
Glyph firstGlyph(llvm::StringRef Text);

/// \p Text with stand-ins for all that could steer a terminal, line ends too.
std::string printable(llvm::StringRef Text);

unsigned columnsOf(llvm::StringRef Text);

/// printable(), and ended by "..." if it would be wider than \p Columns.
std::string clipped(llvm::StringRef Text, unsigned Columns);

/// Breaks \p Text at spaces into lines of at most \p Columns. A longer word has
/// a line to itself.
std::vector<std::string> wrapped(llvm::StringRef Text, unsigned Columns);

enum class Style { Plain, Bold, Faint, Error, Warning, Note, Good, Bad, Title };

/// Streams as printable() text in a style.
class Styled {
public:
  Styled(Style Look, const llvm::Twine &Text) : Look(Look), Text(Text.str()) {}
  friend llvm::raw_ostream &operator<<(llvm::raw_ostream &Out, const Styled &S);

private:
  Style Look;
  std::string Text;
};

enum class Severity { Error, Warning, Note };

/// Writes "WHERE: warning: MESSAGE" and a line end. Further lines of the
/// message are indented.
void writeMessage(llvm::raw_ostream &Out, Severity Level,
                  const llvm::Twine &Message,
                  llvm::StringRef Where = "tma-advise");

} // namespace tma
