// Each unit that is built from this has its own copy of ptxas's slow division.

extern "C" __global__ void KERNEL(double *Values) { Values[0] /= Values[1]; }
