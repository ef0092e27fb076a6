// Precedes clang's headers, to take away their pow(float, int) and pow(double,
// int), which multiply. Under nvcc both are the pow of two doubles, which has
// another type and rounds once. The macro tells them by their last token.

#define int__CF_POW , __cf_multiplied_pow,
#define __iexp__CF_POW int__CF_POW
#define __CF_SECOND(__first, __second, ...) __second
#define __CF_POW_NAME(...) __CF_SECOND(__VA_ARGS__, pow, )
#define pow(__base, __exponent)                                                \
  __CF_POW_NAME(__exponent##__CF_POW)(__base, __exponent)
