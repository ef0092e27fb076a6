// clang's unsigned atomicMin and atomicMax with a scope compare as if signed.
// These macros precede its header, and give that nvcc's instructions.

#define __CF_UNSIGNED_ATOMIC(__operation, __kind, __p, __v)                    \
  ({                                                                           \
    __typeof__(__v) __old;                                                     \
    __asm__ __volatile__("atom." __operation " %0, [%1], %2;"                  \
                         : "=" __kind(__old)                                   \
                         : "l"(__p), __kind(__v)                               \
                         : "memory");                                          \
    __old;                                                                     \
  })

#ifdef __CUDA_ARCH__
// clang-format off
#define __nvvm_atom_cta_min_gen_ui(...) __CF_UNSIGNED_ATOMIC("cta.min.u32", "r", __VA_ARGS__)
#define __nvvm_atom_cta_max_gen_ui(...) __CF_UNSIGNED_ATOMIC("cta.max.u32", "r", __VA_ARGS__)
#define __nvvm_atom_sys_min_gen_ui(...) __CF_UNSIGNED_ATOMIC("sys.min.u32", "r", __VA_ARGS__)
#define __nvvm_atom_sys_max_gen_ui(...) __CF_UNSIGNED_ATOMIC("sys.max.u32", "r", __VA_ARGS__)
#define __nvvm_atom_cta_min_gen_ull(...) __CF_UNSIGNED_ATOMIC("cta.min.u64", "l", __VA_ARGS__)
#define __nvvm_atom_cta_max_gen_ull(...) __CF_UNSIGNED_ATOMIC("cta.max.u64", "l", __VA_ARGS__)
#define __nvvm_atom_sys_min_gen_ull(...) __CF_UNSIGNED_ATOMIC("sys.min.u64", "l", __VA_ARGS__)
#define __nvvm_atom_sys_max_gen_ull(...) __CF_UNSIGNED_ATOMIC("sys.max.u64", "l", __VA_ARGS__)
// clang-format on
#endif
