// A library that sets cuBLAS up as it is loaded, and multiplies only on
// request.

#include <cstdio>
#include <cstdlib>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
int cublasCreate_v2();
int cublasSetMathMode();
double cublasSgemm_v2(int Times, double Value);
int cublasDestroy_v2();
}
// NOLINTEND(readability-identifier-naming)

[[gnu::constructor]] static void useBlas() {
  cublasCreate_v2();
  cublasSetMathMode();
  if (std::getenv("MULTIPLY"))
    std::fprintf(stderr, "product %g\n", cublasSgemm_v2(3, 2.5));
  cublasDestroy_v2();
}
