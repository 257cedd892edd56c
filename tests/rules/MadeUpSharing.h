// Shared cache lines that a test asks for, by comments on the lines that write:
//
//   // apart      two threads write different bytes here
//   // same       two threads write the same bytes here
//   // thread N   that thread alone does; all of these share one cache line
#pragma once

#include "profiler/profile/Profile.h"

#include "clang/AST/ASTContext.h"

namespace tma {

/// The files with marks must be in \p P already.
void addMadeUpSharing(llvm::ArrayRef<const clang::ASTContext *> Units,
                      Profile &P);

} // namespace tma
