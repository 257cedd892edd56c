// The field numbers of a stored profile. A number is never reused, and its
// meaning never changes: a new member takes the next free one.
#pragma once

#include "profiler/profile/Profile.h"
#include "profiler/profile/Wire.h"

namespace tma::wire {

template <> struct Schema<SourceFile> {
  static void fields(auto &S, auto Field) {
    Field(1, S.Path);
    Field(2, S.Hash);
    Field(3, S.ChangedSinceBuild);
  }
};

template <> struct Schema<Frame> {
  static void fields(auto &F, auto Field) {
    Field(1, F.Function);
    Field(2, F.File);
    Field(3, F.Line);
    Field(4, F.Column);
  }
};

template <> struct Schema<Unit> {
  static void fields(auto &U, auto Field) {
    Field(1, U.File);
    Field(2, U.Directory);
    Field(3, U.Producer);
  }
};

template <> struct Schema<AccessPattern> {
  static void fields(auto &A, auto Field) {
    Field(1, A.Kind);
    Field(2, A.Reads);
    Field(3, A.Writes);
    Field(4, A.Stride);
    Field(5, A.BytesUsedPerLine);
    Field(6, A.Span);
    Field(7, A.Footprint);
  }
};

template <> struct Schema<Instruction> {
  static void fields(auto &I, auto Field) {
    Field(1, I.Frames);
    Field(2, I.Unit);
    Field(3, I.Loop);
    Field(4, I.Samples);
    Field(5, I.Traced);
    Field(6, I.Accesses);
    Field(7, I.CalleeAccesses);
  }
};

template <> struct Schema<MachineLoop> {
  static void fields(auto &M, auto Field) {
    Field(1, M.Header);
    Field(2, M.Parent);
    Field(3, M.Entries);
    Field(4, M.Iterations);
    Field(5, M.Latch);
  }
};

template <> struct Schema<Module> {
  static void fields(auto &M, auto Field) {
    Field(1, M.Path);
    Field(2, M.BuildId);
    Field(3, M.HasDebugInfo);
    Field(4, M.Instructions);
    Field(5, M.Loops);
  }
};

template <> struct Schema<CodeAddress> {
  static void fields(auto &C, auto Field) {
    Field(1, C.Module);
    Field(2, C.Address);
  }
};

template <> struct Schema<StackNode> {
  static void fields(auto &S, auto Field) {
    Field(1, S.Code);
    Field(2, S.Caller);
    Field(3, S.Samples);
  }
};

template <> struct Schema<Machine> {
  static void fields(auto &M, auto Field) {
    Field(1, M.Cpu);
    Field(2, M.L1DataBytes);
    Field(3, M.L2Bytes);
  }
};

template <> struct Schema<Run> {
  static void fields(auto &R, auto Field) {
    Field(1, R.Command);
    Field(2, R.Directory);
    Field(3, R.WallSeconds);
    Field(4, R.UserSeconds);
    Field(5, R.SystemSeconds);
    Field(6, R.ExitStatus);
    Field(7, R.TimerInterrupts);
    Field(8, R.LostSamples);
    Field(9, R.Bursts);
    Field(10, R.FullBursts);
    Field(11, R.Limitations);
  }
};

template <> struct Schema<Profile> {
  static void fields(auto &P, auto Field) {
    Field(1, P.Recorded);
    Field(2, P.Host);
    Field(3, P.Modules);
    Field(4, P.Stacks);
    Field(5, P.Functions);
    Field(6, P.Files);
    Field(7, P.Units);
  }
};

} // namespace tma::wire
