/* The output of -E names this file, which nothing includes.
 *
 * In its direct mode, ccache returns an object without running the compiler,
 * and so without a look at CF_FLAGS. It leaves that mode for a compilation that
 * has read the word __TIME__ in any file. */
