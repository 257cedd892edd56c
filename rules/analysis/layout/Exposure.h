// Whether a program can tell how a record is laid out: where its fields are,
// and how large it is. A plan that changes either holds one of these and passes
// on its own gather(), namesToFollow() and settle().
//
// It leaves out what depends only on the order of the declarations, such as
// positional initialisers; FieldOrder.h is about that.
#pragma once

#include "rules/advice/Site.h"
#include "rules/advice/Subject.h"

namespace tma::analysis {

/// What a plan does to a record, besides moving its fields.
struct LayoutChange {
  bool Grows = true;
  bool Shrinks = true;
  bool MovesFirstField = true;
};

class Exposure {
public:
  explicit Exposure(const Subject &Record);
  ~Exposure();

  void gather(const UnitContext &Unit);
  std::vector<std::string> namesToFollow() const;
  /// The first use that is not known to be blind to the layout. With
  /// \p Assumed, a use that an assumption covers adds its name there instead.
  std::optional<Note>
  blocker(LayoutChange Change = {},
          std::vector<std::string> *Assumed = nullptr) const;

private:
  struct Facts;
  std::unique_ptr<Facts> Known;
};

} // namespace tma::analysis
