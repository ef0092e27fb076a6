; RUN: opt -load-pass-plugin=%plugin -passes=cf-settle-products -S %s | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: @next_trip(
; CHECK:       %sum = fadd contract float %value, %a
; CHECK-NEXT:  call float @llvm.nvvm.mul.rn.f(float %sum, float %d)
; CHECK-NOT:   fmul
define float @next_trip(float %a, float %d, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %value = phi float [ 1.0, %entry ], [ %product, %loop ]
  %sum = fadd contract float %value, %a
  %product = fmul contract float %sum, %d
  %next = add i32 %i, 1
  %again = icmp ne i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret float %product
}

; The back end fuses these two, whatever ptxas does with the loop.
; CHECK-LABEL: @same_trip(
; CHECK:       %product = fmul contract double %value, %d
; CHECK-NOT:   mul.rn
define double @same_trip(double %a, double %d, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %value = phi double [ 1.0, %entry ], [ %sum, %loop ]
  %product = fmul contract double %value, %d
  %sum = fadd contract double %product, %a
  %next = add i32 %i, 1
  %again = icmp ne i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret double %sum
}

; CHECK-LABEL: @halves(
; CHECK:       "{add.f16 $0,$1,$2;}"
; CHECK-NEXT:  "{mul.rn.f16 $0,$1,$2;}"
define i16 @halves(i16 %a, i16 %d, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %value = phi i16 [ 0, %entry ], [ %product, %loop ]
  %sum = call i16 asm "{add.f16 $0,$1,$2;}", "=h,h,h"(i16 %value, i16 %a)
  %product = call i16 asm "{mul.f16 $0,$1,$2;}", "=h,h,h"(i16 %sum, i16 %d)
  %next = add i32 %i, 1
  %again = icmp ne i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret i16 %product
}

; Only the second product gets to a sum of the next trip.
; CHECK-LABEL: @inside_asm(
; CHECK:       "L${:uid}: mul.f32 t, $0, $0; add.f32 $0, t, u; mul.rn.f32 t, $0, $0; neg.f32 u, t; @p bra L${:uid};"
define float @inside_asm(float %start) {
  %end = call float asm "L${:uid}: mul.f32 t, $0, $0; add.f32 $0, t, u; mul.f32 t, $0, $0; neg.f32 u, t; @p bra L${:uid};", "=f,0"(float %start)
  ret float %end
}
