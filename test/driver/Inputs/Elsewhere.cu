// Variables and functions that another file uses.

__managed__ int Elsewhere = 10;

__shared__ int Count;
__shared__ int Tile[32];

__device__ void fillTile() {
  Count = 1;
  Tile[threadIdx.x] = 7;
}

// libdevice has a function of this name too.
extern "C" __device__ float fast_expf(float X) { return 1 + X; }
