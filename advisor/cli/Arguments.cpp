// CLI11 never sees the program's own words: it would take their options for
// ours, and split an argument such as "[1,2]" as a list. So the line is first
// cut where the program's name begins.
#include "advisor/cli/Arguments.h"

#include "advisor/cli/Console.h"
#include "advisor/store/Store.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <CLI/CLI.hpp>
#include <unistd.h>

namespace tma {
namespace {

constexpr auto Summary =
    "Tells why a program is slow, at which line, and offers a source edit.\n"
    "Build the program with optimisation and -g; no hardware counters are "
    "needed.\n";

constexpr auto Examples = R"(Examples:
  tma-advise ./app input.txt           run it once, and advise
  tma-advise --verify ./app            also measure each fix
  tma-advise --fix ./app               also apply those that paid
  tma-advise record ./app              record now...
  tma-advise report --format json      ...and report later
  tma-advise report --format patch | git apply
  tma-advise report --format html -o report.html
  tma-advise report --annotate main    source and assembly, with their times
  tma-advise import perf.data          take what perf recorded elsewhere
  tma-advise optimize --pgo -o fast ./app
                                       write a build with PGO and BOLT

The program keeps its stdin, stdout and stderr, and its exit status becomes
ours. 125 is a failure of tma-advise, 126 a program that cannot be run, and
127 one that is not found.)";

constexpr auto RerunWarning =
    " (this reruns the program, and so repeats its side effects)";

/// Help with a usage line of our own, since CLI11 does not see the operands.
class HelpFormatter : public CLI::Formatter {
public:
  explicit HelpFormatter(std::string Usage) : Usage(std::move(Usage)) {
    column_width(24);
  }
  std::string make_usage(const CLI::App *, std::string) const override {
    return "Usage: tma-advise " + Usage + "\n";
  }
  std::string make_option_opts(const CLI::Option *Option) const override {
    return Option->get_expected_min() == 0 ? "" : " " + Option->get_type_name();
  }

private:
  std::string Usage;
};

/// Declares the command line, and fills in Arguments as CLI11 parses it.
class Grammar {
public:
  explicit Grammar(Arguments &Args) : Args(Args) {
    App.option_defaults()->multi_option_policy(
        CLI::MultiOptionPolicy::TakeLast);
    App.set_help_flag("-h,--help", "Print this help");
    App.formatter(std::make_shared<HelpFormatter>(
        "[options] [--] PROGRAM [ARGS...]\n"
        "       tma-advise SUBCOMMAND [options]"));

    CLI::App &Record = add(Subcommand::Record, "record",
                           "[options] [--] PROGRAM [ARGS...]\n"
                           "       tma-advise record [options] --pid PID",
                           "Run a program and keep its profile");
    addSaving(Record);
    addEvidence(Record);
    addJoining(Record);
    Record.add_flag("--training", Args.Training,
                    "Count more branches, for export; costs up to 5%");

    CLI::App &Import = add(Subcommand::Import, "import", "[options] FILE...",
                           "Make a profile of perf.data or perf stat output");
    addSaving(Import);
    list(Import, "--binary", Args.Binaries, "FILE",
         "A binary that has moved, or a folder of them")
        ->check(CLI::ExistingPath.description(""));

    CLI::App &Report = add(Subcommand::Report, "report", "[options]",
                           "Advise from a recorded profile");
    addReading(Report);
    addReporting(Report, "stdout");
    addVerifying(Report);
    addAnnotating(Report);

    addExport();
    addOptimize();
    addMerge();
    addDiff();
    addLsp();

    add(Subcommand::Explain, "explain", "[RULE]",
        "List the rules, or explain one");
    CLI::App &Machine = add(Subcommand::Machine, "machine", "[options]",
                            "Measure this machine's caches, memory and core");
    choice(Machine, "--format", Args.Form,
           {{"text", Format::Text}, {"json", Format::Json}},
           "text (default), or json");
    Machine.add_flag("--refresh", Args.Refresh,
                     "Measure again, though the figures are cached");
    add(Subcommand::Doctor, "doctor", "",
        "Show what this machine allows, and how to allow more");

    App.set_version_flag("--version", "tma-advise " TMA_VERSION,
                         "Print the version");
    addReporting(App, "stderr");
    addEvidence(App);
    addVerifying(App);
    App.footer(Examples);
  }

