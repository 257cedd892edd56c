// The command line, as a value.
#pragma once

#include "advisor/verify/Verify.h"
#include "profiler/collect/Recorder.h"

#include <variant>

namespace tma {

enum class Subcommand {
  Run,
  Record,
  Import,
  Report,
  Export,
  Optimize,
  Merge,
  Diff,
  Lsp,
  Explain,
  Machine,
  Doctor
};
enum class Format { Text, Json, Sarif, Yaml, Patch, Html };

struct Arguments {
  Subcommand Action = Subcommand::Run;
  /// The program and its arguments, the files to import, merge or compare, or
  /// the rule to explain.
  std::vector<std::string> Operands;

  std::string Input;
  /// With `%h` and `%p` filled in.
  std::string Output;
  Format Form = Format::Text;
  /// The function whose source and assembly stand in for the report.
  std::optional<std::string> Annotate;
  std::string BuildDirectory;
  EvidenceSource Evidence = EvidenceSource::Auto;
  std::vector<std::string> Events;
  std::vector<std::string> Binaries;
  std::string Rules = "*";
  bool Refresh = false;

  /// The running process to record, if not 0, and for how long.
  pid_t Pid = 0;
  std::optional<std::chrono::duration<double>> Duration;

  bool Training = false;

  /// What `export` writes: bolt, clang, gcc or pprof.
  std::string To;
  bool SkipBad = false;

  bool Pgo = false;
  bool NoBolt = false;
  std::string Bolt;

  /// For `diff`: by what fraction the time may grow.
  std::optional<double> FailAbove;

  bool Causal = false;
  bool Verify = false;
  bool Fix = false;
  VerifyOptions Verifying;

  /// The options, as given, that a suggested next command should repeat.
  std::vector<std::string> Lasting;

  /// The status for a failure of ours. A command that runs a program passes
  /// that program's status on, so it keeps its own apart as `env` does.
  int failureStatus() const {
    return runsProgram() ? LaunchError::OurFault : 1;
  }
  bool runsProgram() const {
    using enum Subcommand;
    return Action == Run || Action == Record || Action == Optimize;
  }
};

/// The arguments, or the exit status once help or an error has been printed.
std::variant<Arguments, int> parseArguments(std::vector<std::string> Words);

} // namespace tma
