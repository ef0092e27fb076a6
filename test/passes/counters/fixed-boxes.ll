; The box of a map that cannot change is found once, before the loop. That of a
; map in global memory is found at its copy.
; A loop whose trips are known adds all its copies of such a box in advance.
; RUN: %opt -passes=cf-mark -S %s | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: entry:
; CHECK:       call i32 asm "{{.*}}ld.b32 __cf_k, [$1+8]{{.*}}
; CHECK-NOT:   __cf_k
; CHECK-LABEL: loop:
; CHECK-COUNT-2: call void asm sideeffect "cp.async.bulk.tensor
; CHECK:       call i32 asm sideeffect "{{.*}}ld.b32 __cf_k
define ptx_kernel void @copies(ptr byval([256 x i8]) align 64 "nvvm.grid_constant" %maps, i64 %other, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %second = getelementptr i8, ptr %maps, i64 128
  %map = ptrtoint ptr %second to i64
  call void asm sideeffect "cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [$0, {$1}], [$1];", "l,r"(i64 %map, i32 %i)
  call void asm sideeffect "cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [$0, {$1}], [$1];", "l,r"(i64 %map, i32 %n)
  call void asm sideeffect "cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [$0, {$1}], [$1];", "l,r"(i64 %other, i32 %i)
  %next = add i32 %i, 1
  %again = icmp ne i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @in_advance(
; CHECK:       [[BOX:%[0-9]+]] = zext i32 {{%[0-9]+}} to i64
; CHECK:       [[ALL:%[0-9]+]] = mul i64 [[BOX]], 5
; CHECK-NEXT:  @__cf_count(i32 {{[0-9]+}}, i64 [[ALL]],
; CHECK-LABEL: loop:
; CHECK-NOT:   call void @__cf_count
@map = addrspace(4) global [128 x i8] zeroinitializer, align 64
define ptx_kernel void @in_advance() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void asm sideeffect "cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [$0, {$1}], [$1];", "l,r"(ptr addrspacecast (ptr addrspace(4) @map to ptr), i32 %i)
  %next = add i32 %i, 1
  %again = icmp ne i32 %next, 5
  br i1 %again, label %loop, label %done
done:
  ret void
}
