// The curves of the cache model, for caches.js.

#pragma once

#include "report/text/Json.h"
#include "report/traces/CacheModel.h"

namespace cf::report {

class PageCaches {
public:
  /// Models as many launches as keep `html` quick, each kernel's first before
  /// any second. What it leaves out gets a note.
  explicit PageCaches(const Profile &P);

  /// Writes a field, if the kernel has figures.
  void write(JsonWriter &Json, const KernelProfile &K) const;

private:
  std::vector<ModelledKernel> Kernels;
};

} // namespace cf::report
