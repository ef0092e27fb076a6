// A header of the program's, in a folder of its own.

#pragma once

__device__ inline int divide(int Value, int By) { return Value / By; }