  /// Throws what CLI11 does.
  void parse(std::vector<std::string> Words) {
    std::vector<std::string> Ours = separate(std::move(Words));
    // A subcommand's options may also precede it.
    if (Chosen != &App)
      Ours.insert(Ours.begin(), Chosen->get_name());
    std::reverse(Ours.begin(), Ours.end());
    App.parse(Ours);
    for (const char *Name : {"-p", "--rules", "--assume", "--tolerance",
                             "--build", "--check", "--metric"})
      if (const CLI::Option *Option = Chosen->get_option_no_throw(Name))
        for (const std::string &Value : Option->results())
          Args.Lasting.insert(Args.Lasting.end(), {Name, Value});
  }

  std::string help() const { return App.help(); }
  std::string helpCommand() const {
    return Chosen == &App ? "tma-advise --help"
                          : "tma-advise " + Chosen->get_name() + " --help";
  }

private:
  CLI::App &add(Subcommand Action, const std::string &Name,
                const std::string &Usage, const std::string &Description) {
    CLI::App *Sub = App.add_subcommand(Name, Description);
    Sub->formatter(std::make_shared<HelpFormatter>(Name + " " + Usage));
    Subcommands[Name] = Action;
    return *Sub;
  }

  static CLI::Option *text(CLI::App &Command, const std::string &Name,
                           std::string &Value, const std::string &Placeholder,
                           const std::string &Description) {
    return Command.add_option(Name, Value, Description)->type_name(Placeholder);
  }

  /// An option that may be repeated.
  static CLI::Option *list(CLI::App &Command, const std::string &Name,
                           std::vector<std::string> &Values,
                           const std::string &Placeholder,
                           const std::string &Description) {
    const auto Add = [&Values](const std::string &Value) {
      Values.push_back(Value);
    };
    return Command.add_option_function<std::string>(Name, Add, Description)
        ->trigger_on_parse()
        ->type_name(Placeholder);
  }

  /// An option whose value is one of some names.
  template <typename Enum>
  static void choice(CLI::App &Command, const std::string &Name, Enum &Value,
                     const std::vector<std::pair<std::string, Enum>> &Choices,
                     const std::string &Description) {
    const auto Choose = [=, &Value](const std::string &Given) {
      const auto Names = llvm::make_first_range(Choices);
      const auto Found = llvm::find(Names, Given);
      if (Found == Names.end())
        throw CLI::ValidationError(Name, "this version has no '" + Given +
                                             "'; choose from " +
                                             llvm::join(Names, ", "));
      Value = Choices[Found - Names.begin()].second;
    };
    Command.add_option_function<std::string>(Name, Choose, Description)
        ->type_name("NAME");
  }

  static CLI::Option *time(CLI::App &Command, const std::string &Name,
                           std::optional<std::chrono::duration<double>> &Value,
                           const std::string &Description) {
    const auto Set = [Name, &Value](double Seconds) {
      if (!(Seconds > 0 && Seconds < 1e8))
        throw CLI::ValidationError(Name, "give a time such as 90s");
      Value.emplace(Seconds);
    };
    const std::map<std::string, double> Units = {
        {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}};
    return Command.add_option_function<double>(Name, Set, Description)
        ->transform(CLI::AsNumberWithUnit(Units).description(""))
        ->type_name("TIME");
  }

  CLI::Option *binaries(CLI::App &Command, const std::string &Description) {
    return list(Command, "--binary", Args.Binaries, "FILE", Description)
        ->check(CLI::ExistingFile.description(""));
  }

  void addJoining(CLI::App &Command) {
    const auto Join = [this](const std::string &Given) {
      if (!llvm::to_integer(Given, Args.Pid, 10) || Args.Pid <= 0)
        throw CLI::ValidationError("--pid", "'" + Given +
                                                "' is not the id of a process");
    };
    CLI::Option *Pid =
        Command
            .add_option_function<std::string>(
                "--pid", Join, "Record a process that is already running")
            ->type_name("PID");
    time(Command, "--duration", Args.Duration,
         "With --pid: for how long, as in 30s (default: until Ctrl-C)")
        ->needs(Pid);
  }

