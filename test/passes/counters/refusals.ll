; A kernel that cannot be counted exactly gets a reason, and no twin.
; RUN: %opt -passes='print<cf-listing>' -disable-output %s | FileCheck %s
; RUN: %opt -passes=cf-twins -S %s | FileCheck %s --check-prefix TWINS

target triple = "nvptx64-nvidia-cuda"

; CHECK: kernel hidden: refused (it calls leaves, and it has inline PTX that returns from a function with a result)
define ptx_kernel void @hidden() {
  call i32 @leaves()
  ret void
}

; CHECK: kernel calls: refused (it has inline PTX with a 'call' in it)
define ptx_kernel void @calls(i64 %target) {
  call void asm sideeffect "{ .reg .b64 f; mov.b64 f, $0; shape: .callprototype _ (); call f, (), shape; }", "l"(i64 %target)
  ret void
}

; CHECK: kernel astray: refused (it has inline PTX that branches to another asm statement,
define ptx_kernel void @astray(ptr %out, i1 %which) {
  call void asm sideeffect "bra FAR;", ""()
  br i1 %which, label %near, label %far
near:
  store volatile i32 0, ptr %out
  br label %far
far:
  call void asm sideeffect "FAR:", ""()
  ret void
}

; The jump passes over the load of what is stored.
; CHECK: kernel skips: refused (it has inline PTX that branches to another asm statement,
define ptx_kernel void @skips(ptr %out) {
  call void asm sideeffect "bra OVER;", ""()
  %seen = load volatile i32, ptr %out
  call void asm sideeffect "OVER:", ""()
  store volatile i32 %seen, ptr %out
  ret void
}

; Whether the sum grows depends on where the back end sets its register.
; CHECK: kernel carries: refused (it has inline PTX that branches to another asm statement,
define ptx_kernel void @carries(i32 %start) {
  call void asm sideeffect "{ .reg .pred p; AGAIN:", ""()
  call i32 asm sideeffect "add.u32 $0, $0, 1; setp.lt.u32 p, $0, 9; @p bra AGAIN; }", "=r,0"(i32 %start)
  ret void
}

; CHECK: kernel unlinked: refused (it calls elsewhere, which is defined in another file)
define ptx_kernel void @unlinked() {
  call void @elsewhere()
  ret void
}

; CHECK: kernel crowded: refused (its parameters leave no room for those of a twin)
define ptx_kernel void @crowded(ptr byval([32760 x i8]) %large) {
  ret void
}

; CHECK: kernel sound: 1 counters
; TWINS-NOT: define {{.*}} @__cf_{{(count|trace)}}_unit
; TWINS:     define {{.*}} @__cf_count_unit_sound
; TWINS:     define {{.*}} @__cf_trace_unit_sound
; TWINS-NOT: define {{.*}} @__cf_{{(count|trace)}}_unit
define ptx_kernel void @sound() {
  ret void
}

define i32 @leaves() {
  call void asm sideeffect "st.param.b32 [func_retval0], 1; ret;", ""()
  ret i32 0
}

declare void @elsewhere()
