#!/usr/bin/env bash
# containers.sh REPLACE_CUBIN CLANG...: edits each kind of file in the current
# folder. cuobjdump and the running program say what a file then holds.
set -Eeuo pipefail
trap 'echo "failed: ${file-} in line $LINENO, from ${BASH_LINENO[*]}" >&2' ERR
replace=$1
clang=("${@:2}")
inputs=$(dirname "$0")

# cubin NAME SM WORDS: its data hardly compresses.
cubin() {
  cat >"$1.ptx" <<END
.version 8.0
.target sm_80
.address_size 64
.visible .global .u32 data[$3] = {$(awk "BEGIN { for (; i < $3; ++i) printf \"%s%d\", i ? \",\" : \"\", rand() * 1e9 }")};
.visible .entry k() { ret; }
END
  ptxas "-arch=sm_$2" "$1.ptx" -o "$1.cubin"
}
cubin a 80 500
cubin b 90 500
cubin c 80 501
cubin short 90 1
cubin long 90 3000
cubin longer 80 9000

# holds FILE NAME...
holds() {
  local path=$PWD/$1 names=("${@:2}")
  cat "${names[@]/%/.cubin}" >expected
  "$replace" "$path" | cmp - expected
  rm -rf out && mkdir out
  (cd out && cuobjdump --extract-elf all "$path" >/dev/null)
  cat out/* | cmp - expected
}

# edit FILE RUN [STRIP...]: FILE holds a, b and c. RUN prints what a program made
# of the file `edited` registers.
edit() {
  file=$1
  holds "$file" a b c
  "$replace" "$file" 1 b.cubin | cmp - "$file"
  "$replace" "$file" 1 short.cubin >shortened
  holds shortened a short c
  "$replace" shortened 1 long.cubin >once
  holds once a long c
  rm -f edited
  "$replace" once 0 longer.cubin >edited
  chmod +x edited
  for strip in true "${@:3}"; do
    $strip edited 2>&1 | count 0
    "$replace" edited 2 a.cubin >again && cat again >edited
    holds edited longer long a
    $2 >handed
    holds handed longer long a
    "$replace" edited 2 longer.cubin >again && cat again >edited
    $2 >handed
    holds handed longer long longer
  done
}

images=("--image3=kind=elf,sm=80,file=a.cubin" "--image3=kind=ptx,sm=80,file=a.ptx"
  "--image3=kind=elf,sm=90,file=b.cubin")
modes=(-compress=false -compress-all)
# Before CUDA 12.8 there is one way to compress.
if fatbinary --help | grep compress-mode >/dev/null; then modes+=("-compress-all -compress-mode=speed"); fi
for mode in "${modes[@]}"; do
  # shellcheck disable=SC2086 # A mode may be two flags.
  fatbinary -64 --create all.fatbin $mode "${images[@]}" --image3=kind=elf,sm=80,file=c.cubin
  edit all.fatbin "cat edited"
done

fatbinary -64 --create first.fatbin -compress=false "${images[@]}"
fatbinary -64 --create second.fatbin -compress=false --image3=kind=elf,sm=80,file=c.cubin
for unit in first second; do
  echo "__attribute__((device)) int ${unit}_variable; void $unit() {}" >$unit.cu
  "${clang[@]}" -c -fPIC --cuda-host-only -nocudainc -Xclang -fcuda-include-gpubinary \
    -Xclang $unit.fatbin $unit.cu -o "${unit}_with_a_long_name.o"
done
units=(first_with_a_long_name.o second_with_a_long_name.o)
echo 'void first(), second(); int main() { first(); second(); }' >main.cpp
"${clang[@]}" -c -fPIC main.cpp
"${clang[@]}" -c -fPIC -DZEROS=9000 "$inputs/Registered.cpp" -o runtime.o
"${clang[@]}" -c -fPIC -DZEROS=2000000 "$inputs/Registered.cpp" -o large.o

link_and_run() {
  "${clang[@]}" main.o runtime.o -Wl,./edited -o linked
  ./linked
}
ld -r "${units[@]}" -o joined.o
edit joined.o link_and_run "strip --strip-unneeded"
llvm-ar rc gnu.a "${units[@]}"
edit gnu.a link_and_run
# The index of each format must lead to the member that has moved.
llvm-ar --format=bsd rc bsd.a "${units[@]}"
SYM64_THRESHOLD=0 llvm-ar rc wide.a "${units[@]}"
for file in bsd.a wide.a; do
  "$replace" $file 1 long.cubin >edited
  llvm-nm --print-armap edited | grep 'second.* in second_with' >/dev/null
done

"${clang[@]}" -shared "${units[@]}" runtime.o -o library.so
edit library.so link_and_run strip llvm-strip
builds=("runtime.o -pie" "runtime.o -no-pie -s" "large.o -Wl,--build-id")
for linker in gold lld; do
  if command -v ld.$linker >/dev/null; then builds+=("runtime.o --ld-path=ld.$linker -Wl,--build-id"); fi
done
for build in "${builds[@]}"; do
  # shellcheck disable=SC2086 # A build is several words.
  "${clang[@]}" main.o "${units[@]}" $build -o program
  "$replace" program 1 short.cubin | wc -c | cmp - <(wc -c <program)
  edit program ./edited strip llvm-strip
done
