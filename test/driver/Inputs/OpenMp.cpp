// Uses each kind of OpenMP construct, and prints the line of any wrong result.

#include <cstdio>
#include <omp.h>

static int Failures = 0;
#define EXPECT(Condition)                                                      \
  if (!(Condition)) {                                                          \
    std::printf("line %d: %s\n", __LINE__, #Condition);                        \
    _Pragma("omp atomic")++ Failures;                                          \
  }
#define PRAGMA(...) _Pragma(#__VA_ARGS__)

/// Every trip runs once, for loops with fewer and more trips than threads.
#define LOOP(Type, ...)                                                        \
  for (const Type Trips : Counts<Type>) {                                      \
    int Visits[100] = {};                                                      \
    long Sum = 0;                                                              \
    Type Last = 0;                                                             \
    PRAGMA(omp __VA_ARGS__ reduction(+ : Sum) lastprivate(Last))               \
    for (Type I = 0; I < Trips; ++I)                                           \
      ++Visits[I], Sum += I, Last = I;                                         \
    EXPECT(Sum == long(Trips) * (long(Trips) - 1) / 2);                        \
    EXPECT(Trips == 0 || Last == Trips - 1);                                   \
    for (Type I = 0; I < 100; ++I)                                             \
      EXPECT(Visits[I] == (I < Trips));                                        \
  }
template <class T> constexpr T Counts[] = {0, 1, 3, 4, 97};

#define ORDERED(...)                                                           \
  {                                                                            \
    int Next = 0;                                                              \
    PRAGMA(omp parallel for ordered schedule(__VA_ARGS__))                     \
    for (int I = 0; I < 23; ++I) {                                             \
      PRAGMA(omp ordered)                                                      \
      Next = Next == I ? I + 1 : -1;                                           \
    }                                                                          \
    EXPECT(Next == 23);                                                        \
  }

static void loops() {
  LOOP(int, parallel for)
  LOOP(unsigned, parallel for schedule(static, 3))
  LOOP(unsigned long, parallel for schedule(static, 200))
  LOOP(long, parallel for schedule(dynamic, 5))
  LOOP(unsigned, parallel for schedule(guided))
  LOOP(unsigned long, parallel for schedule(runtime))
  LOOP(int, parallel for schedule(auto))
  LOOP(int, parallel for simd schedule(simd : static, 8))
  LOOP(int, parallel for if (Trips > 3) schedule(dynamic))
  LOOP(int, teams distribute parallel for num_teams(3) shared(Visits))
  LOOP(int, parallel master taskloop grainsize(7) shared(Visits))
  LOOP(long, parallel master taskloop num_tasks(5) shared(Visits))
  ORDERED(static);
  ORDERED(static, 2);
  ORDERED(dynamic);
  ORDERED(guided);
  ORDERED(runtime);

  int Owner[8];
#pragma omp parallel for schedule(static)
  for (int I = 0; I < 8; ++I)
    Owner[I] = omp_get_thread_num();
  for (int I = 0; I < 8; ++I)
    EXPECT(Owner[I] == I / 2);

  int Cells = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : Cells)
  for (int I = 0; I < 9; ++I)
#pragma omp parallel for schedule(dynamic) num_threads(2) reduction(+ : Cells)
    for (int J = 0; J < 7; ++J)
      ++Cells;
  EXPECT(Cells == 63);

  // Pascal's triangle.
  long Ways[9][9];
#pragma omp parallel for ordered(2) schedule(static, 1)
  for (int I = 0; I < 9; ++I)
    for (int J = 0; J < 9; ++J) {
#pragma omp ordered depend(sink : I - 1, J) depend(sink : I, J - 1)
      Ways[I][J] = I && J ? Ways[I - 1][J] + Ways[I][J - 1] : 1;
#pragma omp ordered depend(source)
    }
  EXPECT(Ways[8][8] == 12870);
}

static int Own;
#pragma omp threadprivate(Own)

