#!/bin/sh
# Stands in for a program under the kernel clock. With counts, its kernel takes
# $1 ms and a collector 1 ms, in place of 2 ms, and it prints $2.
echo "1 500000000 gemm" >>"$KERNEL_CLOCK_FILE"
if [ "$CF_COLLECT" = counts ]; then
  printf '1 %s000000 twin\n1 1000000 collector\n' "$1" >>"$KERNEL_CLOCK_FILE"
  echo "$2"
else
  echo "1 2000000 kernel" >>"$KERNEL_CLOCK_FILE"
  echo PASS
fi
