/* Indirect jumps: a bytecode interpreter, a sort through a function pointer, and recursion. */
enum { push, get, set, add, mul, mask, less, loop, stop };

static long __attribute__((noipa)) interpret(const long *code)
{
	long stack[8], variables[2] = {0, 1}, *top = stack;
	for (const long *pc = code;;)
		switch (*pc++) {
		case push: *++top = *pc++; break;
		case get: *++top = variables[*pc++]; break;
		case set: variables[*pc++] = *top--; break;
		case add: top--, top[0] += top[1]; break;
		case mul: top--, top[0] *= top[1]; break;
		case mask: *top &= 0xffff; break;
		case less: top--, top[0] = top[0] < top[1]; break;
		case loop: pc = *top-- ? code : pc; break;
		case stop: return variables[0];
		}
}

static int __attribute__((noipa)) ascending(const unsigned *a, const unsigned *b) { return *a < *b; }

static void __attribute__((noipa)) sort(unsigned *v, long n, int (*before)(const unsigned *, const unsigned *))
{
	if (n < 2)
		return;
	long split = 0;
	for (long i = 0; i < n; i++)
		if (i == n - 1 || before(&v[i], &v[n - 1])) {
			unsigned moved = v[i];
			v[i] = v[split], v[split++] = moved;
		}
	sort(v, split - 1, before);
	sort(v + split, n - split, before);
}

static long __attribute__((noipa)) fibonacci(long n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

static unsigned numbers[300000];

int main(void)
{
	enum { rounds = 1500000, count = sizeof numbers / sizeof *numbers };
	static const long program[] = {
		get, 1, push, 75, mul, get, 0, add, mask, set, 1,
		get, 0, push, 1, add, set, 0, get, 0, push, rounds, less, loop, stop,
	};
	unsigned seed = 1;
	for (long i = 0; i < count; i++)
		numbers[i] = seed = seed * 1664525 + 1013904223;
	sort(numbers, count, ascending);
	for (long i = 1; i < count; i++)
		if (numbers[i - 1] > numbers[i])
			return 1;
	return interpret(program) != rounds || fibonacci(34) != 5702887;
}
