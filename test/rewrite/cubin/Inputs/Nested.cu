// Links parts of NVIDIA's device runtime into its own cubin.

extern "C" __global__ void child() {}
extern "C" __global__ void parent() { child<<<1, 1>>>(); }

int main() { parent<<<1, 1>>>(); }
