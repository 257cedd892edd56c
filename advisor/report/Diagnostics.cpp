#include "advisor/report/Diagnostics.h"

#include "advisor/report/Wording.h"

#include "llvm/Support/JSON.h"

using namespace llvm;

namespace tma {
namespace {

std::string assumeOptions(ArrayRef<std::string> Names) {
  return "--assume " + join(Names, " --assume ");
}

std::string describeFix(const Fix &F) {
  return formatv("fix: {0} ({1}: {2})", F.Title, safetyName(F.Level),
                 F.Justification);
}

bool didNotPay(const Verdict *V) {
  using enum Verdict::Kind;
  return V && is_contained({NoGain, Slower, SameCode}, V->Result);
}

} // namespace

std::string headlineOf(const Report &R, const Finding &F) {
  return formatv("{0} ({1:P0} of the {2})", F.Message, F.Share,
                 R.Time.sharesAreTime() ? "time" : "samples");
}

std::vector<Note> notesOf(const Report &R, const Finding &F) {
  std::vector<Note> Notes = F.Evidence;
  const auto Add = [&](std::string Message) {
    Notes.push_back({.Message = std::move(Message)});
  };
  if (const Fix *Offered = offeredFix(R, F))
    Add(describeFix(*Offered));
  else if (!F.Fixes.empty())
    Add(describeFix(F.Fixes.front()));
  else if (!F.Builds.empty())
    Add(describeLine(R, F.Builds.front()));
  else if (F.Obstacle)
    Notes.emplace_back(*F.Obstacle).Message.insert(0, "no edit: ");
  if (!F.Builds.empty() && !F.Builds.front().Price.empty())
    Add("price: " + F.Builds.front().Price);
  if (const Verdict *V = R.verdictOn(F);
      V && V->Result != Verdict::Kind::NotTried)
    Add("measured: " + describeVerdict(*V, *R.Verified));
  for (Note &N : Notes)
    if (N.Where.File.empty())
      N.Where = F.Where;
  return Notes;
}

const Fix *offeredFix(const Report &R, const Finding &F) {
  const auto Admitted = find_if(F.Fixes, [&](const Fix &Candidate) {
    return R.unadmitted(Candidate).empty();
  });
  return Admitted == F.Fixes.end() || didNotPay(R.verdictOn(F)) ? nullptr
                                                                : &*Admitted;
}

std::vector<Contribution> contributionsOf(const Report &R, Applier By) {
  std::vector<Edit> Chosen;
  std::vector<const Finding *> Fixed;
  const auto Contribute = [&](const Finding &F) -> Contribution {
    if (F.Fixes.empty() || didNotPay(R.verdictOn(F)))
      return {};
    const Fix *Offered = offeredFix(R, F);
    if (!Offered)
      return {.Omission =
                  "it needs " + assumeOptions(R.unadmitted(F.Fixes.front()))};
    std::vector<Edit> New = Offered->Edits;
    // Two fixes may well add the same #include.
    if (By == Applier::TakesAll)
      erase_if(New, [&](const Edit &E) { return is_contained(Chosen, E); });
    else if (!all_equal(map_range(New, std::mem_fn(&Edit::File))))
      return {.Omission = "it changes several files"};
    if (overlap(Chosen, New) ||
        any_of(Fixed, [&](const Finding *Other) { return F.overlaps(*Other); }))
      return {.Omission = "a better fix changes the same code"};
    append_range(Chosen, New);
    Fixed.push_back(&F);
    return {coalesced(std::move(New))};
  };
  std::vector<Contribution> All;
  std::ranges::transform(R.Findings, std::back_inserter(All), Contribute);
  return All;
}

std::vector<Edit> coalesced(std::vector<Edit> Edits) {
  std::ranges::stable_sort(Edits, {}, [](const Edit &E) {
    return std::tie(E.File, E.Offset, E.Length);
  });
  std::vector<Edit> Joined;
  for (Edit &E : Edits)
    if (Joined.empty() || Joined.back().File != E.File ||
        Joined.back().Offset + Joined.back().Length != E.Offset) {
      Joined.push_back(std::move(E));
    } else {
      Joined.back().Length += E.Length;
      Joined.back().Text += E.Text;
    }
  return Joined;
}

bool areUnicode(ArrayRef<Edit> Edits) {
  return all_of(Edits, [](const Edit &E) {
    return json::isUTF8(E.File) && json::isUTF8(E.Text);
  });
}

size_t offsetOf(const SourcePosition &Where, StringRef Text) {
  StringRef Rest = Text;
  for (unsigned Line = 1; Line < Where.Line && !Rest.empty(); ++Line)
    Rest = Rest.split('\n').second;
  return Text.size() - Rest.substr(std::max(Where.Column, 1U) - 1).size();
}

} // namespace tma
