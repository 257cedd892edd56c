// What advice consists of. These are plain values with no ties to Clang, so
// they outlive the AST that they came from.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace tma {

struct SourcePosition {
  std::string File; ///< Absolute.
  unsigned Line = 0;
  unsigned Column = 0; ///< In bytes, from 1.
  bool operator==(const SourcePosition &) const = default;
};

/// A remark about a piece of source text.
struct Note {
  SourcePosition Where;
  unsigned Length = 0; ///< The bytes to underline, within that line.
  std::string Message;
};

/// Replaces bytes of a file.
struct Edit {
  std::string File; ///< Absolute.
  unsigned Offset = 0;
  unsigned Length = 0;
  std::string Text;
  bool operator==(const Edit &) const = default;
};

/// From safest to least safe.
enum class Safety {
  /// The same behaviour for every input on which the original is defined.
  Proven,
  /// Proven given a run-time test, with the original code as the fallback.
  Guarded,
  /// Right only if the fix's named assumptions hold.
  Assumed,
  /// There is no edit.
  Advice,
};

class Plan;

struct Fix {
  /// What it does, as an order: "make 'j' the innermost loop".
  std::string Title;
  Safety Level = Safety::Proven;
  /// Why it is safe, or what it tests or assumes.
  std::string Justification;
  /// The names that --assume must admit.
  std::vector<std::string> Assumptions;
  /// They do not overlap, and all refer to the original files.
  std::vector<Edit> Edits;
  /// For a fix that spans units, what will yield the edits; see Plan.h. No fix
  /// in a report still has one.
  std::shared_ptr<Plan> Pending;
  /// The compiler should make no jumps of the new lines, unless they spell one.
  /// The verifier looks.
  bool BranchFree = false;
};

/// A picture of a record, and of what the hot code wants from it.
struct StructMap {
  struct Field {
    std::string Name;
    uint64_t Offset = 0;
    uint64_t Bytes = 0;
    /// The share of the visited records in which the hot code uses it.
    double Use = 0;
  };
  std::string Name;
  uint64_t Bytes = 0;
  /// By offset. What lies between them is padding.
  std::vector<Field> Fields;
  /// The part of the fetched cache lines that the hot code does not use.
  double Waste = 0;
};

/// More flags for the whole build. They are measured, but never written.
struct BuildChange {
  std::vector<std::string> Flags;
  /// What the user gives up for them; may be empty.
  std::string Price;
  /// What to add to the build file, or else to the command line. The host fills
  /// them in.
  std::string Line;
  std::string File;
};

struct Finding {
  std::string Rule;
  /// The start and the last line of the hot code.
  SourcePosition Where;
  unsigned EndLine = 0;
  std::string Function;
  /// Of all samples, as a fraction of one.
  double Share = 0;
  std::string Message;
  std::vector<Note> Evidence;
  std::optional<StructMap> Map;
  /// Alternatives, the most promising first.
  std::vector<Fix> Fixes;
  /// Why there is no fix.
  std::optional<Note> Obstacle;
  /// The code is a template in a header, so other units may instantiate it in
  /// ways that this one did not. See confirm().
  bool SharedTemplate = false;
  /// A rule whose safe fix of the same lines makes this finding needless.
  std::string YieldsTo;
  /// Alternatives, for a finding that has no fixes. Verdict::Fix then counts
  /// these.
  std::vector<BuildChange> Builds;

  bool overlaps(const Finding &Other) const {
    return Where.File == Other.Where.File && Where.Line <= Other.EndLine &&
           Other.Where.Line <= EndLine;
  }

  Safety safety() const {
    return Fixes.empty() ? Safety::Advice : Fixes.front().Level;
  }
};

/// Turns a finding into advice.
void withdrawFixes(Finding &F, Note Reason);

/// One text may be compiled in several ways. This keeps the edits that another
/// analysis of it arrived at too, at the lower of their two safeties. A plan
/// stays, since it will see every unit for itself.
void keepCommonFixes(Finding &F, const std::optional<Finding> &Other);

} // namespace tma