  void addExport() {
    CLI::App &Export =
        add(Subcommand::Export, "export", "[options] --to NAME -o FILE",
            "Write a profile for BOLT, Clang, GCC or pprof");
    addReading(Export);
    text(Export, "--to", Args.To, "NAME", "bolt, clang, gcc, or pprof")
        ->check(CLI::IsMember({"bolt", "clang", "gcc", "pprof"}))
        ->required();
    binaries(Export, "The program or library that the file is for");
    text(Export, "-o", Args.Output, "FILE", "Where to write it")->required();
  }

  void addOptimize() {
    CLI::App &Optimize =
        add(Subcommand::Optimize, "optimize",
            "[options] -o BINARY [--] PROGRAM [ARGS...]",
            "Train on a run, and write a faster binary that behaves the same");
    text(Optimize, "-o", Args.Output, "BINARY", "Where to write it")
        ->required();
    CLI::Option *Pgo = Optimize.add_flag(
        "--pgo", Args.Pgo, "Before BOLT, recompile with the profile");
    binaries(Optimize, "What to optimise, if PROGRAM only starts or loads it");
    text(Optimize, "-i", Args.Input, "PROFILE",
         "Train on this profile, and use the run to check the result");
    CLI::Option *Bolt = text(Optimize, "--bolt", Args.Bolt, "CMD",
                             "The llvm-bolt to run, and more flags for it");
    Optimize.add_flag("--no-bolt", Args.NoBolt, "With --pgo: only recompile")
        ->needs(Pgo)
        ->excludes(Bolt);
    addBuildDirectory(Optimize);
    addMeasuring(Optimize, "Checking the result");
  }

  void addMerge() {
    CLI::App &Merge =
        add(Subcommand::Merge, "merge", "[options] -o PROFILE INPUT...",
            "Add up the profiles of many runs");
    text(Merge, "-o", Args.Output, "PROFILE", "Where to write the sum")
        ->required();
    binaries(Merge, "Take only the runs of this build");
    Merge.add_flag("--skip-bad", Args.SkipBad,
                   "Warn of an input that cannot be merged, and go on");
    Merge.footer("An INPUT is a profile, a directory of them, or @FILE with an "
                 "input on each line\n(@- is stdin). N,INPUT counts N times.");
  }

  void addDiff() {
    CLI::App &Diff = add(Subcommand::Diff, "diff", "[options] BEFORE AFTER",
                         "Compare two profiles, by function and by bottleneck");
    text(Diff, "-o", Args.Output, "FILE", "Write it there (default: stdout)");
    choice(Diff, "--format", Args.Form,
           {{"text", Format::Text}, {"json", Format::Json}},
           "text (default), or json");
    const auto Limit = [this](llvm::StringRef Given) {
      // A bare 0.05 might mean 5%.
      const bool HasSign = Given.consume_back("%");
      double Percent = 0;
      if (!llvm::to_float(Given, Percent) || Given.empty() ||
          !(Percent >= (HasSign || Percent == 0 ? 0 : 1) && Percent < 1e6))
        throw CLI::ValidationError("--fail-above",
                                   "give a percentage such as 5%");
      Args.FailAbove = Percent / 100;
    };
    Diff.add_option_function<std::string>(
            "--fail-above", Limit,
            "Exit with 2 if the time has grown by more, as in 5%")
        ->type_name("PERCENT");
  }

  void addLsp() {
    CLI::App &Lsp = add(Subcommand::Lsp, "lsp", "[options]",
                        "Serve the findings to an editor, beside clangd");
    text(Lsp, "-i", Args.Input, "PROFILE",
         "The profile (default: the newest in the .tma/ above each file)");
    addRules(Lsp);
    addBuildDirectory(Lsp);
    addAssume(Lsp);
    Lsp.add_flag("--stdio")->description("Ignored; some editors pass it");
  }

