// Top-down analysis without counters. See docs/model.md.
//
// Time is measured, and only its split is modelled: traced paths run through a
// branch predictor, a cache model and a pipeline, and each region's samples are
// divided as its simulated cycles are.
#pragma once

#include "profiler/diagnose/Path.h"
#include "profiler/diagnose/model/Pace.h"

#include <deque>

namespace tma::model {

class BranchPredictor;

class Model {
public:
  explicit Model(CodeModel &Code);
  ~Model();

  /// Paths wait for this, as far as memory allows.
  void setLimits(const MachineLimits &Measured) { Limits = Measured; }
  void addPath(const Path &Traced);
  void addSample(pid_t Thread, CodeAddress At, const RegisterValues &Values,
                 uint32_t Milliseconds);

  /// Sets Time and Does, and those misses that hardware has not. The
  /// profile must have its samples and its shared lines.
  void finish(Profile &P);

private:
  /// A function's first number, and a loop of it or none.
  using RegionKey = std::pair<uint32_t, uint32_t>;
  struct Pending {
    Script Acts;
    std::vector<Path::Iterations> Loops;
    /// The path after which to simulate it.
    uint32_t Due = 0;
    /// Of samples since it was added.
    uint64_t Milliseconds = 0;
  };

  Spot &spotAt(const Path::Step &Step);
  void predict(Execution &E, uint32_t Number, uint32_t Next, bool IsWarm);
  void simulateOldest();
  /// Real cycles for each simulated one, where that was measured.
  llvm::DenseMap<const Region *, LoopPace::Measurement> measurePaces() const;

  CodeModel &Code;
  std::optional<MachineLimits> Limits;
  std::unique_ptr<OperationDecoder> Decoder;
  std::unique_ptr<BranchPredictor> Predictor;
  uint64_t UnlearntBranches = 0;
  Reuse Data, Text;
  uint32_t Paths = 0;
  std::deque<Pending> Waiting;

  std::deque<Spot> Spots;
  llvm::DenseMap<uint32_t, Spot *> SpotsByNumber;
  std::map<RegionKey, Region> Regions;
  std::map<RegionKey, LoopPace> Paces;
  llvm::DenseMap<pid_t, uint64_t> ThreadMilliseconds;
};

} // namespace tma::model
