; The first CTA counts what all do alike, in a slice that has none of the
; kernel's effects. The body that follows has no counter.
; RUN: %opt -passes=cf-twins -S %s | llvm-extract -func=__cf_count_unit_halving -S | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

; CHECK:      @llvm.nvvm.read.ptx.sreg.ctaid.x
; CHECK-NOT:  {{store volatile|barrier}}
; CHECK:      @llvm.nvvm.read.ptx.sreg.nctaid.x
; CHECK-NOT:  {{store volatile|barrier}}
; CHECK:      red.global.add.u64
; CHECK-NOT:  {{store volatile|barrier}}
; CHECK:      {{^}}body:
; CHECK-NOT:  red.global
; CHECK:      store volatile
; CHECK-NOT:  red.global
; CHECK:      barrier
; CHECK-NOT:  red.global.add
define ptx_kernel void @halving(ptr addrspace(1) %out, i32 %width) {
entry:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  br label %loop
loop:
  %step = phi i32 [ %width, %entry ], [ %half, %latch ]
  %active = icmp ult i32 %thread, %step
  br i1 %active, label %work, label %latch
work:
  store volatile i32 %step, ptr addrspace(1) %out
  br label %latch
latch:
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %half = lshr i32 %step, 1
  %again = icmp ne i32 %half, 0
  br i1 %again, label %loop, label %done
done:
  ret void
}

; A slice of this would spin before the kernel had done anything.
; RUN: %opt -passes=cf-twins -S %s | llvm-extract -func=__cf_count_unit_endless -S \
; RUN:   | FileCheck %s --check-prefix ENDLESS
; ENDLESS-NOT: {{^}}sliced:
; ENDLESS:     store volatile
; ENDLESS-NOT: {{^}}sliced:
define ptx_kernel void @endless(ptr addrspace(1) %out) {
entry:
  br label %loop
loop:
  store volatile i32 1, ptr addrspace(1) %out
  br label %loop
}

; The trips are known in advance, so the slice needs no loop to count them.
; RUN: %opt -passes=cf-twins -S %s | llvm-extract -func=__cf_count_unit_filling -S \
; RUN:   | opt -passes='print<loops>' -disable-output 2>&1 | FileCheck %s --check-prefix FILLING
; FILLING:     containing: %loop
; FILLING-NOT: containing: %loop
define ptx_kernel void @filling(ptr addrspace(1) %out, i32 %count) {
entry:
  br label %loop
loop:
  %index = phi i32 [ 0, %entry ], [ %next, %loop ]
  store volatile i32 %index, ptr addrspace(1) %out
  %next = add nuw i32 %index, 1
  %again = icmp ult i32 %next, %count
  br i1 %again, label %loop, label %done
done:
  ret void
}