  void addRules(CLI::App &Command) {
    text(Command, "--rules", Args.Rules, "LIST",
         "Globs of the rules to apply, as in '*,-loop-*'");
  }

  CLI::Option *addAssume(CLI::App &Command) {
    return Command
        .add_option("--assume", Args.Verifying.Assumptions,
                    "Admit the fixes that need this assumption")
        ->type_name("NAME")
        ->delimiter(',')
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }

  void addReading(CLI::App &Command) {
    text(Command, "-i", Args.Input, "PROFILE",
         "The profile (default: the newest in .tma/)");
  }

  void addEvidence(CLI::App &Command) {
    choice(Command, "--evidence", Args.Evidence,
           {{"auto", EvidenceSource::Auto},
            {"hardware", EvidenceSource::Hardware},
            {"software", EvidenceSource::Software},
            {"timer", EvidenceSource::Timer}},
           "auto (default), hardware, software, or timer");
    list(Command, "--event", Args.Events, "NAME",
         "Also count this event, as libpfm4 names it");
  }

  void addSaving(CLI::App &Command) {
    text(Command, "-o", Args.Output, "PROFILE",
         "Where to keep it; %h is the host and %p our process id (default: "
         ".tma/ in the project)");
    addBuildDirectory(Command);
  }

  void addBuildDirectory(CLI::App &Command) {
    Command.add_option("-p", Args.BuildDirectory)
        ->description("The build directory, if the binary is not in it")
        ->check(CLI::ExistingDirectory.description(""))
        ->type_name("DIR");
  }

  void addReporting(CLI::App &Command, const std::string &Stream) {
    text(Command, "-o", Args.Output, "FILE",
         "Write the report there (default: " + Stream + "; - is stdout)");
    choice(Command, "--format", Args.Form,
           {{"text", Format::Text},
            {"json", Format::Json},
            {"sarif", Format::Sarif},
            {"yaml", Format::Yaml},
            {"patch", Format::Patch},
            {"html", Format::Html}},
           "text (default), json, sarif, yaml, patch, or html");
    addRules(Command);
    addBuildDirectory(Command);
  }

  void addAnnotating(CLI::App &Command) {
    CLI::Option *Annotate =
        Command
            .add_option("--annotate", Args.Annotate,
                        "Show one function's source and assembly instead")
            ->type_name("FUNCTION");
    for (const char *Other : {"--format", "--verify", "--fix", "--causal"})
      Annotate->excludes(Other);
    binaries(Command, "For assembly: a copy of a binary that has moved");
  }

  void addVerifying(CLI::App &Command) {
    const std::string Group = "Measuring fixes";
    for (CLI::Option *Option :
         {Command.add_flag(
              "--verify", Args.Verify,
              "Rebuild, check and time each fix in a scratch copy"),
          Command.add_flag(
              "--fix", Args.Fix,
              "Verify, then write the safe fixes that were faster"),
          Command.add_flag(
              "--causal", Args.Causal,
              "For threads: rank code by what faster code would gain"),
          addAssume(Command),
          Command
              .add_option("--tolerance", Args.Verifying.Tolerance,
                          "Relative error allowed after a fix that rounds "
                          "differently (0.001)")
              ->type_name("FRACTION")
              ->check(CLI::Range(0.0, 0.5).description(""))})
      Option->group(Group + RerunWarning);
    addMeasuring(Command, Group);
  }

  void addMeasuring(CLI::App &Command, const std::string &Group) {
    VerifyOptions &V = Args.Verifying;
    for (CLI::Option *Option :
         {text(Command, "--build", V.BuildCommand, "CMD",
               "How to build, where that cannot be inferred"),
          text(Command, "--check", V.CheckCommand, "CMD",
               "Tests that each new version must pass"),
          text(Command, "--metric", V.Metric, "REGEX",
               "Score by a number in the output (or min:..., max:...)"),
          time(Command, "--budget", V.Budget,
               "The most time to spend, as in 90s or 5m")})
      Option->group(Group + RerunWarning);
  }

