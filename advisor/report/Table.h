// Tables for a terminal.
#pragma once

#include "advisor/report/Breakdown.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/raw_ostream.h"

namespace tma {

struct Column {
  enum class Kind { Name, Words, Number };
  llvm::StringRef Title;
  Kind Holds = Kind::Words;
  std::vector<std::string> Cells;
  unsigned Width = 0;
};

template <typename Row, typename Function>
Column column(llvm::StringRef Title, Column::Kind Holds,
              llvm::ArrayRef<Row> Rows, Function CellOf) {
  Column C{Title, Holds};
  for (const Row &R : Rows)
    C.Cells.push_back(CellOf(R));
  return C;
}

/// The cells that name some code: its function, and its line or else module.
std::string functionOf(const Whereabouts &Where);
std::string sourceOf(const Whereabouts &Where, llvm::StringRef Directory);

/// Rows that begin with a figure. An empty column is left out, and names give
/// way to the width of the terminal.
class Table {
public:
  /// Where the first of the columns begins.
  static constexpr unsigned Margin = 10;

  Table(std::optional<unsigned> TerminalColumns, std::vector<Column> All);

  void writeTitles(llvm::raw_ostream &Out, llvm::StringRef First) const;
  void writeRow(llvm::raw_ostream &Out, llvm::StringRef Figure,
                size_t Index) const;
  void writeRow(llvm::raw_ostream &Out, double Share, size_t Index) const;

private:
  std::string
  row(llvm::function_ref<llvm::StringRef(const Column &)> CellOf) const;

  std::vector<Column> Columns;
};

} // namespace tma
