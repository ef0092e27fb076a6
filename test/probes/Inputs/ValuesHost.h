// The host code of Values.cu.

void reset(const Launch &) { Threads = 0; }
CF_BEFORE_LAUNCH(reset);

void show(const Launch &L) {
  unsigned long long Total = 0;
  for (const SiteInfo *Site : sites())
    Total += totalOf(*Site, Started);
  printf("launch %llu has %u of %u threads, %llu so far\n", L.Number, Threads,
         L.Grid[0] * L.Block[0], Total);
}
CF_AFTER_LAUNCH(show);