  bool takesValue(const std::string &Word) {
    const auto Takes = [&](const CLI::App *Command) {
      const CLI::Option *Option = Command->get_option_no_throw(Word);
      return Option && Option->get_expected_min() > 0;
    };
    return Takes(&App) || llvm::any_of(Subcommands, [&](const auto &Entry) {
             return Takes(App.get_subcommand(Entry.first));
           });
  }

  /// Finds the subcommand and the operands, and returns our options.
  std::vector<std::string> separate(std::vector<std::string> Words) {
    std::vector<std::string> Ours;
    auto Word = Words.begin();
    for (; Word != Words.end() && *Word != "--"; ++Word) {
      if (Chosen == &App && Subcommands.contains(*Word)) {
        Chosen = App.get_subcommand(*Word);
        Args.Action = Subcommands[*Word];
        continue;
      }
      const bool IsOption = Word->starts_with('-') && *Word != "-";
      // Files may have options after them; a program's are its own.
      if (!IsOption && !Args.runsProgram()) {
        Args.Operands.push_back(*Word);
        continue;
      }
      if (!IsOption)
        break;
      Ours.push_back(*Word);
      if (takesValue(*Word) && Word + 1 != Words.end())
        Ours.push_back(*++Word);
    }
    if (Word != Words.end() && *Word == "--")
      ++Word;
    Args.Operands.insert(Args.Operands.end(), Word, Words.end());
    return Ours;
  }

  Arguments &Args;
  CLI::App App{Summary, "tma-advise"};
  CLI::App *Chosen = &App;
  std::map<std::string, Subcommand> Subcommands;
};

/// What is wrong with the operands; empty if nothing is.
std::string checkOperands(const Arguments &Args) {
  const size_t Count = Args.Operands.size();
  if (Args.Pid)
    return Count == 0 ? "" : "give either --pid or a program, not both";
  if (Args.Action == Subcommand::Optimize && Args.Binaries.size() > 1)
    return "--binary: one is optimised at a time";
  if (Args.runsProgram())
    return Count == 0 ? "name the program to run" : "";
  if (Args.Action == Subcommand::Merge)
    return Count == 0 ? "name the profiles to merge" : "";
  if (Args.Action == Subcommand::Diff)
    return Count == 2 ? "" : "name two profiles, the earlier one first";
  if (Args.Action == Subcommand::Import)
    return Count == 0 ? "name a perf.data, or a file of perf stat's output"
                      : "";
  const size_t Allowed = Args.Action == Subcommand::Explain ? 1 : 0;
  if (Count <= Allowed)
    return "";
  return "unexpected argument '" + Args.Operands[Allowed] + "'" +
         (Args.Action == Subcommand::Report || Args.Action == Subcommand::Export
              ? " (a profile goes after -i)"
              : "");
}

/// Gives each rank of a parallel job a file of its own.
std::string withHostAndProcess(llvm::StringRef Pattern) {
  std::string Path;
  while (!Pattern.empty()) {
    if (Pattern.consume_front("%h")) {
      Path += hostName();
    } else if (Pattern.consume_front("%p")) {
      Path += std::to_string(getpid());
    } else {
      Path += Pattern.front();
      Pattern = Pattern.drop_front(Pattern.starts_with("%%") ? 2 : 1);
    }
  }
  return Path;
}

} // namespace

std::variant<Arguments, int> parseArguments(std::vector<std::string> Words) {
  Arguments Args;
  Grammar Syntax(Args);
  if (Words.empty()) {
    standardError() << Syntax.help();
    return Args.failureStatus();
  }
  std::string Mistake;
  try {
    Syntax.parse(std::move(Words));
    Mistake = checkOperands(Args);
    Args.Output = withHostAndProcess(Args.Output);
  } catch (const CLI::CallForVersion &Version) {
    standardOutput() << Version.what() << '\n';
    return 0;
  } catch (const CLI::CallForHelp &) {
    standardOutput() << Syntax.help();
    return 0;
  } catch (const CLI::ParseError &Failure) {
    Mistake = Failure.what();
  }
  if (Mistake.empty())
    return Args;
  tell(Severity::Error, Mistake + "; see `" + Syntax.helpCommand() + "`");
  return Args.failureStatus();
}

} // namespace tma
