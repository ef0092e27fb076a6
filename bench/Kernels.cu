// All benchmarks with kernels of their own. They share one translation unit so
// that a measurement starts few processes.

#include "kernels/Compute.cuh"
#include "kernels/Cooperative.cuh"
#include "kernels/Costly.cuh"
#include "kernels/Irregular.cuh"
#include "kernels/Matrix.cuh"
#include "kernels/Streaming.cuh"

int main(int Argc, char **Argv) { return cf::bench::runBenchmarks(Argc, Argv); }
