// What this machine lets us record, found by trying.
#pragma once

#include <optional>
#include <string>
#include <system_error>

namespace tma {

struct Refusal {
  /// A clause, such as "kernel.perf_event_paranoid is 3".
  std::string Cause;
  /// The command that would allow it; empty if there is none.
  std::string Cure;
};

/// The cause, with the cure in brackets.
std::string sentence(const Refusal &R);

/// Why perf_event_open cannot take timer samples of a child, if it cannot.
std::optional<Refusal> probePerfEvents();

Refusal explainPerfFailure(std::error_code Failure);

/// Why ptrace cannot stop a child, if it cannot.
std::optional<Refusal> probePtrace();

} // namespace tma
