// What cannot run is an error at the user's line, if a kernel can reach it.
// clang-format off
// RUN: not %clang_cf --cf-cpu --cuda-gpu-arch=sm_90 -O2 -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=error:
// RUN: not %clang_cf --cf-cpu --cuda-gpu-arch=sm_90 -O0 -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=error:

__device__ int elsewhere(int);

__device__ void neverCalled() { asm volatile("wgmma.fence.sync.aligned;"); }

__global__ void __cluster_dims__(2, 1, 1) kernel(cudaTextureObject_t Texture, float *Out) {
  // CHECK-DAG: unsupported.cu:[[@LINE+1]]:{{.*}} error: --cf-cpu cannot run the texture instruction 'tex.
  Out[0] = tex2D<float>(Texture, 1, 2);
  // CHECK-DAG: unsupported.cu:[[@LINE+1]]:{{.*}} error: --cf-cpu cannot run the tensor-core instruction 'wmma.
  __hmma_m16n16k16_ld_c_f32(Out, Out + 256, 16, 0);
  // CHECK-DAG: unsupported.cu:[[@LINE+1]]:{{.*}} error: --cf-cpu cannot run the PTX instruction 'cvt.rna.tf32.f32'
  asm volatile("cvt.rna.tf32.f32 %0, %0;" : "+f"(Out[1]));
  // CHECK-DAG: unsupported.cu:[[@LINE+1]]:{{.*}} error: --cf-cpu cannot run the PTX instruction 'mov.u32' with the operand '%pm0'
  asm volatile("mov.u32 %0, %%pm0;" : "=f"(Out[2]));
  // CHECK-DAG: unsupported.cu:[[@LINE+1]]:{{.*}} error: --cf-cpu cannot run a barrier among the blocks of a cluster
  __nvvm_barrier_cluster_wait();
  // CHECK-DAG: unsupported.cu:[[@LINE+1]]:{{.*}} error: --cf-cpu cannot run a call to 'elsewhere(int)'
  Out[3] = elsewhere(1);
  // CHECK-DAG: unsupported.cu:[[@LINE+1]]:{{.*}} error: --cf-cpu cannot run an 'asm goto' with outputs
  asm volatile goto("mov.b32 %0, 0;" : "=f"(Out[4]) : : : end);
end:;
}
