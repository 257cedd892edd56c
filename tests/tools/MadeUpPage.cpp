// Writes the HTML report of an invented run whose fixes were measured. Its one
// argument is put into every text that a report has.
#include "advisor/analyze/Hotspots.h"
#include "advisor/html/Html.h"

using namespace tma;

int main(int Count, char **Arguments) {
  const std::string Text = Count > 1 ? Arguments[1] : "text";
  const std::string Path = "/nowhere/" + Text;
  const std::string Before = "int one; // " + Text + "\r\n\tint two;\r\n";

  const Instruction Code{.Frames = {{0, 0, 1}},
                         .Samples = 100,
                         .Time = {{Bucket::DramLatency, 100}},
                         .Does = {1e8, 1e7, 1e8}};
  const KernelEntry Wait{KernelEntry::Cause::Disk, Text, Text, {{0, 1}}, 0.05};
  const Profile P{.Recorded = {.Command = {Text},
                               .WallSeconds = 0.15,
                               .UserSeconds = 0.1,
                               .Waits = {.Blocked = {Wait}}},
                  .Host = {.Cpu = Text, .Limits = MachineLimits()},
                  .Modules = {{.Path = Path, .Instructions = {{1, Code}}}},
                  .Stacks = {{{0, 9}, NoIndex, 0}, {{0, 1}, 0, 100}},
                  .Functions = {"f" + Text},
                  .Files = {{Path}},
                  .Events = {{Text, 100, EventRole::Time}}};

  const auto FindingOf = [&](const Edit &Change) -> Finding {
    return {.Rule = Text,
            .Where = {Path, 1, 1},
            .Share = 0.9,
            .Message = Text,
            .Evidence = {{{Path, 1, 5}, 3, Text}},
            .Map = {{Text, 72, {{Text, 0, 8, 1}, {"cold", 16, 56, 0}}, 0.875}},
            .Fixes = {{Text, Safety::Assumed, Text, {Text}, {Change}}}};
  };
  const Finding First = FindingOf({Path, 0, 3, "long"});
  // It refers to the text as the first step left it.
  const Finding Second = FindingOf({Path, 5, 3, "uno"});
  const Finding Flags{.Rule = "build-flags",
                      .Where = {Path, 1},
                      .Builds = {{{"-O3"}, Text, Text}}};
  Report R{.Recorded = P.Recorded,
           .Time = breakDown(P),
           .Findings = {Second, First, Flags},
           .Sources = {{Path, Before}},
           .Warnings = {Text}};
  R.Causal = {{{{"f", Path, 1}, 1, 0.9, {{2, 0.25, 0.2, 0.3}}}}, 12};
  R.adopt({.Verdicts = {{.Result = Verdict::Kind::Wrong, .Detail = Text},
                        {Verdict::Kind::Faster, 0, {{3, 2.9, 3.1}}},
                        {Verdict::Kind::SameCode}},
           .Steps = {{First, {3, 2.9, 3.1}}, {Second, {1.5, 1.4, 1.6}}},
           .Total = {{4.4, 4.2, 4.6}},
           .Changes = {{Path, Before, "long uno" + Before.substr(7)}},
           .Notes = {Text}});
  writeHtml(R, P, {}, llvm::outs());
}