static void regions() {
  int Unnamed = 0, Named = 0, Locked = 0, Once = 0, Sections = 0;
  struct {
    omp_nest_lock_t Lock;
    long Guard = 7;
  } Nested;
  omp_init_nest_lock(&Nested.Lock);
  Own = 5;
#pragma omp parallel num_threads(3) proc_bind(spread) copyin(Own)
  {
    EXPECT(omp_get_num_threads() == 3 && Own == 5);
    for (int I = 0; I < 1000; ++I) {
#pragma omp critical
      ++Unnamed;
#pragma omp critical(Name)
      ++Named;
      omp_set_nest_lock(&Nested.Lock);
      ++Locked;
      omp_unset_nest_lock(&Nested.Lock);
    }
#pragma omp barrier
    EXPECT(Unnamed == 3000 && Named == 3000 && Locked == 3000);
    int Chosen = 0;
#pragma omp single copyprivate(Chosen)
    Chosen = 41 + ++Once;
    EXPECT(Chosen == 42);
#pragma omp master
    EXPECT(omp_get_thread_num() == 0);
#pragma omp sections reduction(+ : Sections)
    {
      Sections += 1;
#pragma omp section
      Sections += 10;
    }
    EXPECT(Sections == 11);
#pragma omp parallel if (false)
    EXPECT(omp_get_thread_num() == 0 && omp_get_level() == 2);
  }
  EXPECT(Nested.Guard == 7);

  int Trips = 0;
#pragma omp parallel
  {
#pragma omp for schedule(dynamic)
    for (int I = 0; I < 50; ++I) {
#pragma omp cancel for if (I == 5)
    }
#pragma omp for schedule(dynamic) reduction(+ : Trips)
    for (int I = 0; I < 50; ++I)
      ++Trips;
  }
  EXPECT(Trips == 50);
}

static int fibonacci(int N) {
  if (N < 2)
    return N;
  int A, B;
#pragma omp task shared(A) untied if (N > 4)
  {
    A = fibonacci(N - 1);
#pragma omp taskyield
  }
#pragma omp task shared(B) final(N < 8) priority(1)
  B = fibonacci(N - 2);
#pragma omp taskwait
  return A + B;
}

static int Alive = 0;
struct Counted {
  Counted() { __atomic_add_fetch(&Alive, 1, __ATOMIC_RELAXED); }
  Counted(const Counted &) : Counted() {}
  ~Counted() { __atomic_sub_fetch(&Alive, 1, __ATOMIC_RELAXED); }
};

static void tasks() {
  long Digits = 0, Product = 1;
#pragma omp parallel
#pragma omp single
  {
    EXPECT(fibonacci(15) == 610);
    Counted Copied;
    for (int I = 1; I <= 9; ++I) {
#pragma omp task depend(inout : Digits) firstprivate(Copied)
      Digits = Digits * 10 + I, (void)Copied;
#pragma omp task depend(in : Digits)
      EXPECT(Digits % 10 == I);
    }
#pragma omp taskwait depend(in : Digits)
    EXPECT(Digits == 123456789);
#pragma omp taskgroup task_reduction(* : Product)
    for (int I = 1; I <= 10; ++I)
#pragma omp task in_reduction(* : Product)
      Product *= I;
#pragma omp taskloop firstprivate(Copied)
    for (int I = 0; I < 10; ++I)
      (void)Copied;
  }
  EXPECT(Product == 3628800 && Alive == 0);

  int Tasks = 0;
#pragma omp parallel reduction(task, + : Tasks)
#pragma omp task in_reduction(+ : Tasks)
  ++Tasks;
  EXPECT(Tasks == 4);
}

int main() {
  omp_set_num_threads(4);
  omp_set_max_active_levels(2);
  loops();
  regions();
  tasks();
  std::printf("%d failures with OpenMP %d\n", Failures, _OPENMP);
  return Failures;
}
