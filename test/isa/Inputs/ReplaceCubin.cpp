// replace_cubin FILE            writes all its cubins to standard output
// replace_cubin FILE INDEX NEW  writes the file with NEW at that index

#include "isa/cubin/Container.h"
#include "support/FileSystem.h"

#include <iostream>

int main(int Count, char **Words) try {
  const auto File = cf::cubin::Container::read(Words[1]);
  if (Count == 4)
    std::cout << File.with({{std::stoul(Words[2]), cf::readFile(Words[3])}});
  else
    for (size_t Index = 0; Index < File.cubins().size(); ++Index)
      std::cout << File.cubin(Index);
} catch (const cf::Error &Why) {
  std::cerr << Why.what() << '\n';
  return 2;
}
